"""Scores with their uncertainty. Plain numpy, so that the window can use them too."""

from dataclasses import dataclass

import numpy as np

from model_core.arrays import Floats, Ints
from model_core.schemes import Scheme

MIN_TO_SCORE = 50  # below this many held-out labels, a score is noise
MIN_IN_GROUP = 10  # a part of a set is shown with its wide interval from this size
_RESAMPLES = 400
TITLES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "mse": "MSE", "r2": "R²"}


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Perplexity:
    before: float
    after: float
    sentences: int  # that it was measured on, and not trained on
    grew_head: bool  # so `before` is the untouched encoder's, under a head fitted to it

    def __str__(self) -> str:
        head = " (with a language head fitted to the untouched base)" * self.grew_head
        return (
            f"Perplexity on {self.sentences:,} unseen sentences went from {self.before:.1f}{head} "
            f"to {self.after:.1f}. Lower is better."
        )


def confusion(scheme: Scheme, truth: Floats, predicted: Floats) -> Ints:
    """[true class, predicted class]."""
    size = len(scheme.classes)
    cells = scheme.bands(truth) * size + scheme.bands(predicted)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def by_class(matrix: Ints) -> list[dict[str, float | None]]:
    """From a confusion matrix. A share of nothing is None."""
    counts = zip(
        *(c.tolist() for c in (matrix.diagonal(), matrix.sum(0), matrix.sum(1))), strict=True
    )
    return [
        {"n": n, "precision": right / said if said else None, "recall": right / n if n else None}
        for right, said, n in counts
    ]


def measure(scheme: Scheme, truth: Floats, predicted: Floats) -> dict[str, float]:
    once = np.full((1, len(truth)), 1 / len(truth))
    scores = scheme.metrics(truth, predicted, once)
    return {name: float(score[0]) for name, score in scores.items()}


def layer_score(scheme: Scheme, truth: Floats, predicted: Floats) -> float:
    return measure(scheme, truth, predicted)[scheme.layer_metric]


def estimate(scheme: Scheme, truth: Floats, predicted: Floats) -> dict[str, Estimate]:
    resampled = scheme.metrics(truth, predicted, _resamples(len(truth)))
    return {
        name: _interval(value, resampled[name])
        for name, value in measure(scheme, truth, predicted).items()
    }


def is_clearly_worse(scheme: Scheme, truth: Floats, challenger: Floats, incumbent: Floats) -> bool:
    """Whether one set of predictions loses to another in nine resamples out of ten."""
    shares = _resamples(len(truth))
    new, old = (
        scheme.metrics(truth, side, shares)[scheme.headline] for side in (challenger, incumbent)
    )
    return bool((new < old).mean() > 0.9)


def reliability(truth: Floats, probabilities: Floats, bins: int = 5) -> tuple[Floats, Floats, Ints]:
    """Mean confidence, accuracy and size of equally large groups, from least to most confident."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == truth
    groups = np.array_split(confidence.argsort(), min(bins, len(truth)))
    return (
        np.array([confidence[group].mean() for group in groups]),
        np.array([right[group].mean() for group in groups]),
        np.array([len(group) for group in groups]),
    )


def _resamples(size: int) -> Floats:
    """[resamples, size]: each item's share of a draw. Seeded, so that a page shows one interval."""
    return np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES) / size


def _interval(value: float, resampled: Floats) -> Estimate:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(value, float(low), float(high))
