"""The address of a team's PostgreSQL database. The password never reaches the project folder."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError
lazy import keyring
lazy from psycopg import pq
lazy from sqlalchemy.dialects.postgresql import psycopg

from annotator.files import read_json, write_json
from model_core.errors import UserError

FILE = "server.json"
_KEYRING = "FinLabel"
# The password runs to the last @ that a host and a database follow.
_WITH_PASSWORD = re.compile(
    r"(?P<start>[\w+]+://[^:/]*:)(?P<password>.*)(?P<end>@[^@/?]*/[^@/?]+(\?.*)?)", re.DOTALL
)


def parse(text: str) -> URL:
    """A password may be typed as it is. No message repeats any part of the address's secrets."""
    text = text.strip()
    if found := _WITH_PASSWORD.fullmatch(text):
        text = found["start"] + quote(unquote(found["password"]), safe="") + found["end"]
    try:
        url = make_url(text)
        dialect: Any = psycopg.dialect
        dialect().create_connect_args(url)  # which reads the ports among its options
    except ArgumentError, ValueError:
        url = None
    is_ours = url and url.get_backend_name() in ("postgresql", "postgres")
    if not (url and is_ours and url.database) or "@" in f"{url.host}{url.database}":
        raise UserError("A database address looks like postgresql://name:password@host/database.")
    options = {each.keyword.decode() for each in pq.Conninfo.get_defaults()}
    if unknown := set(url.query) - options:
        raise UserError(f"The database address has an unknown option, {min(unknown)}.")
    password = url.password or url.normalized_query.get("password", (None,))[0]
    return url.difference_update_query(["password"]).set(password=password)


def save(folder: Path, url: URL) -> None:
    write_json(folder / FILE, {"url": _public(url)})
    if url.password:
        remember(url)


def load(folder: Path, password: str | None = None) -> URL:
    """Without a password here or in the system's keyring, the driver tries PGPASSWORD and
    .pgpass."""
    url = parse(read_json(folder / FILE)["url"])
    with suppress(keyring.errors.KeyringError):
        password = password or keyring.get_password(_KEYRING, _public(url))
    return url.set(password=password)


def remember(url: URL) -> None:
    with suppress(keyring.errors.KeyringError):  # with no keyring, the password is asked for
        keyring.set_password(_KEYRING, _public(url), url.password or "")


def _public(url: URL) -> str:
    hidden = url.difference_update_query(["sslpassword"])
    return hidden._replace(password=None).render_as_string()
