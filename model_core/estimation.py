"""How accurate a model is, long before there are held-out labels enough to say.

The constants here were fitted on validation data.
"""

from typing import NamedTuple

from model_core.arrays import Floats, Ints

MIN_LABELS = 30
_Z = 1.645  # of a 90% range


class ExpectedAccuracy(NamedTuple):
    """With its 90% range."""

    accuracy: float
    low: float
    high: float
    gain: float  # that twice the labels should bring

    def __str__(self) -> str:
        return f"about {self.accuracy:.0%} right ({100 * self.low:.0f} to {100 * self.high:.0f})"


class Evidence(NamedTuple):
    """What the quick learner knows of itself."""

    probabilities: Floats  # on a random sample of the unlabelled pool
    lead_over_halves: float
    held_out_accuracy: float  # on its labels, each left out in turn
    labels: int
    labeled_share: float  # of the training split
    is_chosen: bool  # the labels were picked for being hard

    @property
    def accuracy(self) -> float:
        """On new text, which is like the labels and the pool taken together."""
        on_pool = float(self.probabilities.max(1).mean())
        error = 1 - on_pool - self.labeled_share * (self.held_out_accuracy - on_pool)
        # Calibrated on hard sentences, it is too modest about the rest.
        return 1 - error * (0.8 if self.is_chosen else 1)


def expected_accuracy(quick: Evidence, predicted: Ints, is_right: Floats) -> ExpectedAccuracy:
    """`predicted` are a model's classes for the quick learner's sample of the pool. `is_right` says
    how that model did on each validation label."""
    # Two equally good models differ on many of their mistakes. Beyond that, this one is worse.
    differing = float((predicted != quick.probabilities.argmax(1)).mean())
    guess = quick.accuracy - 0.7 * max(differing - 0.8 * (1 - quick.accuracy), 0)
    guess = max(guess, 1 / quick.probabilities.shape[1])

    # The guess and the validation labels each count by their precision.
    variance = 0.02**2 + 0.05 / quick.labels + (2.6 / quick.labels) ** 2
    worth = max(guess * (1 - guess) / variance, 5)  # in validation labels
    accuracy = (guess * worth + float(is_right.sum())) / (worth + len(is_right))
    reach = _Z * (variance * worth / (worth + len(is_right))) ** 0.5
    low, high = max(accuracy - reach, 0), min(accuracy + reach, 1)
    gain = quick.lead_over_halves / 2  # each doubling brings about half of what the last one did
    return ExpectedAccuracy(*(round(each, 4) for each in (accuracy, low, high, gain)))
