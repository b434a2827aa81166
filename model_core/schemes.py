"""What a label is: one of some ordered classes, or a score from -1 to 1.

A label's *value* is a number: the index of its class, or the score itself. A model's *outputs* are
an array [n, width]: a probability for each class, or the score in a single column. Everything
that differs between the two is here.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import Any, ClassVar
from unicodedata import normalize

import numpy as np

from model_core.agreement import Consensus, Vote, tier
from model_core.arrays import Floats, Ints
from model_core.errors import UserError

MAX_CLASSES = 9  # one number key each

_SYNONYMS = {
    "bullish": "positive",
    "bearish": "negative",
    "pos": "positive",
    "neg": "negative",
    "neu": "neutral",
    "very bullish": "very positive",
    "very bearish": "very negative",
}


def plain(name: str) -> str:
    """A class name without the case, spacing and underscores that vary between files."""
    return " ".join(normalize("NFKC", name).replace("_", " ").casefold().split()).removesuffix(".")


@dataclass(frozen=True)
class Scheme:
    """Ordered classes. `Score` overrides what differs for a number."""

    classes: tuple[str, ...]  # the most negative first. For a score they name its bands.

    label_type: ClassVar[type] = str  # of a label as it is typed or exported
    has_probabilities: ClassVar[bool] = True  # to calibrate, and to compare for a close call
    problem_type: ClassVar[str] = "single_label_classification"  # as transformers calls it
    headline: ClassVar[str] = "macro_f1"  # the metric that compares rounds; higher is better
    layer_metric: ClassVar[str] = "accuracy"
    group_metric: ClassVar[str] = "accuracy"  # one that means something within a single class too
    fine_from: ClassVar[float] = math.inf  # labels, from which more layers and gentler steps pay
    from_sentiment: ClassVar[Sequence[Sequence[float]] | None] = None  # a head's first weights

    def __post_init__(self) -> None:
        names = {plain(name) for name in self.classes} - {""}
        if len(names) != len(self.classes) or not 2 <= len(names) <= MAX_CLASSES:
            raise UserError(f"Give 2 to {MAX_CLASSES} classes, each with a name of its own.")

    @staticmethod
    def of(names: Iterable[str]) -> "Scheme":
        """The user's own classes. Sentiments are put in their order, however they were listed."""
        classes = [name.strip() for name in names]
        if all(FIVE_CLASS.find(name) is not None for name in classes):
            classes.sort(key=FIVE_CLASS.parse)
        return Scheme(tuple(classes))

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Scheme":
        return (Score if fields["continuous"] else Scheme)(tuple(fields["classes"]))

    def to_json(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "continuous": isinstance(self, Score)}

    @property
    def width(self) -> int:
        return len(self.output_names)

    @property
    def polarity(self) -> Floats:
        """Where each class lies between -1 and 1."""
        return np.linspace(-1, 1, len(self.classes))

    def parse(self, name: str) -> float:
        value = self.find(name)
        if value is None:
            raise UserError(f"“{name}” is not a label here. Use {self.describe()}.")
        return value

    def class_of(self, value: float) -> str:
        return self.classes[self.band(value)]

    def bands(self, values: Floats) -> Ints:
        return np.array([self.band(value) for value in values.tolist()], dtype=int)

    def band_limits(self, index: int) -> tuple[float, float]:
        """The least and the greatest value that could be in a class."""
        reach = (self.choices[1] - self.choices[0]) / 2
        return self.choices[index] - reach, self.choices[index] + reach

    def doubts(self, values: Floats, outputs: Floats) -> Floats:
        """How strongly outputs contradict labels, from 0 to 1."""
        return np.abs(self.targets(values) - outputs).sum(-1).clip(max=2) / 2

    def consensus(self, votes: Sequence[Vote], decision: Vote | None = None) -> Consensus:
        """The label that votes add up to. A decision sets the label, but cannot add agreement."""
        if len(votes) > 1:
            return self._combine([vote.value for vote in votes], decision)
        if vote := decision or next(iter(votes), None):
            return Consensus(vote.value, vote.stated, "stated" if vote.stated else None)
        return Consensus()

    def find(self, name: str) -> float | None:
        """The value that a typed label stands for, if any."""
        known = dict(zip(map(plain, self.classes), self.choices, strict=True))
        usual = _SYNONYMS.get(plain(name), plain(name))
        spellings = plain(name), usual, usual.removeprefix("very ")
        return next((known[spelling] for spelling in spellings if spelling in known), None)

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.classes

    @property
    def choices(self) -> list[float]:
        """The value that each class's key gives."""
        return [float(index) for index in range(len(self.classes))]

    def order_of(self, names: Sequence[str]) -> list[int] | None:
        """The index among a head's output `names` of each of our outputs, if they are the same."""
        values = [self.find(name) for name in names]
        if len(values) != self.width or set(values) != set(self.choices):
            return None
        return [values.index(choice) for choice in self.choices]

    def describe(self) -> str:
        return ", ".join(self.classes)

    def allows(self, value: float) -> bool:
        return value in self.choices

    def label(self, value: float) -> str | float:
        """A value as it is exported."""
        return self.classes[int(value)]

    def show(self, value: float) -> str:
        return self.classes[int(value)]

    def band(self, value: float) -> int:
        """The class of a value; for a score, the nearest one."""
        return int(value)

    def targets(self, values: Floats) -> Floats:
        """The outputs of a model that is right and sure."""
        return np.eye(self.width)[values.astype(int)]

    def values(self, outputs: Floats) -> Floats:
        """The label that each row of outputs predicts."""
        return outputs.argmax(-1).astype(float)

    def values_of_polarity(self, polarity: Floats) -> Floats:
        return np.abs(np.sign(polarity)[:, None] - self.polarity).argmin(1).astype(float)

    def scores(self, outputs: Floats) -> Floats:
        """Sentiment from -1 to 1. With three classes it is p(positive) - p(negative)."""
        return outputs @ self.polarity

    def probabilities(self, outputs: Floats, spread: Floats | float = 0.2) -> Floats:
        """A share for each class. A score is blurred over its bands by its `spread`."""
        return outputs

    def boldness(self, values: Floats, outputs: Floats) -> Floats:
        """How confident each prediction is, should it be a mistake."""
        return outputs.max(1)

    def frequencies(self, values: Floats) -> Floats:
        """How common each label is among these, for balancing."""
        return np.bincount(values.astype(int))[values.astype(int)].astype(float)

    def metrics(self, truth: Floats, predicted: Floats, shares: Floats) -> dict[str, Floats]:
        """Each one's value for each row of `shares`, [resamples, n], which weighs the items."""
        actual, called = self.targets(truth), self.targets(predicted)
        with np.errstate(invalid="ignore"):  # a class that is neither present nor predicted
            f1 = 2 * (shares @ (actual * called)) / (shares @ (actual + called))
        return {"accuracy": shares @ (truth == predicted), "macro_f1": np.nanmean(f1, axis=1)}

    def _combine(self, values: list[float], decision: Vote | None) -> Consensus:
        value = decision.value if decision else Counter(values).most_common(1)[0][0]
        if level := tier(values.count(value) / len(values)):
            return Consensus(value, level, "measured")
        return Consensus(decision.value if decision else None)


class Score(Scheme):
    label_type, has_probabilities, problem_type = float, False, "regression"
    headline, layer_metric, group_metric = "r2", "r2", "mse"
    fine_from, from_sentiment = 500, ((-0.1, 0, 0.1),)

    @property
    def output_names(self) -> tuple[str, ...]:
        return ("score",)

    @property
    def choices(self) -> list[float]:
        return self.polarity.tolist()

    def find(self, name: str) -> float | None:
        with suppress(ValueError):
            score = float(name.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            return score if self.allows(score) else None
        return super().find(name)

    def order_of(self, names: Sequence[str]) -> list[int] | None:
        return [0] if tuple(names) == self.output_names else None

    def describe(self) -> str:
        return "a score from -1 to 1"

    def allows(self, value: float) -> bool:
        return -1 <= value <= 1

    def label(self, value: float) -> float:
        return round(float(value), 4)

    def show(self, value: float) -> str:
        return f"{value:+.2f}"

    def band(self, value: float) -> int:
        return round((min(max(value, -1), 1) + 1) / 2 * (len(self.classes) - 1))

    def targets(self, values: Floats) -> Floats:
        return values[:, None]

    def values(self, outputs: Floats) -> Floats:
        return outputs[..., 0].clip(-1, 1)

    scores = values

    def values_of_polarity(self, polarity: Floats) -> Floats:
        return polarity

    def probabilities(self, outputs: Floats, spread: Floats | float = 0.2) -> Floats:
        sigma = np.maximum(spread, 0.05)[..., None]
        density = np.exp(-0.5 * ((outputs.clip(-1, 1) - self.polarity) / sigma) ** 2)
        return density / density.sum(-1, keepdims=True)

    boldness = Scheme.doubts

    def frequencies(self, values: Floats) -> Floats:
        return np.ones(len(values))

    def metrics(self, truth: Floats, predicted: Floats, shares: Floats) -> dict[str, Floats]:
        mse = shares @ (truth - predicted) ** 2
        variance = shares @ truth**2 - (shares @ truth) ** 2
        return {"mse": mse, "r2": np.where(variance > 1e-9, 1 - mse / variance.clip(1e-9), 0)}

    def _combine(self, values: list[float], decision: Vote | None) -> Consensus:
        return Consensus(decision.value if decision else fmean(values), spread=pstdev(values))


SENTIMENT = Scheme(("negative", "neutral", "positive"))
FIVE_CLASS = Scheme(("very negative", "negative", "neutral", "positive", "very positive"))
SCORE = Score(FIVE_CLASS.classes)
SCHEMES = {"sentiment": SENTIMENT, "five-class": FIVE_CLASS, "score": SCORE}
