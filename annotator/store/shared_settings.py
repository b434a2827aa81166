"""What everyone on a project shares: its name, scheme, team rules and guidelines."""

import time
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, exists, select

from annotator.store import tables
from annotator.store.database import Database, insert_many, upsert
from annotator.store.records import Guideline


def read(database: Database) -> dict[str, Any]:
    with database.reading() as connection:
        return {row.key: row.value for row in connection.execute(select(tables.settings))}


def write(database: Database, **values: Any) -> None:
    with database.writing() as connection:
        put(connection, **values)


def get(connection: Connection, key: str) -> Any:
    return connection.scalar(select(tables.settings.c.value).where(tables.settings.c.key == key))


def put(connection: Connection, **values: Any) -> None:
    insert = upsert(connection, tables.settings)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["key"], set_={"value": insert.excluded.value}),
        [{"key": key, "value": value} for key, value in values.items()],
    )


def guidelines(database: Database) -> list[Guideline]:
    """Every version, oldest first, but for those that only undone imports supplied."""
    columns, supplied, imports = tables.guidelines.c, tables.guideline_supplies.c, tables.imports.c
    is_supplied = exists().where(
        supplied.guideline_id == columns.id,
        supplied.import_id == imports.id,
        imports.state == "done",
    )
    query = select(*columns[Guideline._fields]).where(~columns.is_imported | is_supplied)
    with database.reading() as connection:
        found = connection.execute(query.order_by(columns.created_at, columns.id))
        return [Guideline(*row) for row in found]


def successor(parent: Guideline | None, text: str, author: str) -> Guideline:
    """Named by its text and its parent, so that projects begun apart share their first one."""
    parent_id, since = (parent.id, parent.created_at) if parent else ("", 0)
    name = blake2b((parent_id + text).encode(), digest_size=4).hexdigest()
    return Guideline(name, text, author, max(time.time(), since + 0.001))


def revise_guidelines(database: Database, text: str, author: str) -> None:
    versions = guidelines(database)
    if versions and versions[-1].text == text:
        return
    values = successor(versions[-1] if versions else None, text, author)._asdict()
    with database.writing() as connection:
        insert = upsert(connection, tables.guidelines).values(values)
        as_own = values | {"is_imported": False}
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=as_own))


def replace_guidelines(database: Database, versions: Sequence[Guideline]) -> None:
    """For a project that has just been made as a copy of another."""
    with database.writing() as connection:
        connection.execute(tables.guidelines.delete())
        insert_many(connection, tables.guidelines, versions)


def import_guidelines(
    database: Database, versions: Sequence[Guideline], import_id: int | None
) -> None:
    """With no import to supply them they are only kept on record, since labels refer to them."""
    with database.writing() as connection:
        connection.execute(
            upsert(connection, tables.guidelines).on_conflict_do_nothing(),
            [version._asdict() | {"is_imported": True} for version in versions],
        )
        supplied = [(id_, import_id) for id_ in {each.id for each in versions} if import_id]
        insert_many(connection, tables.guideline_supplies, supplied)
