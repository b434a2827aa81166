"""Which sentences still want a label from whom."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, exists, func, literal, select

from annotator.store.database import Database, upsert
from annotator.store.readers import Viewer
from annotator.store.records import Sentence
from annotator.store.sentences import ANNOTATED, IS_WORTH_A_LABEL, visible
from annotator.store.tables import leases, sentences
from model_core.texts import Split

_OPEN_SECONDS = 120  # how long a closed laptop keeps its sentence from colleagues


@dataclass(frozen=True)
class Pool:
    """The sentences that may be offered to one person."""

    database: Database
    reader: Viewer

    def among(self, ids: Collection[int]) -> dict[int, Sentence]:
        return {found.id: found for found in self._select(sentences.c.id.in_(ids), limit=len(ids))}

    def after(self, start: int, split: Split, limit: int, stop: int = 2**63 - 1) -> list[Sentence]:
        """The next ones in id order, which is a random order."""
        span = sentences.c.id > start, sentences.c.id <= stop
        return self._select(*span, sentences.c.split == split, limit=limit)

    def awaiting_another_reader(self, limit: int) -> list[Sentence]:
        if not self.reader.overlap.percent:
            return []
        with self.database.reading() as connection:
            query = select(sentences).where(ANNOTATED, sentences.c.people > 0, self._wanted())
            return [Sentence(*row) for row in connection.execute(query.limit(limit))]

    def claim(self, ids: Collection[int]) -> set[int]:
        """Keep sentences from colleagues for a while. Returns those that no colleague had first."""
        free = select(sentences.c.id).where(sentences.c.id.in_(ids))
        with self.database.writing() as connection:
            # Two statements, since only the second sees what was committed just before the lock.
            held = connection.scalars(free.with_for_update(key_share=True, skip_locked=True)).all()
            wanted = select(sentences.c.id).where(sentences.c.id.in_(held), self._wanted())
            won = set(connection.scalars(wanted))
            self._lease(connection, won, _OPEN_SECONDS)
        return won

    def release(self) -> None:
        """Of what was claimed; not of what is reserved."""
        short = leases.c.expires_at <= self._now() + _OPEN_SECONDS
        with self.database.writing() as connection:
            connection.execute(leases.delete().where(leases.c.holder == self.reader.id, short))

    def reserve(self, ids: Collection[int], seconds: float) -> None:
        """Set sentences aside for this person, who has them in a bundle."""
        with self.database.writing() as connection:
            self._lease(connection, ids, seconds)

    def _lease(self, connection: Connection, ids: Collection[int], seconds: float) -> None:
        until = self._now() + seconds
        insert = upsert(connection, leases).values(holder=self.reader.id, expires_at=until)
        prolonging = insert.on_conflict_do_update(
            index_elements=list(leases.primary_key),
            set_={"expires_at": until},
            where=leases.c.expires_at < until,
        )
        if ids:
            connection.execute(prolonging, [{"sentence_id": id_} for id_ in ids])

    def _select(self, *conditions: ColumnElement[bool], limit: int) -> list[Sentence]:
        query = select(sentences).where(*conditions, self._wanted()).order_by(sentences.c.id)
        with self.database.reading() as connection:
            return [Sentence(*row) for row in connection.execute(query.limit(limit))]

    def _wanted(self) -> ColumnElement[bool]:
        columns = sentences.c
        needs_a_vote = (columns.votes == 0) | self.reader.overlap.lacks_readers(columns)
        with_a_colleague = exists().where(
            leases.c.sentence_id == columns.id,
            leases.c.holder != self.reader.id,
            leases.c.expires_at > self._now(),
        )
        wanted: ColumnElement[bool] = needs_a_vote & ~columns.decided & ~self.reader.answered
        return wanted & ~with_a_colleague & visible(sentences) & IS_WORTH_A_LABEL

    def _now(self) -> ColumnElement[Any]:
        """On a server, its clock: laptops disagree about the time."""
        if self.database.path:
            return literal(time.time())
        return func.extract("epoch", func.clock_timestamp()).cast(Double)
