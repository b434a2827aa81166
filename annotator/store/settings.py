"""What everyone on a project shares: its name, scheme, team rules and guidelines."""

import time
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, select

from annotator.store import tables
from annotator.store.database import Database, insert_many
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
    connection.execute(tables.settings.delete().where(tables.settings.c.key.in_(values)))
    connection.execute(
        tables.settings.insert(), [{"key": k, "value": v} for k, v in values.items()]
    )


def guidelines(database: Database) -> list[Guideline]:
    """Every version, oldest first."""
    columns = tables.guidelines.c
    with database.reading() as connection:
        found = connection.execute(
            select(tables.guidelines).order_by(columns.created_at, columns.id)
        )
        return [Guideline(*row) for row in found]


def revise_guidelines(database: Database, text: str, author: str) -> Guideline:
    versions = guidelines(database)
    if versions and versions[-1].text == text:
        return versions[-1]
    # Named by its text and its parent, so that projects begun apart share their default version.
    parent, since = (versions[-1].id, versions[-1].created_at) if versions else ("", 0)
    name = blake2b((parent + text).encode(), digest_size=4).hexdigest()
    version = Guideline(name, text, author, max(time.time(), since + 0.001))
    add_guidelines(database, [version])
    return version


def replace_guidelines(database: Database, versions: Sequence[Guideline]) -> None:
    """For a project that has just been made as a copy of another."""
    with database.writing() as connection:
        connection.execute(tables.guidelines.delete())
        insert_many(connection, tables.guidelines, versions)


def add_guidelines(database: Database, versions: Iterable[Guideline]) -> None:
    with database.writing() as connection:
        known = set(connection.scalars(select(tables.guidelines.c.id)))
        insert_many(connection, tables.guidelines, [v for v in versions if v.id not in known])
