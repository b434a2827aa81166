"""What a model has learned from, so that it is never scored on that or on a near-copy of it.

A model's folder carries this as hashes of long runs of words. No text can be read from them.
"""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from model_core.arrays import Ints
from model_core.errors import UserError
from model_core.near_copies import Keys, Mask, Strictness, among, batches_of, occurrences
from model_core.words import Hashes, Words

FILE = "learned.finlabel"  # numpy's npz, under a name that no loader takes for weights


class _StoredKeys(NamedTuple):
    hashes: Hashes
    lengths: Ints


@dataclass(frozen=True)
class Learned:
    texts: list[Words] = field(default_factory=list)  # where they are at hand
    stored: list[dict[Strictness, _StoredKeys]] = field(
        default_factory=list
    )  # from models' folders

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(batches_of(texts) if texts else [])

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Nothing, for a model that FinLabel did not make."""
        if not (folder / FILE).is_file():
            return cls()
        try:
            with np.load(folder / FILE) as arrays:
                keys = {
                    each: _StoredKeys(arrays[f"hashes{each}"], arrays[f"lengths{each}"])
                    for each in Strictness
                }
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{folder / FILE} is damaged, so what this model learned from is not known."
            ) from error
        return cls(stored=[keys])

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {}
        for strictness in Strictness:
            arrays[f"hashes{strictness}"], arrays[f"lengths{strictness}"] = self._keys(strictness)
        with (folder / FILE).open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def __or__(self, other: "Learned") -> "Learned":
        return Learned(self.texts + other.texts, self.stored + other.stored)

    def covers(self, texts: Sequence[str], strictness: ArrayLike = Strictness.LOOSE) -> Mask:
        """Which texts are near-copies of something learned. Each may have its own strictness."""
        return self.covers_words(batches_of(texts), np.broadcast_to(strictness, len(texts)))

    def covers_words(self, batches: Sequence[Words], strictness: Ints) -> Mask:
        covered = np.zeros(len(strictness), bool)
        for level in Strictness:
            if (self.texts or self.stored) and (chosen := strictness == level).any():
                covered[chosen] = self._covered(among(batches, chosen), level, int(chosen.sum()))
        return covered

    def _covered(self, batches: list[Words], strictness: Strictness, count: int) -> Mask:
        covered = np.zeros(count, bool)
        for texts, _ in occurrences(*self._keys(strictness), batches, strictness):
            covered[texts] = True
        # The other way round: the learned text is the one with more before or after it.
        keys = Keys.of(batches, strictness)
        for _, indices in occurrences(keys.hashes, keys.lengths, self.texts, strictness):
            covered[keys.owners[np.isin(keys.hashes, keys.hashes[indices])]] = True
        return covered

    def _keys(self, strictness: Strictness) -> _StoredKeys:
        keys = Keys.of(self.texts or batches_of([]), strictness)
        parts = [
            _StoredKeys(keys.hashes, keys.lengths),
            *(each[strictness] for each in self.stored),
        ]
        return _StoredKeys(
            *(np.unique(np.concatenate(arrays)) for arrays in zip(*parts, strict=True))
        )
