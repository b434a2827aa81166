"""The append-only record of who said what."""

import json
import time
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, bindparam, func, select

from annotator.store.database import Database, Unreachable
from annotator.store.records import Annotation, Change, Sentence
from annotator.store.sentences import pages, visible
from annotator.store.status import STATUS_FIELDS, following, in_order, with_status
from annotator.store.tables import annotations, leases, sentences
from model_core.errors import UserError

_RETRY_SECONDS = 5  # long enough for a server to restart

_SET_STATUS = sentences.update().where(sentences.c.id == bindparam("key"))


def append(database: Database, entry: Annotation, *, continuous: bool) -> Change:
    """Commit one annotation. Sending it twice stores it once, so a lost reply is safe to retry."""
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        try:
            with database.writing() as connection:
                return _append(connection, entry, continuous)
        except Unreachable:
            if database.path or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _append(connection: Connection, entry: Annotation, continuous: bool) -> Change:
    key = entry.sentence_id
    row = connection.execute(
        select(sentences).where(sentences.c.id == key, visible(sentences))
    ).first()
    if row is None:
        raise UserError("That sentence is no longer in the project: its import was undone.")
    history = read_histories(connection, [key]).get(key, [])
    if all(earlier.id != entry.id for earlier in history):
        # Undo walks back by time, so one person's times must rise even if their clock does not.
        own = annotations.c.annotator == entry.annotator, annotations.c.import_id.is_(None)
        latest = connection.scalar(select(func.max(annotations.c.created_at)).where(*own)) or 0
        entry = following(entry._replace(created_at=max(time.time(), latest + 1e-4)), history)
        connection.execute(annotations.insert(), entry._asdict())
        history.append(entry)
    change = Change(entry, Sentence(*row), with_status(Sentence(*row), history, continuous))
    _save(connection, [change.after])
    if entry.kind in ("label", "skip"):
        held = leases.c.sentence_id == key, leases.c.holder == entry.annotator
        connection.execute(leases.delete().where(*held))
    return change


def histories(database: Database, ids: Sequence[int]) -> dict[int, list[Annotation]]:
    """Each sentence's annotations, oldest first."""
    with database.reading() as connection:
        return {key: in_order(found) for key, found in read_histories(connection, ids).items()}


def read_histories(connection: Connection, ids: Sequence[int]) -> dict[int, list[Annotation]]:
    found: dict[int, list[Annotation]] = {}
    for page in pages(ids):
        query = select(annotations).where(annotations.c.sentence_id.in_(page), visible(annotations))
        for row in connection.execute(query):
            found.setdefault(row[0], []).append(Annotation(*row))
    return found


def every_history(database: Database) -> Iterator[dict[int, list[Annotation]]]:
    """As `histories`, for all annotated sentences, a page at a time."""
    with database.reading() as connection:
        ids = connection.scalars(select(annotations.c.sentence_id).distinct()).all()
    for page in pages(sorted(ids)):
        yield histories(database, page)


def refresh(connection: Connection, ids: Sequence[int], continuous: bool) -> None:
    """Rewrite the status of sentences whose annotations were added or removed in bulk."""
    for page in pages(ids):
        found = read_histories(connection, page)
        stored = connection.execute(select(sentences).where(sentences.c.id.in_(page))).all()
        _save(
            connection, [with_status(Sentence(*s), found.get(s.id, []), continuous) for s in stored]
        )


def last_to_undo(database: Database, annotator: str) -> Annotation | None:
    """The latest thing that this person did here and has not undone."""
    own = annotations.c.annotator == annotator, annotations.c.import_id.is_(None)
    query = select(annotations).where(*own).order_by(annotations.c.created_at.desc())
    undone = set()
    with database.reading() as connection, connection.execute(query) as newest_first:
        for entry in map(Annotation._make, newest_first):
            if entry.undoes:
                undone.add(entry.undoes)
            elif entry.id not in undone:
                return entry
    return None


def annotators(database: Database) -> list[str]:
    query = select(annotations.c.annotator).where(visible(annotations)).distinct()
    with database.reading() as connection:
        return sorted(connection.scalars(query), key=str.casefold)


def offered_predictions(database: Database) -> dict[int, list[float]]:
    """What the model said of each sentence before it was first labelled here."""
    columns = annotations.c
    query = select(columns.sentence_id, columns.prediction).where(
        columns.import_id.is_(None), columns.prediction.is_not(None)
    )
    with database.reading() as connection:
        newest_first = connection.execute(query.order_by(columns.created_at.desc()))
        return {key: json.loads(outputs) for key, outputs in newest_first}


def _save(connection: Connection, changed: Sequence[Sentence]) -> None:
    values = [{"key": s.id} | {name: getattr(s, name) for name in STATUS_FIELDS} for s in changed]
    if values:
        connection.execute(_SET_STATUS, values)
