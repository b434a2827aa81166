"""Adding many sentences at once, all or nothing, without holding up labelling.

An import is written in short transactions while it is `pending` and hidden. One last commit shows
it. Whatever a crash leaves on either side of that commit, `recover` removes or completes.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select

from annotator.errors import DiskFull, ReadOnly
from annotator.store import shared_settings
from annotator.store.annotations import read_histories, refresh
from annotator.store.database import Database, insert_many
from annotator.store.records import Annotation, Import, Row, Sentence, StoredDocument, Supply
from annotator.store.removal import discard_import, remove_import
from annotator.store.sentences import OPEN_STATES, PAGE, pages, spans
from annotator.store.tables import (
    annotations,
    documents,
    imports,
    rows,
    sentences,
    supplies,
    unsettled,
)
from model_core.errors import UserError
from model_core.schemes import Scheme
from model_core.texts import Split


class Stored(NamedTuple):
    """All that the project holds about one sentence."""

    sentence: Sentence
    rows: list[Row]  # repeats too
    history: list[Annotation]
    supplies: list[Supply]


@dataclass
class Batch:
    """One short transaction's worth."""

    sentences: list[Sentence] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    supplies: dict[tuple[int, str, int], Supply] = field(default_factory=dict)
    changed: dict[int, Split] = field(default_factory=dict)  # stored sentences, and their splits


@dataclass
class Intake:
    """A running import."""

    database: Database
    id: int
    sentences: int = 0
    rows: int = 0
    has_news: bool = False
    is_kept: bool = True  # False once it has turned out to be a mere repeat of an earlier one

    def stored(self, ids: Sequence[int]) -> dict[int, Stored]:
        """Those of some sorted ids that the project has."""
        nearby = select(sentences.c.id).where(sentences.c.id.between(ids[0], ids[-1]))
        found: dict[int, Stored] = {}
        with self.database.reading() as connection:
            for page in pages(sorted(set(connection.scalars(nearby)).intersection(ids))):
                histories = read_histories(connection, page)
                for row in connection.execute(select(sentences).where(sentences.c.id.in_(page))):
                    found[row[0]] = Stored(Sentence(*row), [], histories.get(row[0], []), [])
                for row in connection.execute(select(rows).where(rows.c.sentence_id.in_(page))):
                    found[row[0]].rows.append(Row(*row))
                query = select(supplies).where(supplies.c.sentence_id.in_(page))
                for row in connection.execute(query):
                    found[row[0]].supplies.append(Supply(*row))
        return found

    def add(self, batch: Batch) -> None:
        with self.database.writing() as connection:
            insert_many(connection, sentences, batch.sentences)
            insert_many(connection, rows, batch.rows)
            insert_many(connection, annotations, batch.annotations)
            insert_many(connection, supplies, list(batch.supplies.values()))
            insert_many(connection, unsettled, list(batch.changed.items()))
        new_rows = sum(not row.is_repeat for row in batch.rows)
        self.has_news |= bool(new_rows or batch.changed)
        self.sentences += len(batch.sentences)
        self.rows += new_rows

    def add_documents(self, found: Sequence[StoredDocument]) -> None:
        for start in range(0, len(found), 100):
            some = [
                each._replace(import_id=self.id)._asdict() for each in found[start : start + 100]
            ]
            with self.database.writing() as connection:
                connection.execute(documents.insert(), some)


@contextmanager
def importing(
    database: Database, name: str, fingerprint: str, digest: str, scheme: Scheme
) -> Iterator[Intake]:
    """One that brings nothing new is kept too, for what it supplies, unless it is the very same
    as one that stands."""
    with _alone(database, scheme):
        is_repeat = any(earlier.digest == digest for earlier in finished(database))
        values = {"name": name, "fingerprint": fingerprint, "digest": digest}
        starting = imports.insert().values(state="pending", created_at=time.time(), **values)
        with database.writing() as connection:
            intake = Intake(database, connection.scalars(starting.returning(imports.c.id)).one())
        try:
            yield intake
            intake.is_kept = intake.has_news or not is_repeat
            if intake.is_kept:
                _show(intake)
        except BaseException:
            with suppress(UserError):  # on a full disk or a lost server, the next opening clears up
                _finish_open_work(database, scheme)
            raise
        _finish_open_work(database, scheme)


def undo(database: Database, import_id: int, scheme: Scheme) -> None:
    """Take back what this import alone did. A sentence that was annotated since stays."""
    with _alone(database, scheme):
        with database.writing() as connection:
            if not _advance(connection, import_id, "done", "undoing"):
                raise UserError(f"There is no import number {import_id} to undo.")
        _finish_open_work(database, scheme)


def has_open_work(database: Database) -> bool:
    with database.reading() as connection:
        return bool(_open_imports(connection) or connection.scalar(select(exists(unsettled))))


def recover(database: Database, scheme: Scheme) -> None:
    """Clear up after a crash, unless the open work belongs to an importer that is still running."""
    if not has_open_work(database):
        return
    # What is left over stays hidden, so being unable to write need not keep the project shut.
    with suppress(DiskFull, ReadOnly), database.import_lock() as alone:
        if alone:
            _finish_open_work(database, scheme)


def finished(database: Database) -> list[Import]:
    with database.reading() as connection:
        query = select(imports).where(imports.c.state == "done").order_by(imports.c.id)
        return [Import(*row) for row in connection.execute(query)]


@contextmanager
def _alone(database: Database, scheme: Scheme) -> Iterator[None]:
    with database.import_lock() as alone:
        if not alone:
            raise UserError("Another import is running in this project. Try again when it ends.")
        _finish_open_work(database, scheme)
        yield


def _show(intake: Intake) -> None:
    with intake.database.writing() as connection:
        if not _advance(connection, intake.id, "pending", "done", rows=intake.rows):
            raise UserError("The link to the server broke, so nothing was imported. Try again.")
        _count(connection, sentences=intake.sentences, rows=intake.rows)


def _open_imports(connection: Connection) -> list[Import]:
    query = select(imports).where(imports.c.state.in_(OPEN_STATES))
    return [Import(*row) for row in connection.execute(query)]


def _finish_open_work(database: Database, scheme: Scheme) -> None:
    with database.reading() as connection:
        abandoned = _open_imports(connection)
    for found in abandoned:
        _sweep(database, found, scheme)
    unnamed = func.coalesce(sentences.c.unnamed_split, sentences.c.split)
    moving = sentences.c.id == bindparam("key"), sentences.c.split != bindparam("to")
    move = sentences.update().where(*moving).values(split=bindparam("to"), unnamed_split=unnamed)
    while True:
        with database.reading() as connection:
            page = {row[0]: row[1] for row in connection.execute(select(unsettled).limit(PAGE))}
        if not page:
            return
        with database.writing() as connection:
            refresh(connection, list(page), scheme)
            connection.execute(move, [{"key": id_, "to": split} for id_, split in page.items()])
            connection.execute(unsettled.delete().where(unsettled.c.sentence_id.in_(page)))
        _let_others_write()


def _sweep(database: Database, doomed: Import, scheme: Scheme) -> None:
    was_shown = doomed.state == "undoing"
    with database.writing() as connection:
        _advance(connection, doomed.id, "pending", "failed")  # lest its importer still finish it
        connection.execute(unsettled.delete())
        connection.execute(documents.delete().where(documents.c.import_id == doomed.id))
        count = connection.execute(select(func.count()).select_from(sentences)).scalar_one()
    for low, high in spans(count):
        with database.writing() as connection:
            if was_shown:
                gone, gone_rows = remove_import(connection, doomed.id, low, high, scheme)
                _count(connection, sentences=-gone, rows=-gone_rows)
            else:
                discard_import(connection, doomed.id, low, high)
        _let_others_write()
    with database.writing() as connection:
        _advance(connection, doomed.id, "undoing" if was_shown else "failed", "undone")


def _let_others_write() -> None:
    time.sleep(0.03)  # SQLite's waiting writers poll, and would starve behind an unbroken run


def _advance(connection: Connection, import_id: int, old: str, new: str, **values: int) -> bool:
    update = imports.update().where(imports.c.id == import_id, imports.c.state == old)
    return bool(connection.execute(update.values(state=new, **values)).rowcount)


def _count(connection: Connection, **steps: int) -> None:
    """Totals are kept rather than counted, so that a large project opens at once."""
    totals = shared_settings.get(connection, "totals") or {}
    shared_settings.put(
        connection, totals={key: totals.get(key, 0) + step for key, step in steps.items()}
    )
