"""Connections and transactions, alike on a SQLite file and a PostgreSQL server."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, func, select

from annotator import files
from annotator.store import tables
from model_core.errors import UserError

_BUSY_SECONDS = 30
_IMPORT_LOCK = 0x46494E4C  # names PostgreSQL's advisory lock


class Damaged(UserError):
    """The database cannot be read as a project."""


class DiskFull(UserError):
    """Nothing more can be written. What is there can still be read."""


class Unreachable(UserError):
    """The server, or the drive that holds the file, did not answer."""


class Database:
    def __init__(self, engine: Engine, path: Path | None) -> None:
        self.engine = engine
        self.path = path  # None on a server
        self.writes = 0  # made through this object; the rest of `tick` were made elsewhere

    @classmethod
    def file(cls, path: Path, *, create: bool = False) -> Self:
        def connect() -> sqlite3.Connection:
            if not (create or path.is_file()):  # SQLite would make an empty one in its place
                raise Damaged(f"{path} is missing. Restore a backup.")
            connection = sqlite3.connect(
                path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # The rollback journal, not WAL: people copy open projects, and use network drives.
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
            )
            connection.create_function("casefold", 1, str.casefold, deterministic=True)
            return connection

        engine = create_engine(URL.create("sqlite", database=str(path)), creator=connect)

        @event.listens_for(engine, "begin")
        def begin(connection: Connection) -> None:
            if connection.get_execution_options().get("writing"):
                connection.exec_driver_sql("BEGIN IMMEDIATE")

        return cls(engine, path)

    @classmethod
    def server(cls, url: URL) -> Self:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            paramstyle="format",
            pool_pre_ping=True,
            connect_args={"connect_timeout": 3, "tcp_user_timeout": 10_000},
        )
        return cls(engine, None)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.explaining(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.reading() as connection, connection.execution_options(writing=True).begin():
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that has the project to itself. Keep it short: labelling waits for it."""
        with self.transaction() as connection:
            connection.execute(tables.clock.update().values(tick=tables.clock.c.tick + 1))
            yield connection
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
                locked = connection.scalar(select(func.pg_try_advisory_lock(_IMPORT_LOCK)))
                connection.commit()
                yield bool(locked)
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
        except (exc.DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlite_errorname", "")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise Damaged(self.damage_message(str(cause))) from error
            if code == "SQLITE_FULL":
                raise DiskFull("The disk is full. Free some space, then try again.") from error
            if isinstance(error, exc.OperationalError | sqlite3.OperationalError):
                place = self.path or f"The server {self.engine.url.host or 'on this computer'}"
                detail = str(cause).partition("\n")[0]
                raise Unreachable(f"{place} cannot be used just now: {detail}") from error
            raise

    def damage_message(self, detail: str) -> str:
        return f"{self.path} is damaged ({detail}). It has been left as it is: restore a backup."


def insert_many(connection: Connection, table: Table, records: Sequence[Any]) -> None:
    """Insert tuples that hold the table's columns in order, at the speed of the driver."""
    if not records:
        return
    # Binding NULL costs as much as binding text, and most columns are usually empty throughout.
    filled = {
        column.name: values
        for column, values in zip(table.c, zip(*records, strict=True), strict=True)
        if values.count(None) < len(values)
    }
    statement = table.insert().compile(connection, column_keys=list(filled))
    connection.exec_driver_sql(str(statement), list(zip(*filled.values(), strict=True)))
