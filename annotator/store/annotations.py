"""The append-only record of who said what."""

import json
import time
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, bindparam, func, select

from annotator.errors import SentenceGone, Unreachable
from annotator.store.database import Database
from annotator.store.records import Annotation, Change, Sentence
from annotator.store.sentences import locked, pages, visible
from annotator.store.status import (
    CORRECTION,
    STATUS_FIELDS,
    as_correction,
    following,
    in_order,
    with_status,
)
from annotator.store.tables import annotations, leases, sentences
from model_core.schemes import Scheme

_RETRY_SECONDS = 5  # long enough for a server to restart

_SET_STATUS = sentences.update().where(sentences.c.id == bindparam("key"))
_END_LEASE = leases.delete().where(
    leases.c.sentence_id == bindparam("key"), leases.c.holder == bindparam("who")
)


def append(database: Database, entry: Annotation, scheme: Scheme) -> Change:
    """Commit one annotation, waiting a little for a server that is away."""
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        try:
            (change,) = append_all(database, [entry], scheme)
        except Unreachable:
            if database.path or time.monotonic() > deadline:
                raise
            time.sleep(0.2)
        else:
            if change is None:
                raise SentenceGone
            return change


def append_all(
    database: Database, entries: Sequence[Annotation], scheme: Scheme
) -> list[Change | None]:
    """Commit annotations in order, with None for one whose sentence is gone. Sending one twice
    stores it once, so a lost reply is safe to retry."""
    changes: list[Change | None] = []
    fresh: list[Annotation] = []
    with database.writing() as connection:
        stored = locked(connection, [entry.sentence_id for entry in entries])
        found = read_histories(connection, list(stored))
        latest = {who: _latest_act(connection, who) for who in {e.annotator for e in entries}}
        for entry in entries:
            if (before := stored.get(entry.sentence_id)) is None:
                changes.append(None)
                continue
            history = found.setdefault(before.id, [])
            if all(earlier.id != entry.id for earlier in history):
                # Undo walks back by time, so one person's times must rise even if their clock
                # does not.
                at = latest[entry.annotator] = max(entry.created_at, latest[entry.annotator] + 1e-4)
                if entry.reason == CORRECTION:
                    entry = as_correction(entry, history)
                (entry,) = following([entry._replace(created_at=at)], history)
                history.append(entry)
                fresh.append(entry)
            stored[before.id] = with_status(before, history, scheme)
            changes.append(Change(entry, before, stored[before.id]))
        if fresh:
            connection.execute(annotations.insert(), [entry._asdict() for entry in fresh])
            _save(connection, list(stored.values()))
        if answers := [(e.sentence_id, e.annotator) for e in fresh if e.kind in ("label", "skip")]:
            connection.execute(_END_LEASE, [{"key": key, "who": who} for key, who in answers])
    return changes


def _latest_act(connection: Connection, annotator: str) -> float:
    own = annotations.c.annotator == annotator, annotations.c.import_id.is_(None)
    return connection.scalar(select(func.max(annotations.c.created_at)).where(*own)) or 0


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


def refresh(connection: Connection, ids: Sequence[int], scheme: Scheme) -> None:
    """Rewrite the status of sentences whose annotations were added or removed in bulk."""
    for page in pages(ids):
        stored = locked(connection, page).values()
        found = read_histories(connection, page)
        _save(connection, [with_status(s, found.get(s.id, []), scheme) for s in stored])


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
    """The ids of the people, and the names of the files, that have annotated."""
    query = select(annotations.c.annotator).where(visible(annotations)).distinct()
    with database.reading() as connection:
        return list(connection.scalars(query))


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


def end_leases(database: Database, answers: Sequence[tuple[int, str]]) -> None:
    """Of these sentences, each to the person who has answered it elsewhere."""
    with database.reading() as connection:
        held = connection.execute(select(leases.c.sentence_id, leases.c.holder)).all()
    if ended := set(map(tuple, held)).intersection(answers):
        with database.writing() as connection:
            connection.execute(_END_LEASE, [{"key": id_, "who": who} for id_, who in ended])
