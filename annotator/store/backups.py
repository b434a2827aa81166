"""Copies of the database, kept densely for the last hours and thinly for the last months."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import MetaData, select

from annotator.files import published
from annotator.store import versions
from annotator.store.database import Database

_NAME = "%Y-%m-%d_%H-%M-%S.%f_utc"
_BEFORE = "_before-"
# Each period keeps the newest backup of this many different spans of its length.
_KEPT = {
    timedelta(seconds=1): 3,
    timedelta(hours=1): 6,
    timedelta(days=1): 7,
    timedelta(days=30): 6,
}
_PAGES_AT_ONCE = 2000  # between these steps, labelling can write


Occasion = Literal["restore", "migration", "undo"]


class Backup(NamedTuple):
    made_at: datetime
    path: Path
    before: str = ""  # the occasion of a safety backup, which is never thinned away


def available(folder: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in folder.glob("????-??-??_??-??-??.??????_utc*.db"):
        stamp, _, occasion = path.stem.partition(_BEFORE)
        with suppress(ValueError):  # such as a copy that the user made, which is theirs to keep
            found.append(
                Backup(datetime.strptime(stamp, _NAME).replace(tzinfo=UTC), path, occasion)
            )
    return sorted(found, reverse=True)


def make(database: Database, folder: Path, before: Occasion | None = None) -> Backup:
    """Always a SQLite file, and checked before it may push an older one out."""
    now = datetime.now(UTC)
    name = now.strftime(_NAME) + (_BEFORE + before if before else "")
    backup = Backup(now, folder / f"{name}.db", before or "")
    with published(backup.path) as draft:
        copy(database, draft)
    return backup


def thin(folder: Path) -> None:
    backups = [each for each in available(folder) if not each.before]
    for backup in set(backups) - worth_keeping(backups):
        backup.path.unlink(missing_ok=True)


def worth_keeping(newest_first: Iterable[Backup]) -> set[Backup]:
    spans: dict[timedelta, dict[float, Backup]] = {period: {} for period in _KEPT}
    for backup in newest_first:
        for period, kept in spans.items():
            if len(kept) < _KEPT[period]:
                kept.setdefault(backup.made_at.timestamp() // period.total_seconds(), backup)
    return {backup for kept in spans.values() for backup in kept.values()}


def copy(database: Database, path: Path) -> None:
    with closing(Database.file(path, create=True)) as duplicate:
        if database.path is None:
            _download(database, duplicate)
            return
        overwrite(database, path)
        versions.check(duplicate, blame=database)


def overwrite(database: Database, path: Path) -> None:
    """Make the SQLite file at `path` a copy of another, in one transaction."""
    with database.reading() as source, closing(sqlite3.connect(path, timeout=30)) as target:
        driver = source.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        driver.backup(target, pages=_PAGES_AT_ONCE)


def _download(server: Database, duplicate: Database) -> None:
    found = MetaData()  # reflected, since the server may be about to be migrated
    with server.reading() as source, duplicate.transaction() as target:
        source.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ")
        found.reflect(source, only=lambda name, _: name in versions.TABLE_NAMES)
        versions.migrate(
            target, source.execute(select(found.tables["alembic_version"])).scalar_one()
        )
        for table in found.sorted_tables:
            if table.name != "alembic_version":
                for part in source.execute(
                    select(table).execution_options(yield_per=5000)
                ).partitions():
                    target.execute(table.insert(), [row._asdict() for row in part])
