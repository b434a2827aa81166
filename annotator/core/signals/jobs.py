"""Judging a hypothesis, and fitting and using a price forecaster."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from model_core.arrays import Floats
from model_core.markets.features import Timeline
from model_core.markets.forecast_results import ForecastResults, ForecastSettings, LatestForecast
from model_core.progress import Report
lazy from model_core.markets import entailment, forecasting
lazy from model_core.markets.forecasting import Forecaster
lazy from model_core.neural.hardware import best_hardware


def entail(model: Path, texts: Sequence[str], hypothesis: str, report: Report) -> Floats:
    known = _judgements(model, hypothesis)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        found = entailment.support(model, new, hypothesis, best_hardware(), report)
        known.update(zip(new, found.tolist(), strict=True))
    return np.array([known[text] for text in texts])


def walk_forward(
    line: Timeline, question: ForecastSettings, weights: Path, report: Report
) -> tuple[ForecastResults, Sequence[str]]:
    """The results, and the tickers that the forecaster saved at `weights` reads."""
    results, forecaster = forecasting.walk_forward(line, question, report)
    forecaster.save(weights)
    return results, forecaster.tickers


def latest(
    line: Timeline, question: ForecastSettings, weights: Path, tickers: list[str], report: Report
) -> LatestForecast:
    return Forecaster.load(weights, question, tickers).latest(line)


@lru_cache(1)
def _judgements(model: Path, hypothesis: str) -> dict[str, float]:
    """Kept, so that trying another window or horizon takes seconds."""
    return {}
