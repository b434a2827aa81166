"""Sentences that several people label, each blind to the others."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func

from annotator.store.records import Sentence
from annotator.store.tables import sentences
from model_core.errors import UserError


@dataclass(frozen=True)
class Overlap:
    """The share of sentences that several people label."""

    percent: int = 0
    readers: int = 3

    def __post_init__(self) -> None:
        if not (0 <= self.percent <= 100 and 2 <= self.readers <= 50):
            raise UserError(
                "The overlap is 0 to 100 percent of the sentences, for 2 to 50 readers."
            )

    def covers(self, id_: Any) -> Any:
        """For an id or the id column. Ids are hashes, so every machine picks the same share."""
        return id_ % 100 < self.percent

    def lacks_readers(self, sentence: Any) -> Any:
        """For a sentence or the table's columns: it has been begun, and wants more people."""
        is_begun = self.covers(sentence.id) & (sentence.people > 0)
        return is_begun & (sentence.people < self.readers) & (sentence.decided == False)  # noqa: E712


@dataclass(frozen=True)
class Viewer:
    """One person, and what they must not see yet."""

    id: str
    overlap: Overlap

    @property
    def answered(self) -> ColumnElement[bool]:
        column = sentences.c.answered_by  # not LIKE, which ignores case in SQLite
        return func.replace(column, f"\n{self.id}\n", "") != column

    @property
    def awaited(self) -> ColumnElement[bool]:
        """`is_awaited`, in SQL."""
        return self.overlap.lacks_readers(sentences.c) & ~self.answered

    def is_awaited(self, sentence: Sentence) -> bool:
        """Colleagues have labelled it, and this person has yet to."""
        is_answered = f"\n{self.id}\n" in sentence.answered_by
        return bool(self.overlap.lacks_readers(sentence)) and not is_answered

    def sees(self, sentence: Sentence) -> Sentence:
        if not self.is_awaited(sentence):
            return sentence
        return sentence._replace(
            value=None, agreement=None, agreement_source=None, spread=None, votes=0
        )
