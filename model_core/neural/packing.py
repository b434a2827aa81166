"""Batches without padding: the tokens of several sentences laid end to end.

Shapes: B sentences, T tokens in all, L tokens in the longest sentence, H features.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from torch import Tensor

# Matrix kernels are compiled for each new shape, so T is rounded up with a few spare rows.
_ROW_MULTIPLE = 16


class Packing:
    """Where each sentence lies in a packed [T, H] tensor. Only attention needs it padded."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.size, self.longest = len(lengths), max(lengths)
        self._spare = -sum(lengths) % _ROW_MULTIPLE
        counts = torch.tensor(self.lengths)
        positions = torch.arange(self.longest)
        starts = counts.cumsum(0) - counts
        real = positions < counts[:, None]
        self.real = real.to(device)  # [B, L]
        self.starts = starts.to(device)  # [B]
        self._sources = ((starts[:, None] + positions) * real).flatten().to(device)  # [B * L]
        indices = real.flatten().nonzero()[:, 0]
        self._indices = torch.cat([indices, indices.new_zeros(self._spare)]).to(device)  # [T]

    @cached_property
    def mask(self) -> Tensor:
        """[B, 1, L], added to attention scores so that padding gets no weight."""
        return torch.where(self.real, 0.0, -1e4)[:, None]

    def pad(self, packed: Tensor) -> Tensor:
        """[T, H] to [B, L, H]. The padding holds arbitrary values."""
        return packed.index_select(0, self._sources).view(self.size, self.longest, -1)

    def pack(self, padded: Tensor) -> Tensor:
        """[B, L, ...] to [T, H]."""
        return padded.reshape(self.size * self.longest, -1).index_select(0, self._indices)

    def join(self, sentences: Sequence[Tensor]) -> Tensor:
        """One [length, H] tensor for each sentence to [T, H]."""
        spare = sentences[0].new_zeros(self._spare, sentences[0].shape[1])
        return torch.cat([*sentences, spare]).to(self.real.device)

    def split(self, packed: Tensor) -> Sequence[Tensor]:
        """[T, H] to one [length, H] tensor for each sentence."""
        return packed[: sum(self.lengths)].split(self.lengths)

    def mean(self, packed: Tensor) -> Tensor:
        """[T, H] to [B, H]: the mean of each sentence's tokens."""
        shares = self.real / self.real.sum(1, keepdim=True)
        return (shares[:, None].to(packed.dtype) @ self.pad(packed))[:, 0]


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Batches of indices, longest sentences first, each within `budget` tokens when padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batch and (len(batch) + 1) * lengths[batch[0]] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
