"""Telling that two texts are one story, whatever was put before or after it.

Each text has a few keys: hashes of long runs of its words. A text in which another's key occurs is
its near-copy. Templated text, such as "Net income 5 vs 4", would all be one story by that rule, so
a family that is too large for one split is compared again, more strictly.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from model_core.arrays import Ints
from model_core.texts import TENTHS, Split
from model_core.words import MAX_WORDS, Hashes, Runs, Words

Mask = NDArray[np.bool_]

BATCH = 2000  # texts at once, whose arrays then stay in the processor's cache
_SEARCHED_AT_ONCE = 25  # batches
_THREADS = 2
_SHARE = 0.7  # of a text, that a loose near-copy repeats word for word
_MIN_RUN = 3  # words; a shorter text is a near-copy only of its equal
_TELLING_RUN = 5  # a shorter run counts only where it is a third of the text
# Each length that a key can have is one more pass over every text.
_RUN_LENGTHS = np.array([_TELLING_RUN, 6, 7, 8, 10, 12, 15, 19, 24, 30, 38, 48, 60])
_MIN_CORE, _MIN_CORE_SHARE = 5, 0.4  # words, and of the text; else all of it is its core
_MAX_FAMILY, _MAX_FAMILY_SHARE = 20, 0.02  # whichever is more
_MAX_KEPT_WHOLE = 0.2  # the share of the texts that may go to training rather than be divided


class Strictness(IntEnum):
    LOOSE = 0  # most of one text is in the other, figures aside
    WORDS = 1  # all of its core is, figures aside
    FIGURES = 2  # all of its core is, with its figures
    WHOLE = 3  # all of it is, with its figures


class Keys(NamedTuple):
    """Sorted by hash."""

    hashes: Hashes
    owners: Ints  # the text that each is from
    lengths: Ints  # in words: each that some key has
    openings: Hashes  # of the keys' first words, in no order

    @classmethod
    def of(cls, batches: Sequence[Words], strictness: Strictness) -> Self:
        hashes, owners, openings, first = [], [], [], 0
        has_length = np.zeros(MAX_WORDS + 1, bool)
        for words in _as_compared(batches, strictness):
            runs, texts = Runs(words.hashes), first + np.arange(len(words.counts), dtype=np.int32)
            for starts, lengths in _key_runs(words, strictness):
                hashes.append(runs.hash(starts, lengths))
                owners.append(texts)
                openings.append(runs.hash(starts, np.minimum(lengths, _MIN_RUN)))
                has_length[lengths] = True
            if strictness < Strictness.FIGURES:
                hashes.append(words.wordings)
                owners.append(texts)
            first += len(texts)
        found = cls(_taken(hashes), _taken(owners), np.flatnonzero(has_length), _taken(openings))
        order = found.hashes.argsort()
        return found._replace(hashes=found.hashes[order], owners=found.owners[order])


class Families(NamedTuple):
    """One entry for each text."""

    labels: Ints  # the same for texts that are near-copies, directly or through others
    strictness: NDArray[np.uint8]  # at which its family was found
    draws: Hashes  # its family's own number, whatever order the texts came in


def batches_of(texts: Sequence[str]) -> list[Words]:
    return [Words.of(texts[start : start + BATCH]) for start in range(0, len(texts) or 1, BATCH)]


def among(batches: Sequence[Words], chosen: Mask) -> list[Words]:
    parts = np.split(chosen, np.cumsum([len(words.counts) for words in batches])[:-1])
    return [words.of_texts(part) for words, part in zip(batches, parts, strict=True)]


def families(batches: Sequence[Words], labeled: Mask) -> Families:
    """No family that draws a held-out split is more than a small part of the texts, or of the
    labelled ones."""
    count = len(labeled)
    found = Families(np.zeros(count, int), np.zeros(count, np.uint8), np.zeros(count, np.uint64))
    members, label_count = np.arange(count), int(labeled.sum())
    for strictness in Strictness:
        labels = _components(batches, strictness, len(members))
        found.labels[members] = labels + strictness * count
        found.strictness[members] = strictness
        found.draws[members] = _draws(batches, strictness, labels)
        is_oversized = np.bincount(labels) > _limit(count)
        is_oversized |= np.bincount(labels, labeled[members]) > _limit(label_count)
        if not (again := is_oversized[labels]).any():
            break
        is_minor = (
            max(again.sum() / count, labeled[members[again]].sum() / max(label_count, 1))
            < _MAX_KEPT_WHOLE
        )
        if strictness is Strictness.WHOLE or (strictness is Strictness.FIGURES and is_minor):
            found.draws[members[again]] = TENTHS.index("train")  # it would swamp a held-out set
            break
        members, batches = members[again], among(batches, again)
    return found


def splits_of(texts: Sequence[str]) -> list[Split]:
    """For texts that stand alone, with no project whose sentences they must follow."""
    if not texts:
        return []
    draws = families(batches_of(texts), np.zeros(len(texts), bool)).draws
    return [TENTHS[draw % 10] for draw in draws.tolist()]


def occurrences(
    hashes: Hashes,
    lengths: Ints,
    batches: Sequence[Words],
    strictness: Strictness,
    openings: Hashes | None = None,
) -> Iterator[tuple[Ints, Ints]]:
    """Texts, and the indices of the keys that occur in them, for keys that are sorted by hash.
    Knowing the keys' `openings` only saves time."""
    known, may_open = _Sieve(hashes), None if openings is None else _Sieve(openings)
    sizes = [size for size in lengths.tolist() if size >= _MIN_RUN]
    firsts = np.cumsum([0, *(len(words.counts) for words in batches)])

    def search(start: int) -> tuple[Ints, Ints]:
        found = []
        some = _as_compared(batches[start : start + _SEARCHED_AT_ONCE], strictness)
        for first, words in zip(firsts[start:], some, strict=False):
            for texts, runs in _runs_in(words, sizes, may_open):
                passed = np.flatnonzero(known.passes(runs))
                found.append((first + texts[passed], runs[passed]))
        texts, runs = map(np.concatenate, zip(*found, strict=True))
        order = runs.argsort()  # a search in order misses the cache far less
        texts, runs = texts[order], runs[order]
        indices = hashes.searchsorted(runs).clip(max=len(hashes) - 1)
        is_match = hashes[indices] == runs
        return texts[is_match].astype(np.int32), indices[is_match].astype(np.int32)

    with ThreadPoolExecutor(_THREADS) as pool:  # numpy lets go of the interpreter's lock
        yield from pool.map(search, range(0, len(batches), _SEARCHED_AT_ONCE))


def _key_runs(words: Words, strictness: Strictness) -> list[tuple[Ints, Ints]]:
    """Starts and lengths. Loosely, they are a text's start, its end and the middle of its core."""
    starts, counts = words.starts, words.counts
    if strictness is Strictness.WHOLE:
        return [(starts, counts)]
    first, last = words.cores
    has_core = (last - first >= _MIN_CORE) & (last - first >= _MIN_CORE_SHARE * counts)
    core_starts, core_counts = starts + first * has_core, np.where(has_core, last - first, counts)
    if strictness is not Strictness.LOOSE:
        return [(core_starts, core_counts)]
    most, most_of_core = _most_of(counts), _most_of(core_counts)
    middle = core_starts + (core_counts - most_of_core) // 2
    return [(starts, most), (starts + counts - most, most), (middle, most_of_core)]


def _most_of(counts: Ints) -> Ints:
    rungs = _RUN_LENGTHS.searchsorted(_SHARE * counts + 0.5, "right") - 1
    return np.minimum(counts, _RUN_LENGTHS[rungs.clip(0)])


def _runs_in(
    words: Words, sizes: list[int], may_open: "_Sieve | None"
) -> Iterator[tuple[Ints, Hashes]]:
    """The hash of each run that could be a key, with the text that it is in."""
    runs, counts = Runs(words.hashes), words.counts
    yield np.arange(len(counts)), words.wordings
    short = np.flatnonzero(counts < _MIN_RUN)
    yield short, runs.hash(words.starts[short], counts[short])
    starts = np.arange(len(words.hashes) - _MIN_RUN + 1)
    if may_open:
        starts = np.flatnonzero(may_open.passes(runs.hash(starts, _MIN_RUN)))
    texts = np.arange(len(counts)).repeat(counts)[starts]
    room = (counts.cumsum()[texts] - starts).astype(np.uint8)  # words, to the end of the text
    order = room.argsort(kind="stable")
    starts, texts, room = starts[order], texts[order], room[order]
    for size in sizes:
        fitting: slice | Mask = slice(room.searchsorted(np.uint8(size)), None)
        if size < _TELLING_RUN:
            fitting = (room >= size) & (counts[texts] <= 3 * size)
        yield texts[fitting], runs.hash(starts[fitting], size)


class _Sieve:
    """Passes all of some hashes, and few others."""

    def __init__(self, hashes: Hashes) -> None:
        bits = min(len(hashes).bit_length() + 4, 25)
        self._shift = np.uint64(64 - bits)
        self._table = np.zeros(2**bits, bool)
        self._table[self._slots(hashes)] = True

    def passes(self, hashes: Hashes) -> Mask:
        return self._table.take(self._slots(hashes))

    def _slots(self, hashes: Hashes) -> Ints:
        return (hashes >> self._shift).view(np.int64)


def _components(batches: Sequence[Words], strictness: Strictness, count: int) -> Ints:
    keys = Keys.of(batches, strictness)
    hashes, owners = keys.hashes, keys.owners
    twins = np.flatnonzero(hashes[1:] == hashes[:-1])
    labels = _joined(np.arange(count, dtype=np.int32), owners[twins], owners[twins + 1])
    for texts, indices in occurrences(hashes, keys.lengths, batches, strictness, keys.openings):
        labels = _joined(labels, texts, owners[indices])
    return labels


def _joined(labels: Ints, first: Ints, second: Ints) -> Ints:
    """The labels once each of the `first` texts is in one family with its `second`. A label is its
    family's lowest index. SciPy's components take longer to import than a filing does to read."""
    while (apart := labels[first] != labels[second]).any():
        first, second = first[apart], second[apart]
        ends = labels[first], labels[second]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(lower := labels[labels], labels):
            labels = lower
    return labels


def _taken(parts: list[Any]) -> Any:
    """Joined, and the list emptied, so that they are not held twice."""
    joined = np.concatenate(parts)
    parts.clear()
    return joined


def _as_compared(batches: Sequence[Words], strictness: Strictness) -> Iterator[Words]:
    for words in batches:
        yield words if strictness >= Strictness.FIGURES else words.without_figures()


def _draws(batches: Sequence[Words], strictness: Strictness, labels: Ints) -> Hashes:
    """The hash of each family's shortest text, which is the likeliest to be the bare story."""
    counts = np.concatenate([words.counts for words in batches])
    if strictness >= Strictness.FIGURES:
        own = np.concatenate([Runs(w.hashes).hash(w.starts, w.counts) >> 32 for w in batches])
    else:
        own = np.concatenate([words.wordings for words in batches])
    fewest = np.full(labels.max() + 1, MAX_WORDS)
    np.minimum.at(fewest, labels, counts)
    is_shortest = counts == fewest[labels]
    draws = np.zeros(len(fewest), np.uint64)
    np.maximum.at(draws, labels[is_shortest], own[is_shortest])
    return draws[labels]


def _limit(count: int) -> float:
    return max(_MAX_FAMILY, _MAX_FAMILY_SHARE * count)
