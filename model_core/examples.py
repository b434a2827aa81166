"""Labelled sentences, as training and evaluation take them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.recipe import Recipe
from model_core.schemes import Scheme
from model_core.texts import Text

_LARGE = 2000
_UNSTATED = 75  # weighs as a middling level does


@dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    values: Floats
    agreement: Sequence[int | None]

    @classmethod
    def of(cls, items: Iterable[tuple[Text, float | None, int | None]]) -> Self:
        texts, values, agreement = list(zip(*items, strict=True)) or ((), (), ())
        return cls(texts, np.array(values, dtype=float), agreement)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, indices: Iterable[int]) -> Self:
        return self.of((self.texts[i], self.values[i], self.agreement[i]) for i in indices)

    def weights(self, scheme: Scheme, recipe: Recipe) -> Floats:
        """Each label's share of the loss, averaging 1: more for rare classes and firm labels."""
        weights = scheme.frequencies(self.values) ** -recipe.class_balance
        if recipe.weigh_agreement:
            # Uncertainty sampling fills a small set with sentences that people dispute.
            power = 3 if len(self) < _LARGE else 1
            weights *= np.array([level or _UNSTATED for level in self.agreement], float) ** power
        return weights / float(weights.mean())


class Lessons(NamedTuple):
    """Unlabelled sentences with a teacher's outputs, to learn from beside the labels."""

    texts: Sequence[Text]
    outputs: Floats
    weight: float = 1  # of each, where a label's averages 1


def require_variety(values: Iterable[float], scheme: Scheme) -> None:
    seen = set(values)
    if not seen:
        raise UserError("There are no training labels yet. Label a few sentences first.")
    if len(seen) == 1:
        (only,) = seen
        missing = [scheme.show(choice) for choice in scheme.choices if choice != only]
        raise UserError(
            f"Every training label so far is {scheme.show(only)}. The model needs a contrast: "
            f"label at least one sentence {' or '.join(missing)}."
        )
