"""How accurate a model is, long before there are held-out labels enough to say."""

from typing import NamedTuple

from model_core.arrays import Floats, Ints

MIN_LABELS = 30
_Z = 1.645  # of a 90% range


class ExpectedAccuracy(NamedTuple):
    """With its 90% range."""

    accuracy: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"about {self.accuracy:.0%} right ({100 * self.low:.0f} to {100 * self.high:.0f})"


def expected_accuracy(
    predicted: Ints, probabilities: Floats, is_right: Floats, labels: int, *, is_chosen: bool
) -> ExpectedAccuracy:
    """`predicted` are a model's classes for a random sample of the pool, and `probabilities` are
    the quick learner's for the same. `is_right` says how the model did on each validation label.
    `is_chosen` says whether the `labels` were picked for being hard.

    Its constants were fitted on validation data.
    """
    quick = float(probabilities.max(1).mean())
    if is_chosen:  # calibrated on hard sentences, it is too modest about the rest
        quick = min(quick + 2 / max(labels, 70), 0.98)
    # Two equally good models differ on many of their mistakes. Beyond that, this one is worse.
    differing = float((predicted != probabilities.argmax(1)).mean())
    guess = quick - 0.7 * max(differing - 0.8 * (1 - quick), 0)
    guess = max(guess, 1 / probabilities.shape[1])

    # The guess and the validation labels each count by their precision.
    variance = 0.02**2 + 0.05 / labels + (2.6 / labels) ** 2
    worth = max(guess * (1 - guess) / variance, 5)  # in validation labels
    accuracy = (guess * worth + float(is_right.sum())) / (worth + len(is_right))
    reach = _Z * (variance * worth / (worth + len(is_right))) ** 0.5
    low, high = max(accuracy - reach, 0), min(accuracy + reach, 1)
    return ExpectedAccuracy(round(accuracy, 4), round(low, 4), round(high, 4))
