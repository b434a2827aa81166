"""Judging a hypothesis, and fitting and using a price forecaster."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from annotator.worker.market_orders import Entail, Foresee, WalkForward
from model_core.arrays import Floats
from model_core.markets import entailment, forecasting
from model_core.markets.outlook import Latest, Record
from model_core.neural.hardware import best_hardware
from model_core.progress import Report


def entail(order: Entail, report: Report) -> Floats:
    known = _judgements(order.model, order.hypothesis)
    if new := [text for text in dict.fromkeys(order.texts) if text not in known]:
        found = entailment.support(order.model, new, order.hypothesis, best_hardware(), report)
        known.update(zip(new, found.tolist(), strict=True))
    return np.array([known[text] for text in order.texts])


def walk_forward(order: WalkForward, report: Report) -> tuple[Record, Sequence[str]]:
    record, forecaster = forecasting.walk_forward(order.line, order.question, report)
    forecaster.save(order.weights)
    return record, forecaster.tickers


def foresee(order: Foresee, report: Report) -> Latest:
    return forecasting.Forecaster.load(order.weights, order.question, order.tickers).latest(
        order.line
    )


@lru_cache(1)
def _judgements(model: Path, hypothesis: str) -> dict[str, float]:
    """Kept, so that trying another window or horizon takes seconds."""
    return {}
