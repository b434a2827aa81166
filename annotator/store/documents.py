"""The documents that a project has, each as its latest import read it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from annotator.store import shared_settings
from annotator.store.database import Database
from annotator.store.records import Row, StoredDocument
from annotator.store.sentences import IS_CURRENT, spans, visible
from annotator.store.tables import documents, rows, sentences


def facts(database: Database) -> dict[str, dict[str, str]]:
    """Of each, by its name."""
    query = select(documents.c.name, documents.c.facts).where(visible(documents))
    with database.reading() as connection:
        return {row[0]: row[1] for row in connection.execute(query.order_by(documents.c.import_id))}


def get(database: Database, name: str) -> StoredDocument | None:
    query = select(documents).where(documents.c.name == name, visible(documents))
    with database.reading() as connection:
        found = connection.execute(query.order_by(documents.c.import_id.desc()).limit(1)).first()
    return StoredDocument(*found) if found else None


def sizes(database: Database) -> dict[str, int]:
    """How many sentences each name has, whether or not it has an entry. It reads every row."""
    query = select(rows.c.document, func.count(rows.c.sentence_id.distinct())).where(IS_CURRENT)
    query, found = query.group_by(rows.c.document), Counter[str]()
    for span in spans(shared_settings.read(database).get("totals", {}).get("sentences", 0)):
        with database.reading() as connection:
            for name, count in connection.execute(query.where(rows.c.sentence_id.between(*span))):
                found[name] += count
    return found


def contents(database: Database, name: str) -> list[tuple[Row, str, bool | None]]:
    """In reading order: each row, its text, and a person's mark of it as boilerplate."""
    query = select(rows, sentences.c.text, sentences.c.boilerplate).join_from(rows, sentences)
    query = query.where(_of(name), IS_CURRENT).order_by(
        rows.c.turn, rows.c.import_id, rows.c.position
    )
    with database.reading() as connection:
        return [(Row(*row[:-2]), row[-2], row[-1]) for row in connection.execute(query)]


def update(
    database: Database, entry: StoredDocument, speakers: Mapping[str, tuple[str, str | None]]
) -> None:
    """Store the entry, and give its rows its date and ticker, and these new names and roles."""
    values: dict[str, Any] = {key: entry.facts.get(key) or None for key in ("date", "ticker")}
    for index, column in enumerate((rows.c.speaker, rows.c.role) if speakers else ()):
        new = {old: speaker[index] for old, speaker in speakers.items()}
        values[column.name] = case(new, value=rows.c.speaker, else_=column)
    if speakers:  # all that an operator says is boilerplate
        was_marked = rows.c.boilerplate & rows.c.role.is_distinct_from("operator")
        values["boilerplate"] = was_marked | values["role"].is_not_distinct_from("operator")
    its_own = documents.c.name == entry.name, documents.c.import_id == entry.import_id
    with database.writing() as connection:
        connection.execute(documents.update().where(*its_own).values(entry._asdict()))
        latest = rows.c.import_id >= entry.import_id
        connection.execute(rows.update().where(_of(entry.name), latest).values(values))


def _of(name: str) -> ColumnElement[bool]:
    return (rows.c.document == name) & rows.c.turn.is_not(None)  # which has an index
