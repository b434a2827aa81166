"""Connections and transactions, alike on a SQLite file and a PostgreSQL server."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Column, Connection, Engine, Table, create_engine, exc, func, select
from sqlalchemy.dialects import sqlite
lazy from sqlalchemy.dialects import postgresql

from annotator import files
from annotator.errors import Damaged, DiskFull, ReadOnly, Unreachable, WrongPassword
from annotator.store import tables
from model_core.errors import UserError
lazy from annotator.store import postgres  # its driver is slow to import, and seldom needed

_BUSY_SECONDS = 30
_IMPORT_LOCK = 0x46494E4C  # names PostgreSQL's advisory lock
_READ_ONLY_STATES = "25006", "42501"  # a read-only transaction; a lack of privileges
_TIMED_OUT_STATE = "25P03"


class Database:
    def __init__(self, engine: Engine, path: Path | None) -> None:
        self.engine = engine
        self.path = path  # None on a server
        self.writes = 0  # made through this object; the rest of `tick` were made elsewhere

    @classmethod
    def file(cls, path: Path, *, create: bool = False, read_only: bool = False) -> Self:
        def connect() -> sqlite3.Connection:
            if not (create or path.is_file()):  # SQLite would make an empty one in its place
                raise Damaged(f"{path} is missing. Restore a backup.")
            connection = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # The rollback journal, not WAL: people copy open projects, and use network drives.
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
            )
            connection.execute(f"PRAGMA query_only = {read_only}")
            connection.create_function("casefold", 1, str.casefold, deterministic=True)
            return connection

        return cls(create_engine(URL.create("sqlite", database=str(path)), creator=connect), path)

    @classmethod
    def server(cls, url: URL) -> Self:
        return cls(postgres.engine(url), None)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.explaining(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.reading() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.path else postgres.BEGIN)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Keep it short. A file has one writer at a time. On a server writers run side by side, so
        each first locks the sentences that it will change: see `sentences.locked`."""
        with self.reading() as connection, connection.begin():
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.execute(tables.clock.update().values(tick=tables.clock.c.tick + 1))
            else:
                connection.exec_driver_sql(postgres.BEGIN_WRITING)
                yield connection
                connection.exec_driver_sql(postgres.TICK_AND_COMMIT)
        self.writes += 1

    def tick(self) -> int:
        """The number of writes that the project has ever had."""
        with self.reading() as connection:
            return int(connection.execute(select(tables.clock.c.tick)).scalar_one())

    @contextmanager
    def import_lock(self) -> Iterator[bool]:
        """Whether this is now the only importer. The lock ends with its process."""
        if self.path is None:
            with self.reading() as connection:
                connection.detach()  # closing it must end the session, and so the lock
                connection.exec_driver_sql(postgres.KEEP_ALIVE)
                yield bool(connection.scalar(select(func.pg_try_advisory_lock(_IMPORT_LOCK))))
            return
        lock = files.lock(self.path.with_name(".import.lock"))
        try:
            lock.acquire(blocking=False)
        except TimeoutError:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the driver's errors about its surroundings into messages."""
        try:
            yield
        except (exc.DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            if known := self._explained(getattr(error, "orig", error)):
                raise known from error
            raise

    def _explained(self, cause: Exception) -> UserError | None:
        driver, detail = self.engine.dialect.loaded_dbapi, str(cause).partition("\n")[0]
        place = self.path or f"The server {self.engine.url.host or 'on this computer'}"
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return Damaged(self.damage_message(detail))
        if code == "SQLITE_FULL":
            return DiskFull()
        if code.startswith(("SQLITE_READONLY", *_READ_ONLY_STATES)):
            return ReadOnly("This project is read-only here, so it cannot be changed.")
        if isinstance(cause, driver.OperationalError) or code == _TIMED_OUT_STATE:
            wants_password = self.path is None and "password" in detail  # the driver has no code
            kind = WrongPassword if wants_password else Unreachable
            reason = detail.rpartition("failed: ")[2].strip(". ")  # past the address, given again
            return kind(f"{place} cannot be used just now: {reason}.")
        return None

    def damage_message(self, detail: str) -> str:
        return f"{self.path} is damaged ({detail}). It has been left as it is: restore a backup."


def insert_many(connection: Connection, table: Table, records: Sequence[Any]) -> None:
    """Insert named tuples that hold the table's columns in order, at the speed of the driver."""
    if not records:
        return
    # Binding a default costs as much as binding text, and most columns hold theirs throughout.
    filled = {
        column.name: values
        for column, values in zip(table.c, zip(*records, strict=False), strict=False)
        if not _is_default_throughout(column, values)
    }
    rows = list(zip(*filled.values(), strict=True))
    if connection.dialect.name == "sqlite":
        statement = table.insert().compile(connection, column_keys=list(filled))
        connection.exec_driver_sql(str(statement), rows)
    else:
        postgres.copy_into(connection, table.name, list(filled), rows)


def upsert(connection: Connection, table: Table) -> Any:
    """An insert that can be told what to do on a conflict."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)

    return postgresql.insert(table)


def _is_default_throughout(column: Column[Any], values: tuple[Any, ...]) -> bool:
    """The schema's defaults are all NULL, or else 0, false or empty."""
    if column.server_default is None:
        return values[0] is None and values.count(None) == len(values)
    return not any(values)
