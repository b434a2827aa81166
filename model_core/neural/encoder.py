"""The frozen lower layers, run once for each sentence and remembered."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from hashlib import blake2b
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from model_core import hub
from model_core.errors import is_out_of_memory
from model_core.neural.base import Base, Tokens
from model_core.neural.hardware import Hardware
from model_core.neural.kernels import frozen_layer
from model_core.neural.layers import Layer
from model_core.neural.packing import Packing, by_length
from model_core.progress import Progress, Report

_USUAL_TOP = 4  # layers above the cut even when fewer thaw, so that early rounds share one cache


class Store(Protocol):
    """A dictionary will do. It may forget anything at any time."""

    def get(self, key: str, /) -> bytes | None: ...
    def __contains__(self, key: str, /) -> bool: ...
    def __setitem__(self, key: str, value: bytes, /) -> None: ...


class Features(NamedTuple):
    pooled: Tensor  # [cut, H]: the mean token of each layer below the cut
    states: Tensor  # [length, H]: the tokens at the cut


class Encoder:
    def __init__(self, base: Base, hardware: Hardware, store: Store | None = None) -> None:
        self.base = base
        self.hardware = hardware
        self.store: Store = {} if store is None else store
        self.fingerprint = hub.fingerprint(base.folder)
        self.batch_tokens = hardware.batch_tokens  # halves whenever memory runs out
        self.layer: Callable[[int], Layer] = cache(lambda i: frozen_layer(base.layer(i), hardware))

    def cut_for(self, thawed: int) -> int:
        return max(0, self.base.depth - max(thawed, _USUAL_TOP))

    def in_batches[T](
        self,
        tokens: Sequence[Tokens],
        work: Callable[[list[Tokens]], T],
        stage: str,
        report: Report,
    ) -> Iterator[tuple[list[int], T]]:
        """`work` on sentences of like length, with their indices; fewer at once if memory runs
        out."""
        lengths = [len(each.ids) for each in tokens]
        waiting = list(by_length(lengths, self.batch_tokens))[::-1]
        done, total = 0, sum(lengths)
        while waiting:
            report(Progress(stage, done, total))
            batch = waiting.pop()
            try:
                with torch.no_grad():
                    result = work([tokens[index] for index in batch])
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self.hardware.release()
                half = len(batch) // 2
                self.batch_tokens = min(self.batch_tokens, half * lengths[batch[0]])
                waiting += [batch[half:], batch[:half]]
                continue
            done += sum(lengths[index] for index in batch)
            yield batch, result
        self.hardware.release()

    def remember(self, tokens: Sequence[Tokens], cut: int, report: Report) -> None:
        """Fill the store ahead of training, in batches that suit the machine."""
        missing = [each for each in tokens if self._key(each, cut) not in self.store]
        for _ in self.in_batches(
            missing, lambda batch: self.features(batch, cut), "Reading", report
        ):
            pass

    def features(self, batch: Sequence[Tokens], cut: int, *, keep: bool = True) -> list[Features]:
        keys = [self._key(each, cut) for each in batch]
        found = {
            key: self._recall(key, cut + len(each.ids))
            for key, each in zip(keys, batch, strict=True)
        }
        rows = {key: value for key, value in found.items() if value is not None}
        if missing := {key: each for key, each in zip(keys, batch, strict=True) if key not in rows}:
            for key, value in zip(missing, self._compute(list(missing.values()), cut), strict=True):
                rows[key] = value
                if keep:
                    self.store[key] = value.view(torch.uint8).numpy().tobytes()
        return [Features(rows[key][:cut], rows[key][cut:]) for key in keys]

    def fresh_features(self, batch: Sequence[Tokens], cut: int) -> list[Features]:
        return [Features(rows[:cut], rows[cut:]) for rows in self._compute(batch, cut)]

    def embed(self, batch: Sequence[Tokens]) -> tuple[Tensor, Packing]:
        packing = Packing([len(each.ids) for each in batch], self.hardware.device)
        return self.base.embed(batch, packing).to(self.hardware.dtype), packing

    def through(self, batch: Sequence[Tokens], cut: int) -> tuple[Tensor, Packing]:
        """The tokens at the cut, with no cache."""
        states, packing = self.embed(batch)
        for index in range(cut):
            states = self.layer(index)(states, packing)
        return states, packing

    @torch.no_grad()
    def _compute(self, batch: Sequence[Tokens], cut: int) -> list[Tensor]:
        """[cut + length, H] for each sentence: its pooled vectors, then its tokens."""
        states, packing = self.embed(batch)
        pooled = states.new_empty(len(batch), cut, states.shape[1])
        for index in range(cut):
            states = self.layer(index)(states, packing)
            pooled[:, index] = packing.mean(states)
        return [
            torch.cat(pair) for pair in zip(pooled.cpu(), packing.split(states.cpu()), strict=True)
        ]

    def _recall(self, key: str, rows: int) -> Tensor | None:
        width, dtype = self.base.config.hidden_size, self.hardware.dtype
        data = self.store.get(key)
        if data is None or len(data) != rows * width * dtype.itemsize:  # or cut short by a crash
            return None
        return torch.frombuffer(bytearray(data), dtype=dtype).view(rows, width)

    def _key(self, tokens: Tokens, cut: int) -> str:
        """The tokens stand for the text, its target and the maximum length together."""
        identity = self.fingerprint, cut, self.hardware.dtype, tokens.ids, tokens.segments
        return blake2b(repr(identity).encode(), digest_size=16).hexdigest()
