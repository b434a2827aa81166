"""The vectors of a pool, in one file that only grows and is searched straight from disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from model_core.arrays import Floats, Ints

_ROWS_AT_ONCE = 2048


class Index:
    def __init__(self, path: Path, width: int) -> None:
        self.path = path
        self._record = np.dtype([("id", "<i8"), ("vector", "<f2", width + -width % 4)])
        self._width = width
        self._map()

    def add(self, ids: Sequence[int], vectors: Floats) -> None:
        """The caller keeps other writers out."""
        self._map()
        records = np.zeros(len(ids), self._record)
        records["id"], records["vector"][:, : self._width] = ids, vectors
        self.path.touch()
        with self.path.open("r+b") as file:
            file.seek(self._records.nbytes)  # over any half of a record that a crash left
            file.write(records.tobytes())
        self._map()

    def missing(self, ids: Sequence[int]) -> list[int]:
        wanted = np.asarray(ids, np.int64)
        return wanted[~np.isin(wanted, self.ids)].tolist()

    def vectors(self, ids: Sequence[int]) -> Floats:
        order = self.ids.argsort()
        indices = order[np.searchsorted(self.ids, ids, sorter=order)]
        return self._vectors[indices].float().numpy()

    def nearest(
        self, query: Floats, count: int, among: Sequence[int] | None = None
    ) -> list[tuple[int, float]]:
        """Ids with their cosines, the closest first."""
        cosines = (self._vectors @ torch.from_numpy(query).half()).float()
        if among is not None:
            cosines[torch.from_numpy(~np.isin(self.ids, among))] = -torch.inf
        best, indices = cosines.topk(min(count, int(cosines.isfinite().sum())))
        return list(zip(self.ids[indices.numpy()].tolist(), best.tolist(), strict=True))

    def _map(self) -> None:
        count = self.path.stat().st_size // self._record.itemsize if self.path.is_file() else 0
        self._records = (
            np.memmap(self.path, self._record, "c", shape=count)
            if count
            else np.zeros(0, self._record)
        )
        self.ids: Ints = np.array(self._records["id"])
        self._vectors: Tensor = torch.from_numpy(self._records["vector"])[:, : self._width]


def unlike_twins(
    vectors: Floats, labels: Ints, kinds: Ints, least: float
) -> list[tuple[int, int, float]]:
    """Pairs of indices of one kind whose cosine is at least `least` and whose labels differ. The
    closest come first, and none comes twice."""
    every, classes, groups = map(torch.from_numpy, (vectors, labels, kinds))
    found: list[tuple[int, int, float]] = []
    for rows in torch.arange(len(every)).split(_ROWS_AT_ONCE):
        unfit = (classes[rows, None] == classes) | (groups[rows, None] != groups)
        best, others = (every[rows] @ every.T).masked_fill_(unfit, -1).max(1)
        found += zip(rows.tolist(), others.tolist(), best.tolist(), strict=True)
    pairs, taken = [], set[int]()
    for first, second, cosine in sorted(found, key=lambda pair: -pair[2]):
        if cosine >= least and not taken & {first, second}:
            pairs.append((first, second, cosine))
            taken |= {first, second}
    return pairs
