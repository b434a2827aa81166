"""What a price forecast asks of the worker. Importing this loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from annotator.worker.orders import Order
from model_core.arrays import Floats
from model_core.markets.features import Timeline
from model_core.markets.outlook import Latest, Question, Record


@dataclass(frozen=True)
class Entail(Order[Floats]):
    job = "markets:entail"
    model: Path
    texts: Sequence[str]
    hypothesis: str


@dataclass(frozen=True)
class WalkForward(Order[tuple[Record, Sequence[str]]]):
    """The record, and the tickers that the saved forecaster reads."""

    job = "markets:walk_forward"
    line: Timeline
    question: Question
    weights: Path  # where to save


@dataclass(frozen=True)
class Foresee(Order[Latest]):
    job = "markets:foresee"
    line: Timeline
    question: Question
    weights: Path
    tickers: Sequence[str]
