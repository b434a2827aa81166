"""Reading sentences, and the rows in which they occur."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Select,
    Table,
    bindparam,
    case,
    exists,
    func,
    or_,
    select,
    true,
)

from annotator.store import shared_settings
from annotator.store.database import Database
from annotator.store.readers import Viewer
from annotator.store.records import Row, Sentence, Tally
from annotator.store.tables import annotations, documents, imports, rows, sentences
from model_core.texts import Split

PAGE = 2000  # ids in one query: short enough that no writer notices
_STRETCH = 10_000

State = Literal[
    "annotated",
    "labeled",
    "unlabeled",
    "skipped",
    "flagged",
    "noted",
    "tied",
    "disputed",
    "boilerplate",
]
SortOrder = Literal[
    "position", "text", "value", "agreement", "votes", "split", "note", "changed_at"
]

OPEN_STATES = "pending", "failed", "undoing"  # of an import
_HIDDEN_IMPORTS = select(imports.c.id).where(imports.c.state.in_(OPEN_STATES))
ANNOTATED = sentences.c.changed_at.is_not(None)  # lets a query use the partial index
_STATES: dict[State, ColumnElement[bool]] = {
    "annotated": ANNOTATED,
    "labeled": ANNOTATED & sentences.c.value.is_not(None),
    "unlabeled": sentences.c.value.is_(None),
    "skipped": ANNOTATED & (sentences.c.skips > 0) & sentences.c.value.is_(None),
    "flagged": ANNOTATED & sentences.c.flagged,
    "noted": ANNOTATED & (sentences.c.note != ""),
    "tied": ANNOTATED & (sentences.c.votes > 1) & sentences.c.value.is_(None),
    "disputed": ANNOTATED
    & (sentences.c.votes > 1)
    & (func.coalesce(sentences.c.agreement, 0) < 100),
}
_UNINDEXED_STATES = None, "unlabeled", "boilerplate"
_TELLING_STATES = "labeled", "tied", "disputed"


def visible(table: Table) -> ColumnElement[bool]:
    """Nothing of an import shows before its last commit, or once it is being undone."""
    return or_(table.c.import_id.is_(None), table.c.import_id.not_in(_HIDDEN_IMPORTS))


_LAST_READ = func.coalesce(
    select(func.max(documents.c.import_id))
    .where(documents.c.name == rows.c.document, visible(documents))
    .correlate(rows)
    .scalar_subquery(),
    0,
)
# Of a document that was imported twice, only the later reading's rows are.
IS_CURRENT = visible(rows) & (
    (rows.c.import_id == _LAST_READ) | (~rows.c.is_repeat & (rows.c.import_id > _LAST_READ))
)
_ITS_ROWS = exists().where(rows.c.sentence_id == sentences.c.id, IS_CURRENT).correlate(sentences)
# Neither boilerplate in any of its places, nor only the fragment of an outdated reading.
IS_WORTH_A_LABEL = func.coalesce(
    ~sentences.c.boilerplate, _ITS_ROWS & ~_ITS_ROWS.where(rows.c.boilerplate)
)
_STATES["boilerplate"] = ~IS_WORTH_A_LABEL

# A sentence's first row is the one that says the most.
_ROW_ORDER = (
    ~IS_CURRENT,
    ~rows.c.boilerplate,
    rows.c.turn.is_(None),
    func.coalesce(rows.c.before_id, rows.c.after_id).is_(None),
    rows.c.import_id,
    rows.c.position,
)
_OF_IDS = rows.c.sentence_id.in_(bindparam("ids"))
_RANKED_ROWS = (
    select(
        *rows.c,
        func.row_number().over(partition_by=rows.c.sentence_id, order_by=_ROW_ORDER).label("rank"),
    )
    .where(_OF_IDS, visible(rows), IS_CURRENT | ~rows.c.is_repeat)
    .subquery()
)
_FIRST_ROWS = select(*_RANKED_ROWS.c[Row._fields]).where(_RANKED_ROWS.c.rank == 1)


@dataclass(frozen=True)
class Filter:
    search: str = ""
    state: State | None = None
    between: tuple[float, float] | None = None  # label values, inclusive
    split: Split | None = None
    min_agreement: int | None = None
    annotator: str | None = None
    or_unlabeled: bool = False  # lets those through `min_agreement`
    reader: Viewer | None = None  # for whom the votes that they must not see yet do not exist


def find(
    database: Database, where: Filter, order: SortOrder = "position", *, descending: bool = False
) -> Sequence[int]:
    """The ids of the matching sentences: eight bytes each, so a million are cheap to hold."""
    keys: list[Any] = [sentences.c.import_id, sentences.c.position]
    if order != "position":
        keys.insert(0, _sort_key(order, where.reader))
    matching = _matching(
        database, where, select(sentences.c.id, *(k.label(f"key{n}") for n, k in enumerate(keys)))
    )
    stretches = _stretches(database, where)
    with database.reading() as connection, ExitStack() as stack:
        found: Any = matching.subquery()
        if len(stretches) > 1:  # copied aside a stretch at a time, and sorted there
            found = Table("found", MetaData(), *(Column(c.name) for c in found.c), schema="temp")
            connection.exec_driver_sql(f"CREATE TEMP TABLE found ({', '.join(found.c.keys())})")
            stack.callback(found.drop, connection)
            for stretch in stretches:
                connection.execute(found.insert().from_select(found.c, matching.where(stretch)))
        ids, *columns = found.c
        turned = (1 if order != "position" else len(columns)) * descending
        ordering = [
            (c.desc() if n < turned else c.asc()).nulls_last() for n, c in enumerate(columns)
        ]
        listed = connection.scalars(select(ids).order_by(*ordering))
        return array("q", listed.yield_per(PAGE))


def sample(database: Database, where: Filter, limit: int | None = None) -> Sequence[int]:
    """Matching ids in their own order, which is a random one and needs no sorting."""
    query = _matching(database, where, select(sentences.c.id)).order_by(sentences.c.id)
    ids = array("q")
    for stretch in _stretches(database, where):
        with database.reading() as connection:
            ids.extend(connection.scalars(query.where(stretch).limit(limit and limit - len(ids))))
        if len(ids) == limit:
            break
    return ids


def each(database: Database, ids: Sequence[int]) -> Iterator[Sentence]:
    """The sentences with these ids, in this order, less any that no longer exist."""
    for page in pages(ids):
        query = select(sentences).where(sentences.c.id.in_(page), visible(sentences))
        with database.reading() as connection:
            found = {row[0]: Sentence(*row) for row in connection.execute(query)}
        yield from (found[id_] for id_ in page if id_ in found)


def get(database: Database, id_: int) -> Sentence | None:
    return next(each(database, [id_]), None)


def locked(connection: Connection, ids: Sequence[int]) -> dict[int, Sentence]:
    """Sentences that no other writer can change until this transaction ends."""
    query = select(sentences).order_by(sentences.c.id).with_for_update(key_share=True)
    return {
        row[0]: Sentence(*row)
        for page in pages(sorted(set(ids)))
        for row in connection.execute(query.where(sentences.c.id.in_(page)))
    }


def texts(database: Database) -> Iterator[Sequence[tuple[int, str, Split, bool]]]:
    """The id, text and split of every sentence, and whether it has a label, in id order."""
    columns, after = sentences.c, -1
    query = select(columns.id, columns.text, columns.split, columns.value.is_not(None))
    query = query.where(visible(sentences)).order_by(columns.id).limit(PAGE)
    while True:
        with database.reading() as connection:
            page: Sequence[Any] = connection.execute(query.where(columns.id > after)).all()
        if not page:
            return
        yield page
        after = page[-1][0]


def labeled(database: Database, split: Split, limit: int) -> list[Sentence]:
    """In id order. Past the limit it is a random sample, in which people's labels come first."""
    query = _matching(database, Filter(state="labeled", split=split), select(sentences))
    query = query.order_by(sentences.c.people == 0, sentences.c.id).limit(limit)
    with database.reading() as connection:
        return sorted(Sentence._make(row) for row in connection.execute(query))


def count_changed(database: Database, split: Split, since: float) -> int:
    labels = Filter(state="labeled", split=split)
    query = _matching(database, labels, select(func.count())).where(sentences.c.changed_at > since)
    with database.reading() as connection:
        return int(connection.execute(query).scalar_one())


def rows_of(database: Database, ids: Sequence[int]) -> dict[int, list[Row]]:
    """Where each sentence occurs, its first row first. Not in outdated readings of documents."""
    found: dict[int, list[Row]] = {}
    query = select(rows).where(_OF_IDS, IS_CURRENT).order_by(*_ROW_ORDER[1:])
    for page in pages(ids):
        with database.reading() as connection:
            for row in connection.execute(query, {"ids": page}):
                found.setdefault(row[0], []).append(Row(*row))
    return found


def first_rows(database: Database, ids: Sequence[int]) -> dict[int, Row]:
    """For a page of sentences at most. Each has one, if only an outdated one."""
    with database.reading() as connection:
        return {row[0]: Row(*row) for row in connection.execute(_FIRST_ROWS, {"ids": list(ids)})}


def tally(database: Database) -> Tally:
    result = Tally(**shared_settings.read(database).get("totals", {}))
    groups = sentences.c.split, sentences.c.value, sentences.c.votes
    query = select(*groups, func.count()).where(ANNOTATED, visible(sentences)).group_by(*groups)
    with database.reading() as connection:
        for split, value, votes, count in connection.execute(query):
            if value is not None:
                result.labels[split, value] += count
            elif votes > 1:
                result.ties += count
    return result


def pages(ids: Sequence[int]) -> Iterator[list[int]]:
    return (list(ids[start : start + PAGE]) for start in range(0, len(ids), PAGE))


def spans(count: int) -> list[tuple[int, int]]:
    """Ranges that cover every id, each with a short transaction's worth of `count` sentences."""
    parts = count // _STRETCH + 1
    return [(2**63 * part // parts, 2**63 * (part + 1) // parts - 1) for part in range(parts)]


def _stretches(database: Database, where: Filter) -> list[ColumnElement[bool]]:
    """In SQLite, a label cannot be saved while any read is under way, so a long one is cut up."""
    if database.path is None or where.state not in _UNINDEXED_STATES:
        return [true()]
    size = shared_settings.read(database).get("totals", {}).get("sentences", 0)
    return [sentences.c.id.between(*span) for span in spans(size)]


def _matching(database: Database, where: Filter, query: Select[Any]) -> Select[Any]:
    query = query.where(visible(sentences))
    for word in where.search.split():
        columns = sentences.c.text, sentences.c.target, sentences.c.note
        query = query.where(or_(*(_contains(database, column, word) for column in columns)))
    if where.state == "unlabeled" and where.reader:
        query = query.where(_STATES[where.state] | where.reader.awaited)
    elif where.state:
        query = query.where(_STATES[where.state])
    tells_votes = where.between or where.min_agreement or where.state in _TELLING_STATES
    if where.reader and tells_votes:
        query = query.where(~where.reader.awaited)
    if where.between:
        query = query.where(ANNOTATED, sentences.c.value.between(*where.between))
    if where.split:
        query = query.where(sentences.c.split == where.split)
    if where.min_agreement:
        firm = sentences.c.agreement >= where.min_agreement
        query = query.where(firm | sentences.c.value.is_(None) if where.or_unlabeled else firm)
    if where.annotator:
        theirs = annotations.c.annotator == where.annotator
        query = query.where(
            ANNOTATED, exists().where(annotations.c.sentence_id == sentences.c.id, theirs)
        )
    return query


def _sort_key(order: SortOrder, reader: Viewer | None) -> ColumnElement[Any]:
    if order == "text":
        return func.lower(sentences.c.text)
    if reader and order in ("value", "agreement", "votes"):
        return case((~reader.awaited, sentences.c[order]))
    return sentences.c[order]


def _contains(database: Database, column: ColumnElement[str], word: str) -> ColumnElement[bool]:
    if database.path is None:
        return column.icontains(word, autoescape=True)
    if word.isascii() or word.lower() == word.upper():  # SQLite's LIKE folds the case of ASCII only
        return column.contains(word, autoescape=True)
    return func.casefold(column).contains(word.casefold(), autoescape=True)
