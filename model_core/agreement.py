"""Votes, and how far the people who gave them agree."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from model_core.arrays import Floats

LEVELS = (50, 66, 75, 100)  # Financial PhraseBank's tiers, in percent
# The annotator of its four files, each of which repeats the next.
PHRASEBANK = "Financial PhraseBank"


class Vote(NamedTuple):
    value: float
    stated: int | None = None  # the voter's own estimate of agreement


class Consensus(NamedTuple):
    value: float | None = None  # None without a strict majority
    agreement: int | None = None
    source: Literal["stated", "measured"] | None = None
    spread: float | None = None  # of scores


def tier(share: float) -> int | None:
    """The highest tier that a majority of this size reaches. Half is no majority."""
    return max(level for level in LEVELS if level <= share * 100) if share > 0.5 else None


def count_votes(items: Iterable[Iterable[int]], classes: int) -> Floats:
    """[items, classes]: how many voted for each class, for the items with two votes or more."""
    rows = [np.bincount(list(votes), minlength=classes) for votes in items]
    counts = np.array(rows, dtype=float).reshape(-1, classes)
    return counts[counts.sum(1) > 1]


def coincidences(counts: Floats) -> Floats:
    """[classes, classes]: pairs of votes on the same item, weighted as in Krippendorff (2011)."""
    weighted = counts / (counts.sum(1, keepdims=True) - 1)
    return weighted.T @ counts - np.diag(weighted.sum(0))


def krippendorff_alpha(counts: Floats, *, ordinal: bool = False) -> float | None:
    """None where it is undefined: no shared items, or a single class in use."""
    observed = coincidences(counts)
    totals = observed.sum(0)
    ranks = totals.cumsum() - totals / 2
    distance = np.subtract.outer(ranks, ranks) ** 2 if ordinal else 1 - np.eye(len(totals))
    expected = (np.outer(totals, totals) * distance).sum() / max(totals.sum() - 1, 1)
    return float(1 - (observed * distance).sum() / expected) if expected else None


def fleiss_kappa(counts: Floats) -> float | None:
    """Fleiss (1971), with each item's agreement taken over however many votes it has."""
    if not len(counts):
        return None
    votes = counts.sum(1)
    observed = ((counts * (counts - 1)).sum(1) / (votes * (votes - 1))).mean()
    return _beyond_chance(float(observed), float(((counts.sum(0) / votes.sum()) ** 2).sum()))


def cohen_kappa(table: Floats) -> float | None:
    """From two people's contingency table [classes, classes]."""
    shares = table / table.sum()
    return _beyond_chance(float(np.trace(shares)), float(shares.sum(0) @ shares.sum(1)))


def pair_tables(items: Iterable[Mapping[str, int]], classes: int) -> dict[tuple[str, str], Floats]:
    """A contingency table for every two people who voted on the same items."""
    tables: dict[tuple[str, str], Floats] = {}
    for votes in items:
        names = sorted(votes)
        for index, first in enumerate(names):
            for second in names[index + 1 :]:
                table = tables.setdefault((first, second), np.zeros((classes, classes)))
                table[votes[first], votes[second]] += 1
    return tables


def _beyond_chance(observed: float, chance: float) -> float | None:
    return float((observed - chance) / (1 - chance)) if chance < 1 else None
