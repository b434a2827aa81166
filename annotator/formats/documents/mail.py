"""A saved email: its body, with its subject and date. Attachments are named and not read."""

import email
from collections.abc import Iterator
from dataclasses import replace
from email import policy
from pathlib import Path

from annotator.formats.about import Facts, Piece
from annotator.formats.documents import markup, structure
from annotator.formats.table import Table
from model_core.errors import UserError


def read(path: Path) -> Iterator[Table]:
    try:
        message = email.message_from_bytes(path.read_bytes(), policy=policy.default)
        body = message.get_body(("plain", "html"))
        text = body.get_content() if body else ""
        sent = message["date"] and message["date"].datetime
        attached = [each.get_filename() for each in message.iter_attachments()]
    except (LookupError, ValueError, RecursionError) as error:
        raise UserError(f"{path.name} cannot be read as an email: {error}") from error
    known = Facts(str(message["subject"] or ""), "email", date=f"{sent:%Y-%m-%d}" if sent else "")
    is_html = body is not None and body.get_content_subtype() == "html"
    lines = (Piece(line.lstrip("> ").strip()) for line in text.splitlines())
    pieces = markup.blocks(path.name, text) if is_html else lines
    unread = tuple(f"its attachment {name} was not read" for name in attached if name)
    for table in structure.tables(path.name, pieces, is_wrapped=not is_html, known=known):
        yield replace(table, left_out=table.left_out + unread)
