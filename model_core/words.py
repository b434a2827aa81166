"""Many texts as arrays of word hashes, so that runs of words are compared at numpy's speed.

The hashes are the same on every machine, and are stored with models: they must never change.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from model_core.arrays import Ints
from model_core.texts import wording_id

Hashes = NDArray[np.uint64]

MAX_WORDS = 100  # of each text, which is about as many as a model reads
_BASE = 0x9E3779B97F4A7C15  # odd, and so invertible modulo 2**64
_LINK = re.compile(rb"(https?://|www\.|pic\.twitter\.)[^\s\0]*|@\w+")
_LINK_SIGNS = b"://", b"www.", b"pic.twitter.", b"@"
_PUNCTUATION = re.compile(r"[^\w\0-\x7f]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")  # a character for a word
_GAP, _LETTER, _DIGIT = range(3)
_KINDS = bytes(
    _DIGIT if chr(code) in "0123456789" else _LETTER if code > 127 or chr(code).isalpha() else _GAP
    for code in range(256)
)


class Words(NamedTuple):
    hashes: NDArray[np.uint32]  # of all the texts, end to end; odd for a figure
    counts: Ints  # of each text
    wordings: Hashes  # of each text: its letters, wherever the gaps between them fall

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Without case, punctuation or links."""
        plain = (text.encode() if text.isascii() else _normalized(text) for text in texts)
        data = b"\0".join([b"", *(text.replace(b"\0", b" ") for text in plain), b""]).lower()
        if any(sign in data for sign in _LINK_SIGNS):
            data = _LINK.sub(b" ", data)
        codes = np.frombuffer(data, np.uint8)
        kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
        edges = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
        is_word = np.flatnonzero(kinds[edges] != _GAP)
        starts, ends = edges[is_word], edges[is_word + 1]
        hashes = (Runs(codes).hash(starts, ends - starts) >> 32).astype(np.uint32)
        hashes = hashes >> 1 << 1 | (kinds[starts] == _DIGIT)
        counts = np.diff(starts.searchsorted(np.flatnonzero(codes == 0)))
        words = cls(hashes, counts, np.fromiter(map(wording_id, texts), np.uint64))
        if words.counts.max(initial=0) <= MAX_WORDS:
            return words
        return words._keeping(
            np.arange(len(hashes)) - words.starts.repeat(words.counts) < MAX_WORDS
        )

    @property
    def starts(self) -> Ints:
        return self.counts.cumsum() - self.counts

    def without_figures(self) -> Self:
        return self._keeping(self.hashes & 1 == 0)

    def of_texts(self, chosen: NDArray[np.bool_]) -> Self:
        hashes = self.hashes[chosen.repeat(self.counts)]
        return type(self)(hashes, self.counts[chosen], self.wordings[chosen])

    def _keeping(self, kept: NDArray[np.bool_]) -> Self:
        places = np.flatnonzero(kept)
        counts = np.diff(places.searchsorted(self.counts.cumsum()), prepend=0)
        return type(self)(self.hashes[places], counts, self.wordings)


class Runs:
    """A polynomial hash of any run of some values, each in constant time (Karp and Rabin 1987)."""

    def __init__(self, values: NDArray[np.unsignedinteger]) -> None:
        powers, self._inverses = _powers(len(values).bit_length())
        self._sums = np.zeros(len(values) + 1, np.uint64)
        np.cumsum(values * powers[: len(values)], out=self._sums[1:])

    def hash(self, starts: Ints, lengths: Ints | int) -> Hashes:
        """The high bits are the well mixed ones."""
        return (self._sums[starts + lengths] - self._sums[starts]) * self._inverses[starts]


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    powers = np.full(2**bits, _BASE, np.uint64).cumprod()
    inverses = np.full(2**bits, pow(_BASE, -1, 2**64), np.uint64).cumprod()
    return powers * np.uint64(_BASE), inverses


def _normalized(text: str) -> bytes:
    folded = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return _UNSPACED.sub(r" \g<0> ", folded).encode()
