"""What can be asked of a sentence encoder. Importing this loads no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotator.worker.orders import ModelSpec, Order
from model_core.arrays import Floats, Ints
from model_core.embeddings.tasks import Passage, Searches, Task


@dataclass(frozen=True)
class IndexSpec:
    encoder: Path
    cache: Path


@dataclass(frozen=True)
class Unindexed(Order[list[int]]):
    job = "searching:unindexed"
    index: IndexSpec
    ids: Sequence[int]


@dataclass(frozen=True)
class Remember(Order[None]):
    job = "searching:remember"
    index: IndexSpec
    ids: Sequence[int]
    texts: Sequence[str]


@dataclass(frozen=True)
class Nearest(Order[list[tuple[int, float]]]):
    job = "searching:nearest"
    index: IndexSpec
    text: str
    count: int
    among: Sequence[int] | None = None
    role: str = "query"  # a sentence that is compared with its like is a "document"


@dataclass(frozen=True)
class Twins(Order[list[tuple[int, int, float]]]):
    """The places of sentences that are alike and of one kind, but labelled differently."""

    job = "searching:twins"
    index: IndexSpec
    ids: Sequence[int]
    labels: Ints
    kinds: Ints


class Drawn(NamedTuple):
    places: Floats  # [n, 2]
    topics: Ints
    names: list[str]


@dataclass(frozen=True)
class Draw(Order[Drawn]):
    job = "searching:draw"
    index: IndexSpec
    ids: Sequence[int]
    texts: Sequence[str]


@dataclass(frozen=True)
class Judge(Order[dict[str, float]]):
    job = "encoders:judge"
    task: Task
    encoder: Path | ModelSpec | None  # a folder, a round, or None for word counts


class Gain(NamedTuple):
    metric: str
    split: str
    n: int
    before: float
    after: float


class Polarized(NamedTuple):
    texts: Sequence[str]
    polarities: Floats
    classes: Ints


@dataclass(frozen=True)
class TunePolarity(Order[list[Gain]]):
    job = "encoders:tune_polarity"
    base: Path
    folder: Path
    learning: Polarized
    held_out: dict[str, Polarized]
    epochs: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class TuneRetrieval(Order[list[Gain]]):
    job = "encoders:tune_retrieval"
    base: Path
    folder: Path
    learning: Sequence[Passage]
    held_out: Searches
    epochs: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class WriteQuestions(Order[list[Passage]]):
    job = "encoders:write_questions"
    writer: Path
    texts: Sequence[str]
