"""What any model, neural or not, says about some sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from model_core.arrays import Floats
from model_core.progress import Report, quietly
from model_core.schemes import Scheme
from model_core.texts import Text


@dataclass(frozen=True)
class Predictions:
    layers: Floats  # [n, depth, width]: each layer's outputs. The last is the model's own answer.
    vectors: Floats  # [n, features]
    cut_short: Sequence[bool]
    is_neural: bool = True

    @property
    def outputs(self) -> Floats:
        return self.layers[:, -1]

    def first(self, count: int) -> "Predictions":
        return Predictions(self.layers[:count], self.vectors[:count], self.cut_short[:count])

    def probabilities(self, scheme: Scheme) -> Floats:
        """A score is as uncertain as the upper half of the layers is divided about it."""
        upper = self.layers[:, self.layers.shape[1] // 2 :, 0]
        return scheme.probabilities(self.outputs, 0.1 + 2 * upper.std(1))


class Predictor(Protocol):
    def read(self, texts: Sequence[Text], report: Report = quietly) -> Predictions: ...


def settled_at(scheme: Scheme, layers: Floats) -> int:
    """The layer, from 1, above which the predicted class no longer changes. `layers`: [depth,
    width]."""
    bands = scheme.bands(scheme.values(layers))
    return int(np.flatnonzero(bands != bands[-1]).max(initial=-1)) + 2
