"""When the loop asks for a held-out label, when it trains, and when labelling stops paying."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from model_core.recipe import MIN_LABELS
from model_core.texts import Split

HELD_OUT_LABELS = 100  # a held-out set is large enough at this, or at a tenth of the training set
_EARLY = 250  # training labels
_GROWTH = 0.25  # a round is due when this share of the labels is new
# The gain in score, for twice the labels, below which labelling has stopped paying.
_WORTHWHILE = 0.01


def split_to_offer(
    labeled: Mapping[Split, int], rng: Random, *, is_estimated: bool = False
) -> Split:
    """Mostly train; each held-out set gets one sentence in ten until it is large enough. Where
    accuracy `is_estimated` without them, the first labels spare them half of that."""
    share = 0.05 if is_estimated and labeled["train"] < _EARLY else 0.1
    draw = rng.random()
    split: Split = "validation" if draw < share else "test" if draw < 2 * share else "train"
    is_full = labeled[split] >= max(HELD_OUT_LABELS, labeled["train"] // 10)
    return "train" if is_full else split


def labels_until_round(changed: int, trained_on: int, *, on_battery: bool = False) -> int:
    needed = max(MIN_LABELS, int(_GROWTH * trained_on))
    return max(0, needed * (2 if on_battery and trained_on else 1) - changed)


def rest_seconds(last_round_seconds: float, *, on_battery: bool) -> float:
    """The pause between automatic rounds, so that a laptop is not training all the time."""
    return last_round_seconds * (4 if on_battery else 1)


@dataclass(frozen=True)
class CurveSlope:
    gain: float  # in score, for twice the labels
    error: float  # its standard error

    @property
    def has_stopped_paying(self) -> bool:
        return self.gain + self.error < _WORTHWHILE


def curve_slope(labels: Sequence[int], scores: Sequence[float]) -> CurveSlope | None:
    """The slope of the learning curve over about its last doubling, once four rounds span one."""
    points = sorted(dict(zip(labels, scores, strict=True)).items())
    halfway = [index for index, (count, _) in enumerate(points) if count <= points[-1][0] / 2]
    if len(points) < 4 or not halfway:
        return None
    counts, recent = np.array(points[min(halfway[-1], len(points) - 4) :]).T
    (gain, _), covariance = np.polyfit(np.log2(counts), recent, 1, cov=True)
    return CurveSlope(float(gain), float(np.sqrt(covariance[0, 0])))
