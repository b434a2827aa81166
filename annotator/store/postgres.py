"""Talking to a PostgreSQL server so that a client whose link stalls holds nobody up for long."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import URL, Connection, Engine, create_engine

# The server ends a transaction whose client has gone quiet, and frees the sentences that it locked.
BEGIN_WRITING = (
    "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '3s'; "
    "SET LOCAL tcp_user_timeout = '3s'; SET LOCAL lock_timeout = '10s'"
)
BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'"
# In one message, so that the row which every writer needs is never held across the link.
TICK_AND_COMMIT = "UPDATE clock SET tick = tick + 1; COMMIT"
KEEP_ALIVE = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10"
_STATEMENTS_AT_ONCE = 200


class _OneMessageCursor(psycopg.ClientCursor[Any]):
    """The server times a quiet client only between requests, so each request is one message."""

    def executemany(self, query: Any, params_seq: Iterable[Any], **_: Any) -> None:
        statements = (self.mogrify(query, params).encode() for params in params_seq)
        while some := list(islice(statements, _STATEMENTS_AT_ONCE)):
            self.execute(b";".join(some))


def engine(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        paramstyle="format",
        isolation_level="AUTOCOMMIT",  # a read then costs one round trip, and holds nothing
        pool_pre_ping=True,
        max_overflow=-1,  # stalled threads must not use up the connections
        connect_args={
            "connect_timeout": 3,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 5,
            "keepalives_interval": 2,
            "client_encoding": "utf8",
            "cursor_factory": _OneMessageCursor,
        },
    )


def copy_into(
    connection: Connection, table: str, columns: Sequence[str], records: Iterable[Sequence[Any]]
) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for record in records:
            copy.write_row(record)
