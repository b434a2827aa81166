"""The cell with which an exported row remembers what it said, so that when it comes back an edit
is told from a stale copy."""

import zlib
from typing import Literal, NamedTuple, Self, get_args

from model_core.texts import SPLITS, Split

COLUMN = "finlabel_revision"

Basis = Literal["none", "one", "many"]  # the votes behind the label; a decision counts as many
_HEAD, _PROJECT = 8, 6  # characters


class Stamp(NamedTuple):
    key: str  # of the project and the sentence
    head: str  # the start of the id of the sentence's latest annotation, if it had one
    basis: Basis
    value: float | None
    agreement: int | None
    split: Split
    flagged: bool
    note: str  # this and what follows are marks
    annotator: str
    votes: tuple[str, ...] = ()  # in a format that has a record for each vote

    def __str__(self) -> str:
        value = "" if self.value is None else f"{self.value:g}"
        label = self.basis, value, str(self.agreement or ""), self.split
        rest = "f" * self.flagged, self.note, self.annotator, *self.votes
        return "_".join([f"r{self.key}", self.head, *label, *rest])

    @classmethod
    def parse(cls, cell: str) -> Self | None:
        try:
            key, head, basis, value, level, split, flag, note, who, *votes = cell[1:].split("_")
            said = float(value) if value else None, int(level) if level else None, _SPLITS[split]
            return cls(key, head, _BASES[basis], *said, bool(flag), note, who, tuple(votes))
        except ValueError, KeyError:
            return None


_BASES: dict[str, Basis] = {name: name for name in get_args(Basis)}
_SPLITS: dict[str, Split] = {name: name for name in SPLITS}


def key_of(project_id: str, sentence_id: int) -> str:
    return mark(project_id)[:_PROJECT] + mark(f"{project_id} {sentence_id}")


def is_from_elsewhere(cell: str, project_id: str) -> bool:
    """Not so for a cell that has only strayed from its row, as when columns are sorted apart."""
    stamp = Stamp.parse(cell)
    return stamp is not None and stamp.key[:_PROJECT] != mark(project_id)[:_PROJECT]


def head_of(annotation_id: str) -> str:
    return annotation_id[:_HEAD]


def mark(text: str) -> str:
    """A short hash, the same however a spreadsheet has spaced the text. No text has no mark."""
    return f"{zlib.crc32(' '.join(words).encode()):08x}" if (words := text.split()) else ""


def mark_of_vote(annotator: str, value: float) -> str:
    return mark(f"{annotator} {round(value, 4):g}")
