"""Which split each arriving row's sentence joins.

Near-copies share a split. A stored sentence keeps its own unless the import names another, and
nothing that a model has learned from becomes held-out.
"""

from array import array
from itertools import product
from typing import NamedTuple

import numpy as np

from annotator.core.learning import leaks
from annotator.core.project import Project
from annotator.formats import limits
from annotator.store import sentences
from annotator.store.sentences import Filter
from model_core import near_copies
from model_core.arrays import Ints
from model_core.near_copies import Mask, Strictness
from model_core.texts import SPLITS, TENTHS, Split
from model_core.words import Words

# Splits go by their index, so that where they disagree the lowest, which cannot leak, wins.
_TRAIN, _NONE = 0, len(SPLITS)
_INDEX = {split: index for index, split in enumerate((*SPLITS, None))}
_DRAWN = np.array([_INDEX[split] for split in TENTHS], np.uint8)


class Placement(NamedTuple):
    usual: Split  # for a new sentence whose split is not named
    named: Split | None
    is_refused: bool  # it was named as held-out, but has been learned from
    strictness: int


_OPTIONS = SPLITS, (*SPLITS, None), (False, True), [*map(int, Strictness)]
_PLACEMENTS = [Placement(*each) for each in product(*_OPTIONS)]  # a row holds one byte, its index


class Splitter:
    """Is given every row of an import, and then places them all."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.straddling = 0  # held-out sentences that this import leaves like a training one
        self._ids = array("q")
        self._named, self._is_firm, self._is_labeled = bytearray(), bytearray(), bytearray()
        self._batches: list[Words] = []

    def add(
        self,
        ids: list[int],
        texts: list[str],
        named: list[Split | None],
        is_firm: list[bool],
        is_labeled: list[bool],
    ) -> None:
        """Some rows. A split that is not firm is only for a sentence that the project lacks."""
        self._ids.extend(ids)
        self._batches.append(Words.of(texts))
        self._named.extend(map(_INDEX.__getitem__, named))
        self._is_firm.extend(is_firm)
        self._is_labeled.extend(is_labeled)

    def place(self) -> list[Placement]:
        """For each row, in the order given."""
        ids, named = np.array(self._ids), np.array(self._named)
        _, firsts, counts = np.unique(ids, return_index=True, return_counts=True)
        limits.REPEATS.check("This import", int(counts.max()))
        is_known = np.isin(ids, sentences.sample(self.project.database, Filter()))
        named[is_known & ~np.array(self._is_firm, bool)] = _NONE
        if is_known.all() and (named == _NONE).all():
            return [Placement("train", None, False, 0)] * len(ids)

        # From here on there is one entry for each sentence: the stored ones, then the new ones.
        stored_ids, stored_splits, labeled, batches = self._stored()
        is_first = np.zeros(len(ids), bool)
        is_first[firsts] = True
        is_new = is_first & ~np.isin(ids, stored_ids)
        every_id = np.concatenate([stored_ids, ids[is_new]])
        order = every_id.argsort()
        of_row = order[every_id[order].searchsorted(ids)]
        batches += near_copies.among(self._batches, is_new)
        self._batches = []

        new = int(is_new.sum())
        stored = np.pad(stored_splits, (0, new), constant_values=_NONE)
        labeled = np.pad(labeled, (0, new))
        labeled[of_row[np.array(self._is_labeled, bool)]] = True
        asked = _lowest(named, of_row, len(stored))
        codes = self._decide(batches, stored, asked, labeled)[of_row]
        return [_PLACEMENTS[code] for code in codes.tobytes()]

    def _decide(self, batches: list[Words], stored: Ints, asked: Ints, labeled: Mask) -> Ints:
        families = near_copies.families(batches, labeled)

        def of_family(splits: Ints) -> Ints:
            return _lowest(splits, families.labels, families.labels.max() + 1)[families.labels]

        is_new, is_asked = stored == _NONE, asked != _NONE
        usual = _first_of(of_family(stored), _DRAWN[families.draws % 10])
        following = _first_of(of_family(_first_of(asked, stored)), usual)
        wanted = np.where(is_new, _first_of(asked, following), asked)
        to_hold_out = (wanted != _TRAIN) & (wanted != _NONE) & (wanted != stored)
        is_learned = np.zeros(len(stored), bool)
        is_learned[to_hold_out] = leaks.of_project(self.project).covers_words(
            near_copies.among(batches, to_hold_out), families.strictness[to_hold_out]
        )
        is_refused = is_learned & is_asked
        named = np.where(is_refused, _first_of(stored, np.full_like(stored, _TRAIN)), asked)
        usual = np.where(is_asked, usual, following)
        has_learned_kin = of_family(np.where(is_learned, _TRAIN, _NONE)) == _TRAIN
        usual[is_learned | (has_learned_kin & ~is_asked)] = _TRAIN

        final = _first_of(named, _first_of(stored, usual))
        was_apart = (stored != _NONE) & (stored != _TRAIN) & (of_family(stored) == _TRAIN)
        self.straddling = int(((final != _TRAIN) & (of_family(final) == _TRAIN) & ~was_apart).sum())
        indices = usual, named, is_refused, families.strictness
        return np.ravel_multi_index(indices, [*map(len, _OPTIONS)]).astype(np.uint8)

    def _stored(self) -> tuple[Ints, Ints, Mask, list[Words]]:
        ids, splits, labeled, batches = array("q"), bytearray(), bytearray(), []
        for page in sentences.texts(self.project.database):
            some_ids, texts, some_splits, has_label = zip(*page, strict=True)
            ids.extend(some_ids)
            splits.extend(map(_INDEX.__getitem__, some_splits))
            labeled.extend(has_label)
            batches.append(Words.of(texts))
        return np.array(ids, np.int64), np.array(splits, np.uint8), np.array(labeled, bool), batches


def _lowest(splits: Ints, groups: Ints, count: int) -> Ints:
    lowest = np.full(count, _NONE, np.uint8)
    np.minimum.at(lowest, groups, splits.astype(np.uint8))
    return lowest


def _first_of(splits: Ints, otherwise: Ints) -> Ints:
    return np.where(splits == _NONE, otherwise, splits)
