"""The direction along which a tuned encoder's vectors run from negative to positive."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from model_core.arrays import Floats
from model_core.texts import wording_id

_FILE = "polarity_axis.json"


class Axis(NamedTuple):
    direction: Floats
    offset: float
    learned: set[int]  # the wordings that the encoder was tuned on, as hashes

    @classmethod
    def fit(cls, texts: Sequence[str], vectors: Floats, polarities: Floats) -> "Axis":
        """From the negative sentences towards the positive ones, scaled to match their labels."""
        direction = (polarities - polarities.mean()) @ vectors
        slope, offset = np.polyfit(vectors @ direction, polarities, 1)
        return cls(slope * direction, float(offset), set(map(wording_id, texts)))

    @classmethod
    def load(cls, folder: Path) -> "Axis":
        stored = json.loads((folder / _FILE).read_bytes())
        return cls(np.array(stored["direction"]), stored["offset"], set(stored["learned"]))

    def save(self, folder: Path) -> None:
        stored = {
            "direction": self.direction.tolist(),
            "offset": self.offset,
            "learned": sorted(self.learned),
        }
        (folder / _FILE).write_text(json.dumps(stored))

    def scores(self, vectors: Floats) -> Floats:
        """From -1 to 1."""
        return (vectors.reshape(-1, len(self.direction)) @ self.direction + self.offset).clip(-1, 1)


def has_axis(folder: Path) -> bool:
    return (folder / _FILE).is_file()
