"""What a price forecast is asked, and how its record is judged. Plain numpy."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.markets.prices import Days

INPUTS = ("news", "market", "both")
NO_CHANGE, USUAL = "no change", "usual return"
MIN_SPELLS = 20  # stretches as long as the horizon, for a verdict
_CONVINCING = 2.6  # the t that luck passes once in some thirty runs of six models


@dataclass(frozen=True)
class ForecastSettings:
    target: str
    window: int = 10  # trading days
    horizon: int = 10
    tolerance: float = 0.02
    hypothesis: str = "The price will go on rising."
    close: str | None = None  # as `timing.Close` reads it
    seed: int = 0

    def __post_init__(self) -> None:
        if not (2 <= self.window <= 120 and 1 <= self.horizon <= 120):
            raise UserError("The window is 2 to 120 days, and the horizon 1 to 120.")
        if not 0 < self.tolerance <= 1:
            raise UserError("The tolerance is a return above 0 and at most 1, such as 0.02.")
        if not 0 < len(self.hypothesis.strip()) <= 300:
            raise UserError("The hypothesis is one sentence, of at most 300 characters.")


class LatestForecast(NamedTuple):
    day: str
    price: float
    expected_return: float
    documents: int  # in the window


class ModelErrors(NamedTuple):
    model: str
    inputs: str
    mae: float
    direction: float | None  # None for a forecast that never takes a side
    within: float
    t: float | None  # of its gain over the better of the two forecasts that use no input


@dataclass(frozen=True)
class ForecastResults:
    """Walk-forward forecasts, each made without anything after its day."""

    question: ForecastSettings
    days: Days
    actual: Floats
    forecasts: dict[tuple[str, str], Floats]  # by model and inputs
    latest: LatestForecast

    @property
    def lines(self) -> list[ModelErrors]:
        errors = {key: np.abs(found - self.actual) for key, found in self.forecasts.items()}
        return [
            ModelErrors(
                *key,
                float(errors[key].mean()),
                float((np.sign(found) == np.sign(self.actual)).mean()) if found.any() else None,
                float((errors[key] <= self.question.tolerance).mean()),
                min(self._t(errors[name, ""] - errors[key]) for name in (NO_CHANGE, USUAL))
                if key[1]
                else None,
            )
            for key, found in self.forecasts.items()
        ]

    @property
    def can_judge(self) -> bool:
        return len(self.days) >= MIN_SPELLS * self.question.horizon

    @property
    def winners(self) -> list[ModelErrors]:
        """The forecasts with an edge, the best first."""
        found = [line for line in self.lines if self.can_judge and (line.t or 0) > _CONVINCING]
        return sorted(found, key=lambda line: line.mae)

    def _t(self, gains: Floats) -> float:
        """Diebold and Mariano's (1995), with Newey and West's allowance for overlapping returns."""
        centered, lags = gains - gains.mean(), min(2 * self.question.horizon, len(gains) - 1)
        variance = centered @ centered + 2 * sum(
            (1 - lag / (lags + 1)) * centered[lag:] @ centered[:-lag] for lag in range(1, lags + 1)
        )
        return float(gains.sum() / math.sqrt(variance)) if variance > 0 else 0.0
