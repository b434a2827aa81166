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
_DASH = re.compile("[\u2013\u2014\u3010\u3011]")  # and Japanese headlines' brackets
_GAP, _JOINT, _LETTER, _DIGIT = range(4)
_KINDS = bytes(
    {**dict.fromkeys(b":|()[]-", _JOINT), **dict.fromkeys(b"0123456789", _DIGIT)}.get(
        code, _LETTER if code > 127 or chr(code).isalpha() else _GAP
    )
    for code in range(256)
)


class Words(NamedTuple):
    hashes: NDArray[np.uint32]  # of all the texts, end to end; odd for a figure
    counts: Ints  # of each text
    wordings: Hashes  # of each text: its letters, wherever the gaps between them fall
    # [2, text]: the words at which its core starts and ends. That is its longest part between
    # colons, dashes, bars and brackets, which is where leads and tails are joined on.
    cores: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Without case, punctuation or links."""
        plain = (text.encode() if text.isascii() else _normalized(text) for text in texts)
        data = b"\0".join([b"", *(text.replace(b"\0", b" ") for text in plain), b""]).lower()
        if any(sign in data for sign in _LINK_SIGNS):
            data = _LINK.sub(b"|", data)
        codes = np.frombuffer(data, np.uint8)
        kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
        edges = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
        is_word = np.flatnonzero(kinds[edges] >= _LETTER)
        starts, ends = edges[is_word], edges[is_word + 1]
        hashes = (Runs(codes).hash(starts, ends - starts) >> 32).astype(np.uint32)
        hashes = hashes >> 1 << 1 | (kinds[starts] == _DIGIT)
        bounds = starts.searchsorted(np.flatnonzero(codes == 0))
        joints = starts.searchsorted(_joints(codes, kinds, edges))
        wordings = np.fromiter(map(wording_id, texts), np.uint64)
        words = cls(hashes, np.diff(bounds), wordings, _cores(bounds, joints))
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
        if chosen.all():
            return self
        hashes = self.hashes[chosen.repeat(self.counts)]
        return type(self)(hashes, self.counts[chosen], self.wordings[chosen], self.cores[:, chosen])

    def _keeping(self, kept: NDArray[np.bool_]) -> Self:
        before = np.zeros(len(kept) + 1, np.int32)  # the kept words before each word
        np.cumsum(kept, out=before[1:])
        starts = self.starts
        counts = before[starts + self.counts] - before[starts]
        cores = before[starts + self.cores] - before[starts]
        return type(self)(self.hashes[kept], counts, self.wordings, cores)


class Runs:
    """A polynomial hash of any run of some values, each in constant time (Karp and Rabin 1987)."""

    def __init__(self, values: NDArray[np.unsignedinteger]) -> None:
        powers, self._inverses = _powers(len(values).bit_length())
        self._sums = np.zeros(len(values) + 1, np.uint64)
        np.cumsum(values * powers[: len(values)], out=self._sums[1:])

    def hash(self, starts: Ints, lengths: Ints | int) -> Hashes:
        """The high bits are the well mixed ones."""
        found = self._sums.take(starts + lengths)
        found -= self._sums.take(starts)
        found *= self._inverses.take(starts)
        return found


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    powers = np.full(2**bits, _BASE, np.uint64).cumprod()
    inverses = np.full(2**bits, pow(_BASE, -1, 2**64), np.uint64).cumprod()
    return powers * np.uint64(_BASE), inverses


def _joints(codes: NDArray[np.uint8], kinds: NDArray[np.uint8], edges: Ints) -> Ints:
    """Not the marks inside "long-term", "10:30", "2015-16" or "(3.5)", nor a minus sign."""
    marks = edges[kinds[edges] == _JOINT]
    before, after = kinds[marks - 1], kinds[marks + 1]
    is_hyphen = (codes[marks] == ord("-")) & (before == _LETTER) & (after == _LETTER)
    is_closing = (codes[marks] == ord(")")) & (before == _DIGIT)
    return marks[~(is_hyphen | is_closing | (after == _DIGIT))]


def _cores(bounds: Ints, joints: Ints) -> Ints:
    """`bounds` are the words at which the texts start, and the end of the last."""
    cuts = np.sort(np.concatenate([bounds, joints]))
    cuts = cuts[np.diff(cuts, prepend=-1) > 0]  # several times faster than np.unique
    lengths, texts = np.diff(cuts), bounds.searchsorted(cuts[:-1], "right") - 1
    longest = np.zeros(len(bounds) - 1, int)
    np.maximum.at(longest, texts, lengths)
    is_longest = lengths == longest[texts]
    firsts = bounds[1:].copy()
    np.minimum.at(firsts, texts[is_longest], cuts[:-1][is_longest])
    return (np.stack([firsts, firsts + longest]) - bounds[:-1]).astype(np.int32)


def _normalized(text: str) -> bytes:
    folded = _DASH.sub(" | ", unicodedata.normalize("NFKC", text).casefold())
    return _UNSPACED.sub(r" \g<0> ", _PUNCTUATION.sub(" ", folded)).encode()
