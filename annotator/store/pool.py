"""Which sentences still want a label from whom."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, exists, func, literal, select

from annotator.store.database import Database
from annotator.store.records import Sentence
from annotator.store.sentences import ANNOTATED, visible
from annotator.store.tables import annotations, leases, sentences
from model_core.errors import UserError
from model_core.texts import Split

_OPEN_SECONDS = 120  # how long a closed laptop keeps its sentence from colleagues


@dataclass(frozen=True)
class Overlap:
    """The share of sentences that several people label, each blind to the others."""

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


@dataclass(frozen=True)
class Pool:
    """The sentences that may be offered to one person."""

    database: Database
    annotator: str
    overlap: Overlap

    def among(self, ids: Collection[int]) -> dict[int, Sentence]:
        return {found.id: found for found in self._select(sentences.c.id.in_(ids), limit=len(ids))}

    def after(self, start: int, split: Split, limit: int, stop: int = 2**63 - 1) -> list[Sentence]:
        """The next ones in id order, which is a random order."""
        span = sentences.c.id > start, sentences.c.id <= stop
        return self._select(*span, sentences.c.split == split, limit=limit)

    def awaiting_another_reader(self, limit: int) -> list[Sentence]:
        if not self.overlap.percent:
            return []
        with self.database.reading() as connection:
            query = select(sentences).where(ANNOTATED, sentences.c.people > 0, self._wanted())
            return [Sentence(*row) for row in connection.execute(query.limit(limit))]

    def claim(self, id_: int) -> bool:
        """Keep a sentence from colleagues while it is open here. False if one of them was first."""
        with self.database.writing() as connection:
            wanted = select(sentences.c.id).where(sentences.c.id == id_, self._wanted())
            if connection.scalar(wanted) is None:
                return False
            self._drop_claims(connection)
            held = leases.c.sentence_id == id_, leases.c.holder == self.annotator
            if not connection.scalar(select(exists().where(*held))):
                self._lease(connection, id_, _OPEN_SECONDS)
            return True

    def release(self) -> None:
        with self.database.writing() as connection:
            self._drop_claims(connection)

    def reserve(self, ids: Iterable[int], seconds: float) -> None:
        """Set sentences aside for this person, who has them in a bundle."""
        with self.database.writing() as connection:
            for id_ in ids:
                held = leases.c.sentence_id == id_, leases.c.holder == self.annotator
                connection.execute(leases.delete().where(*held))
                self._lease(connection, id_, seconds)

    def _lease(self, connection: Connection, id_: int, seconds: float) -> None:
        values = {"sentence_id": id_, "holder": self.annotator, "expires_at": self._now() + seconds}
        connection.execute(leases.insert().values(values))

    def _drop_claims(self, connection: Connection) -> None:
        short = leases.c.expires_at <= self._now() + _OPEN_SECONDS
        connection.execute(leases.delete().where(leases.c.holder == self.annotator, short))

    def _select(self, *conditions: ColumnElement[bool], limit: int) -> list[Sentence]:
        query = select(sentences).where(*conditions, self._wanted()).order_by(sentences.c.id)
        with self.database.reading() as connection:
            return [Sentence(*row) for row in connection.execute(query.limit(limit))]

    def _wanted(self) -> ColumnElement[bool]:
        columns, later = sentences.c, annotations.alias()
        needs_a_vote = (columns.votes == 0) | (
            self.overlap.covers(columns.id) & columns.people.between(1, self.overlap.readers - 1)
        )
        replaced = exists().where(
            later.c.sentence_id == annotations.c.sentence_id, later.c.supersedes == annotations.c.id
        )
        answered = exists().where(
            annotations.c.sentence_id == columns.id,
            annotations.c.annotator == self.annotator,
            annotations.c.kind.in_(["label", "skip"]),
            ~replaced,
        )
        with_a_colleague = exists().where(
            leases.c.sentence_id == columns.id,
            leases.c.holder != self.annotator,
            leases.c.expires_at > self._now(),
        )
        wanted: ColumnElement[bool] = needs_a_vote & ~columns.decided & ~answered
        return wanted & ~with_a_colleague & visible(sentences)

    def _now(self) -> ColumnElement[Any]:
        """On a server, its clock: laptops disagree about the time."""
        if self.database.path:
            return literal(time.time())
        return func.extract("epoch", func.clock_timestamp()).cast(Double)
