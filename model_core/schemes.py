"""What a label is: one of some ordered classes, or a score from -1 to 1.

A label's *value* is a number: the index of its class, or the score itself. A model's *outputs* are
an array [n, width]: a probability for each class, or the score in a single column. Everything
that differs between the two is here.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from model_core.arrays import Floats, Ints
from model_core.errors import UserError

MOST_CLASSES = 9  # one number key each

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
    """Classes from the most negative to the most positive. For a score they name its bands."""

    classes: tuple[str, ...]
    continuous: bool = False

    def __post_init__(self) -> None:
        names = {plain(name) for name in self.classes} - {""}
        if len(names) != len(self.classes) or not 2 <= len(names) <= MOST_CLASSES:
            raise UserError(f"Give 2 to {MOST_CLASSES} classes, each with a name of its own.")

    @classmethod
    def of(cls, names: Iterable[str]) -> "Scheme":
        """The user's own classes. Sentiments are put in their order, however they were listed."""
        classes = tuple(name.strip() for name in names)
        known = {name: place for name in classes if (place := FIVE_CLASS.find(name)) is not None}
        return cls(
            tuple(sorted(classes, key=known.__getitem__)) if len(known) == len(classes) else classes
        )

    @classmethod
    def stored(cls, fields: Mapping[str, Any]) -> "Scheme":
        """From `dataclasses.asdict`, by way of JSON."""
        return cls(tuple(fields["classes"]), fields["continuous"])

    @property
    def width(self) -> int:
        return 1 if self.continuous else len(self.classes)

    @property
    def polarity(self) -> Floats:
        """Where each class lies between -1 and 1."""
        return np.linspace(-1, 1, len(self.classes))

    @property
    def choices(self) -> list[float]:
        """The value that each class's key gives."""
        return self.polarity.tolist() if self.continuous else [*map(float, range(self.width))]

    @property
    def headline(self) -> str:
        """The metric that compares rounds. Higher is better."""
        return "r2" if self.continuous else "macro_f1"

    @property
    def layer_metric(self) -> str:
        return "r2" if self.continuous else "accuracy"

    @property
    def group_metric(self) -> str:
        """One that means something within a single class too."""
        return "mse" if self.continuous else "accuracy"

    @property
    def label_type(self) -> type:
        return float if self.continuous else str

    def find(self, name: str) -> float | None:
        """The value that a typed label stands for, if any."""
        if self.continuous:
            with suppress(ValueError):
                score = float(name.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
                return score if -1 <= score <= 1 else None
        known = dict(zip(map(plain, self.classes), self.choices, strict=True))
        usual = _SYNONYMS.get(plain(name), plain(name))
        spellings = plain(name), usual, usual.removeprefix("very ")
        return next((known[spelling] for spelling in spellings if spelling in known), None)

    def order_of(self, names: Sequence[str]) -> list[int] | None:
        """The place among a head's output `names` of each of our outputs, if they are the same."""
        if self.continuous:
            return [0] if list(names) == ["score"] else None
        values = [self.find(name) for name in names]
        if len(values) != self.width or set(values) != set(self.choices):
            return None
        return [values.index(choice) for choice in self.choices]

    def parse(self, name: str) -> float:
        value = self.find(name)
        if value is None:
            raise UserError(f"“{name}” is not a label here. Use {self.describe()}.")
        return value

    def describe(self) -> str:
        return "a score from -1 to 1" if self.continuous else ", ".join(self.classes)

    def label(self, value: float) -> str | float:
        """A value as it is exported: the name of its class, or the score."""
        return round(float(value), 4) if self.continuous else self.classes[int(value)]

    def show(self, value: float) -> str:
        return f"{value:+.2f}" if self.continuous else self.classes[int(value)]

    def band(self, value: float) -> int:
        """The class of a value; for a score, the nearest one."""
        if self.continuous:
            return round((min(max(value, -1), 1) + 1) / 2 * (len(self.classes) - 1))
        return int(value)

    def bands(self, values: Floats) -> Ints:
        return np.array([self.band(value) for value in values.tolist()], dtype=int)

    def targets(self, values: Floats) -> Floats:
        """The outputs of a model that is right and sure."""
        return values[:, None] if self.continuous else np.eye(self.width)[values.astype(int)]

    def values(self, outputs: Floats) -> Floats:
        """The label that each row of outputs predicts."""
        return outputs[..., 0].clip(-1, 1) if self.continuous else outputs.argmax(-1).astype(float)

    def scores(self, outputs: Floats) -> Floats:
        """Sentiment from -1 to 1. With three classes it is p(positive) - p(negative)."""
        return self.values(outputs) if self.continuous else outputs @ self.polarity

    def probabilities(self, outputs: Floats, spread: Floats | float = 0.2) -> Floats:
        """A share for each class. A score is blurred over its bands by its `spread`."""
        if not self.continuous:
            return outputs
        sigma = np.maximum(spread, 0.05)[..., None]
        density: Floats = np.exp(-0.5 * ((outputs.clip(-1, 1) - self.polarity) / sigma) ** 2)
        return density / density.sum(-1, keepdims=True)

    def doubts(self, values: Floats, outputs: Floats) -> Floats:
        """How strongly outputs contradict labels, from 0 to 1."""
        return np.abs(self.targets(values) - outputs).sum(-1).clip(max=2) / 2


SENTIMENT = Scheme(("negative", "neutral", "positive"))
FIVE_CLASS = Scheme(("very negative", "negative", "neutral", "positive", "very positive"))
SCORE = Scheme(FIVE_CLASS.classes, continuous=True)
SCHEMES = {"sentiment": SENTIMENT, "five-class": FIVE_CLASS, "score": SCORE}
