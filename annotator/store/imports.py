"""Adding many sentences at once, all or nothing, without holding up labelling.

An import is written in short transactions while it is `pending` and hidden. One last commit shows
it. Whatever a crash leaves on either side of that commit, `recover` removes or completes.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from annotator.store import settings
from annotator.store.annotations import read_histories, refresh
from annotator.store.database import Database, DiskFull, insert_many
from annotator.store.records import Annotation, Import, Row, Sentence
from annotator.store.sentences import PAGE, pages, spans
from annotator.store.status import following, in_order, standing, track, with_status
from annotator.store.tables import annotations, imports, rows, sentences, unsettled
from model_core.agreement import PHRASEBANK
from model_core.errors import UserError
from model_core.texts import Split

REVISED = "revised export"  # the reason of an unsigned label in one of FinLabel's own exports


class Arrival(NamedTuple):
    """Everything that one import holds about one sentence."""

    sentence: Sentence
    rows: list[Row]
    annotations: list[Annotation]  # in the order given
    named_split: Split | None = None


@dataclass
class Added:
    sentences: int = 0
    rows: int = 0
    labels: int = 0
    known_sentences: int = 0
    known_labels: int = 0
    replaced_labels: int = 0  # an annotator's earlier label, by a different one
    outdated_labels: int = 0  # left out, since they were corrected here after the file was made

    def __str__(self) -> str:
        def both(sentences: int, labels: int) -> str:
            counts = {"sentence": sentences, "label": labels}
            parts = [f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n]
            return " and ".join(parts) or "nothing"

        known = f" Already present: {both(self.known_sentences, self.known_labels)}."
        return f"Added {both(self.sentences, self.labels)}.{known * bool(self.known_sentences)}"


@dataclass
class Intake:
    """A running import."""

    database: Database
    id: int
    continuous: bool
    added: Added
    has_news: bool = False

    def add(
        self,
        arrivals: list[Arrival],
        resplit: Callable[[Sentence, Split], Split],
        *,
        verbatim: bool = False,
    ) -> None:
        """Write arrivals, sorted by id. `resplit` is asked before a stored split is changed.

        `verbatim` annotations come from another copy of the project and keep their place in its
        history. Others are appended to ours, unless they repeat what their annotator said last.
        """
        ids = [arrival.sentence.id for arrival in arrivals]
        with self.database.reading() as connection:
            known = _stored(connection, ids)
            histories = read_histories(connection, list(known))
            places = _places(connection, list(known))
        new_sentences, new_rows, new_annotations, changed = [], [], [], []
        for sentence, its_rows, entries, named in arrivals:
            stored = known.get(sentence.id)
            if entries:
                history = histories.get(sentence.id, [])
                given = sum(entry.kind == "label" for entry in entries)
                entries = (
                    _unmet(entries, history) if verbatim else self._news(entries, history, stored)
                )
                self._count_labels(given, entries)
                new_annotations += entries
            if stored is None:
                new_rows += its_rows
                new_sentences.append(
                    with_status(sentence, entries, self.continuous) if entries else sentence
                )
                continue
            new_rows += () if verbatim else _unseen(its_rows, places[sentence.id])
            split = resplit(stored, named) if named and named != stored.split else stored.split
            if entries or split != stored.split:
                changed.append((sentence.id, split))
        with self.database.writing() as connection:
            insert_many(connection, sentences, new_sentences)
            insert_many(connection, rows, new_rows)
            insert_many(connection, annotations, new_annotations)
            insert_many(connection, unsettled, changed)
        self.has_news |= bool(new_rows or changed)
        self.added.sentences += len(new_sentences)
        self.added.rows += len(new_rows)
        self.added.known_sentences += len(known)

    def _news(
        self, entries: list[Annotation], history: list[Annotation], stored: Sentence | None
    ) -> list[Annotation]:
        last = {track(entry.kind, entry.annotator): entry for entry in entries}
        current = standing(history) if history else {}
        fresh: list[Annotation] = []
        for entry in entries:
            key = track(entry.kind, entry.annotator)
            rival = current.get(key)
            if entry.reason == REVISED and stored and stored.value is not None:
                # Our own export is no second opinion: it repeats the label, or corrects it.
                if entry.value == stored.value:
                    continue
                rival, entry = in_order(history)[-1], entry._replace(kind="decision")
            elif rival and not _differs(last[key], rival):
                continue
            if (
                rival
                and rival.import_id is None
                and any(_said(e) == _said(last[key]) for e in history)
            ):
                self.added.outdated_labels += last[key].kind == "label"
                continue
            self.added.replaced_labels += bool(
                rival and last[key].kind == "label" and rival.value != entry.value
            )
            fresh.append(following(entry, history + fresh))
        return fresh

    def _count_labels(self, given: int, kept: list[Annotation]) -> None:
        new = sum(entry.kind == "label" or entry.reason == REVISED for entry in kept)
        self.added.labels += new
        self.added.known_labels += given - new


@contextmanager
def importing(
    database: Database, name: str, fingerprint: str, *, continuous: bool
) -> Iterator[Intake]:
    with _alone(database, continuous):
        with database.writing() as connection:
            values = {"name": name, "fingerprint": fingerprint, "created_at": time.time()}
            added = connection.execute(
                imports.insert().values(state="pending", **values).returning(imports.c.id)
            )
            intake = Intake(database, added.scalar_one(), continuous, Added())
        try:
            yield intake
            with database.writing() as connection:
                _count(connection, sentences=intake.added.sentences, rows=intake.added.rows)
                state = "done" if intake.has_news else "undone"
                _set(connection, intake.id, state=state, rows=intake.added.rows)
        except BaseException:
            with suppress(UserError):  # on a full disk or a lost server, the next opening clears up
                _finish_open_work(database, continuous)
            raise
        _finish_open_work(database, continuous)


def undo(database: Database, import_id: int, *, continuous: bool) -> None:
    """Remove an import's rows and labels. A sentence that was annotated since stays."""
    with _alone(database, continuous):
        if all(found.id != import_id for found in finished(database)):
            raise UserError(f"There is no import number {import_id} to undo.")
        with database.writing() as connection:
            _set(connection, import_id, state="undoing")
        _finish_open_work(database, continuous)


def recover(database: Database, *, continuous: bool) -> None:
    """Clear up after a crash, unless the open work belongs to an importer that is still running."""
    with database.reading() as connection:
        if not _open_imports(connection) and not connection.scalar(select(exists(unsettled))):
            return
    # What is left over stays hidden, so a full disk need not keep the project from opening.
    with suppress(DiskFull), database.import_lock() as alone:
        if alone:
            _finish_open_work(database, continuous)


def finished(database: Database) -> list[Import]:
    with database.reading() as connection:
        query = select(imports).where(imports.c.state == "done").order_by(imports.c.id)
        return [Import(*row) for row in connection.execute(query)]


@contextmanager
def _alone(database: Database, continuous: bool) -> Iterator[None]:
    with database.import_lock() as alone:
        if not alone:
            raise UserError("Another import is running in this project. Try again when it ends.")
        _finish_open_work(database, continuous)
        yield


def _open_imports(connection: Connection) -> list[Import]:
    query = select(imports).where(imports.c.state.in_(["pending", "undoing"]))
    return [Import(*row) for row in connection.execute(query)]


def _finish_open_work(database: Database, continuous: bool) -> None:
    with database.reading() as connection:
        abandoned = _open_imports(connection)
    for found in abandoned:
        _sweep(database, found, continuous)
    move = sentences.update().where(sentences.c.id == bindparam("sentence_id"))
    while True:
        with database.reading() as connection:
            page = connection.execute(select(unsettled).limit(PAGE)).all()
        if not page:
            return
        ids = [row.sentence_id for row in page]
        with database.writing() as connection:
            connection.execute(move, [row._asdict() for row in page])
            refresh(connection, ids, continuous)
            connection.execute(unsettled.delete().where(unsettled.c.sentence_id.in_(ids)))
        _let_others_write()


def _sweep(database: Database, doomed: Import, continuous: bool) -> None:
    other = rows.alias()
    annotated = exists().where(annotations.c.sentence_id == rows.c.sentence_id)
    elsewhere = exists().where(
        other.c.sentence_id == rows.c.sentence_id, other.c.import_id != doomed.id
    )
    homeless = ~exists().where(rows.c.sentence_id == sentences.c.id)
    with database.reading() as connection:
        count = connection.execute(select(func.count()).select_from(sentences)).scalar_one()
    for low, high in spans(count):
        theirs = annotations.c.sentence_id.between(low, high), annotations.c.import_id == doomed.id
        its_rows = rows.c.sentence_id.between(low, high), rows.c.import_id == doomed.id
        unannotated: ColumnElement[bool] = ~exists().where(
            annotations.c.sentence_id == sentences.c.id
        )
        with database.writing() as connection:
            touched = set(connection.scalars(select(annotations.c.sentence_id).where(*theirs)))
            connection.execute(annotations.delete().where(*theirs))
            gone_rows = connection.execute(rows.delete().where(*its_rows, ~annotated | elsewhere))
            gone = connection.execute(
                sentences.delete().where(sentences.c.id.between(low, high), homeless, unannotated)
            )
            if doomed.state == "undoing":
                refresh(connection, sorted(touched), continuous)
                _count(connection, sentences=-gone.rowcount, rows=-gone_rows.rowcount)
        _let_others_write()
    with database.writing() as connection:
        connection.execute(unsettled.delete())
        _set(connection, doomed.id, state="undone")


def _let_others_write() -> None:
    time.sleep(0.03)  # SQLite's waiting writers poll, and would starve behind an unbroken run


def _set(connection: Connection, import_id: int, **values: object) -> None:
    connection.execute(imports.update().where(imports.c.id == import_id).values(values))


def _count(connection: Connection, **steps: int) -> None:
    """Totals are kept rather than counted, so that a large project opens at once."""
    totals = settings.get(connection, "totals") or {}
    settings.put(connection, totals={key: totals.get(key, 0) + step for key, step in steps.items()})


def _stored(connection: Connection, ids: list[int]) -> dict[int, Sentence]:
    nearby = set(
        connection.scalars(select(sentences.c.id).where(sentences.c.id.between(ids[0], ids[-1])))
    )
    return {
        row[0]: Sentence(*row)
        for page in pages(sorted(nearby.intersection(ids)))
        for row in connection.execute(select(sentences).where(sentences.c.id.in_(page)))
    }


def _places(connection: Connection, ids: list[int]) -> dict[int, list[Row]]:
    found: dict[int, list[Row]] = {id_: [] for id_ in ids}
    for page in pages(ids):
        for row in connection.execute(select(rows).where(rows.c.sentence_id.in_(page))):
            found[row[0]].append(Row(*row))
    return found


def _unseen(arriving: Iterable[Row], stored: Collection[Row]) -> Iterator[Row]:
    """Rows are the same if they say the same, wherever in their file they have moved to."""
    unmatched = Counter(map(_place, stored))
    for row in arriving:
        unmatched[_place(row)] -= 1
        if unmatched[_place(row)] < 0:
            yield row


def _place(row: Row) -> tuple[object, ...]:
    return row.document, row.page, row.speaker, row.date, row.ticker, row.extra


def _unmet(entries: list[Annotation], history: list[Annotation]) -> list[Annotation]:
    seen = {entry.id for entry in history}
    return [entry for entry in entries if entry.id not in seen]


def _said(entry: Annotation) -> tuple[object, ...]:
    return "label" if entry.kind == "decision" else entry.kind, entry.value, entry.note


def _differs(new: Annotation, old: Annotation) -> bool:
    if (new.kind, new.value, new.note) != (old.kind, old.value, old.note):
        return True
    if new.annotator == PHRASEBANK:
        return (new.agreement or 0) > (old.agreement or 0)
    return new.agreement != old.agreement
