"""Taking back what one import alone did. What another import also gave passes to that one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, exists, func, select, union

from annotator.store.annotations import refresh
from annotator.store.records import Row, Supply, places
from annotator.store.sentences import locked, pages
from annotator.store.tables import annotations, imports, rows, sentences, supplies
from model_core.schemes import Scheme

_STANDING_IMPORTS = select(imports.c.id).where(imports.c.state == "done")


def discard_import(connection: Connection, import_id: int, low: int, high: int) -> None:
    """One that never showed, and that nothing can have been built on. Within a range of ids."""
    for table in (supplies, annotations, rows, sentences):
        id_ = table.primary_key.columns.values()[0]
        connection.execute(
            table.delete().where(id_.between(low, high), table.c.import_id == import_id)
        )


def remove_import(
    connection: Connection, import_id: int, low: int, high: int, scheme: Scheme
) -> tuple[int, int]:
    """Within a range of sentence ids. Returns how many sentences and rows are gone."""

    def its(table: Table) -> ColumnElement[bool]:
        return table.c.sentence_id.between(low, high) & (table.c.import_id == import_id)

    def count_rows() -> int:
        shown = rows.c.sentence_id.between(low, high), ~rows.c.is_repeat
        return connection.execute(select(func.count()).where(*shown)).scalar_one()

    touched = union(*(select(t.c.sentence_id).where(its(t)) for t in (rows, annotations, supplies)))
    in_touched = select(sentences.c.id).where(sentences.c.id.in_(touched)).order_by(sentences.c.id)
    ids = connection.scalars(in_touched.with_for_update(key_share=True)).all()
    rows_before, gone = count_rows(), 0
    connection.execute(supplies.delete().where(its(supplies)))
    _pass_annotations_on(connection, its(annotations))
    connection.execute(annotations.delete().where(its(annotations)))
    for page in pages(ids):
        kept = _drop_unwanted(connection, page)
        gone += len(page) - len(kept)
        _pass_rows_on(connection, kept)
        refresh(connection, kept, scheme)
    return gone, rows_before - count_rows()


def _pass_annotations_on(connection: Connection, doomed: ColumnElement[bool]) -> None:
    of_annotation = (
        supplies.c.sentence_id == annotations.c.sentence_id,
        supplies.c.annotation_id == annotations.c.id,
    )
    query = select(supplies).where(doomed, *of_annotation).order_by(supplies.c.import_id.desc())
    heirs = {(row[0], row[1]): Supply(*row) for row in connection.execute(query)}.values()
    _update(
        connection,
        annotations,
        [
            ((s.sentence_id, s.annotation_id), {"import_id": s.import_id, "source": s.source})
            for s in heirs
        ],
    )
    _delete(connection, supplies, [heir[:3] for heir in heirs])


def _drop_unwanted(connection: Connection, ids: list[int]) -> list[int]:
    """Delete those that nobody has annotated and no standing import gives. Returns the others."""
    is_annotated = exists().where(annotations.c.sentence_id == sentences.c.id)
    is_given = exists().where(
        rows.c.sentence_id == sentences.c.id, rows.c.import_id.in_(_STANDING_IMPORTS)
    )
    query = select(sentences.c.id).where(sentences.c.id.in_(ids), is_annotated | is_given)
    kept = list(connection.scalars(query))
    unwanted = sorted(set(ids).difference(kept))
    connection.execute(rows.delete().where(rows.c.sentence_id.in_(unwanted)))
    connection.execute(sentences.delete().where(sentences.c.id.in_(unwanted)))
    return kept


def _pass_rows_on(connection: Connection, ids: list[int]) -> None:
    """Give each sentence the rows, the position and the split that the standing imports give it.
    One that only its annotations keep holds on to its old rows, for their context."""
    standing = set(connection.scalars(_STANDING_IMPORTS))
    found: dict[int, list[Row]] = defaultdict(list)
    query = select(rows).where(rows.c.sentence_id.in_(ids)).order_by(*rows.primary_key)
    for stored in connection.execute(query):
        found[stored[0]].append(Row(*stored))
    dropped, shown, placed = list[Row](), list[Row](), []
    for sentence in locked(connection, ids).values():
        live = [row for row in found[sentence.id] if row.import_id in standing]
        dead = [row for row in found[sentence.id] if row.import_id not in standing]
        heirs = _heirs(live, dead)
        shown += heirs
        dropped += dead if live else [row for row in dead if row.is_repeat]
        first = min([*heirs, *(row for row in live if not row.is_repeat)], default=sentence)
        named = [row.named_split for row in live if row.named_split]
        split = named[-1] if named else sentence.unnamed_split or sentence.split
        values = {"import_id": first.import_id, "position": first.position, "split": split}
        if any(getattr(sentence, name) != value for name, value in values.items()):
            placed.append(((sentence.id,), values))
    _delete(connection, rows, [row[:3] for row in dropped])
    _update(connection, rows, [(row[:3], {"is_repeat": False}) for row in shown])
    _update(connection, sentences, placed)
    for import_id, count in Counter(row.import_id for row in shown).items():
        counting = imports.update().values(rows=imports.c.rows + count)
        connection.execute(counting.where(imports.c.id == import_id))


def _heirs(live: list[Row], dead: list[Row]) -> list[Row]:
    """The hidden repeats that now show. A place shows as often as any one import gives it."""
    place = places([*live, *dead])
    vacated = {place(row) for row in dead if not row.is_repeat}
    showing = Counter(place(row) for row in live if not row.is_repeat)
    given = Counter((row.import_id, place(row)) for row in live)
    heirs = []
    for row in live:
        is_missing = given[row.import_id, place(row)] > showing[place(row)]
        if row.is_repeat and place(row) in vacated and is_missing:
            heirs.append(row)
            showing[place(row)] += 1
    # A bundle's rows say less than the file's did, but they are better than none.
    return heirs if showing else [row for row in live if row.import_id == live[0].import_id]


def _update(
    connection: Connection, table: Table, changes: Sequence[tuple[tuple[Any, ...], dict[str, Any]]]
) -> None:
    """Each change is a primary key and the new values."""
    if changes:
        values = [_key(table, key) | changed for key, changed in changes]
        connection.execute(table.update().where(*_by_key(table)), values)


def _delete(connection: Connection, table: Table, keys: Sequence[tuple[Any, ...]]) -> None:
    if keys:
        connection.execute(table.delete().where(*_by_key(table)), [_key(table, k) for k in keys])


def _by_key(table: Table) -> list[ColumnElement[bool]]:
    return [column == bindparam(f"key_{column.name}") for column in table.primary_key]


def _key(table: Table, values: tuple[Any, ...]) -> dict[str, Any]:
    return {f"key_{c.name}": value for c, value in zip(table.primary_key, values, strict=True)}
