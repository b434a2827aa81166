"""Creating a database, and bringing an older one up to date."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, inspect, text
lazy from alembic import command, config  # slow to import, and seldom needed

from annotator.errors import Damaged
from annotator.store import tables
from annotator.store.database import Database
from model_core.errors import UserError

MIGRATIONS = Path(__file__).with_name("migrations")
TABLE_NAMES = {*tables.metadata.tables, "alembic_version"}
_CHECKED_ON_OPEN = 40_000_000  # bytes; a larger file is checked when it is backed up


def revision(database: Database) -> str | None:
    with database.reading() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return found


def create(database: Database, settings: dict[str, Any]) -> None:
    with database.transaction() as connection:
        migrate(connection)
        connection.execute(tables.clock.insert().values(tick=0))
        values = [{"key": key, "value": value} for key, value in settings.items()]
        connection.execute(tables.settings.insert(), values)


def make_current(database: Database, back_up: Callable[[], object]) -> None:
    """Migrate an older database, after a backup. A newer or damaged one is left untouched."""
    found = revision(database)
    if found is None:
        if database.path is None:
            raise UserError("That database holds no FinLabel project.")
        raise Damaged(database.damage_message("it holds no project"))
    if found > tables.REVISION:
        raise UserError(
            "This project was saved by a newer version of FinLabel. It has been left as it is: "
            "update FinLabel to open it."
        )
    if database.path and database.path.stat().st_size < _CHECKED_ON_OPEN:
        check(database)
    if found < tables.REVISION:
        back_up()
        with database.transaction() as connection:
            if database.path is None:  # a colleague may be opening it too
                connection.exec_driver_sql("LOCK TABLE alembic_version")
            migrate(connection)


def check(database: Database, blame: Database | None = None) -> None:
    """Read every page. A fault in a fresh copy is `blame`d on its original."""
    with database.reading() as connection:
        if connection.scalar(text("PRAGMA quick_check(1)")) != "ok":
            raise Damaged((blame or database).damage_message("some of its pages are unreadable"))


def migrate(connection: Connection, revision: str = "head") -> None:
    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, revision)
