"""RSS and Atom feeds that were saved as files."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from time import strftime

lazy import feedparser

from annotator.formats.about import Facts, Piece
from annotator.formats.documents import markup, structure
from annotator.formats.table import MAX_SENTENCE_LENGTH, Table
from model_core.errors import UserError


def read(path: Path) -> Iterator[Table]:
    entries = feedparser.parse(BytesIO(path.read_bytes())).entries  # given a name, it might fetch
    if not entries:
        raise UserError(f"{path.name} is not an RSS or Atom feed with any articles in it.")
    for number, entry in enumerate(entries, 1):
        name = f"{path.name}, article {number}"
        title = " ".join(piece.text for piece in markup.blocks(name, entry.get("title", "")))
        body = entry["content"][0]["value"] if entry.get("content") else entry.get("summary", "")
        moment = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        date = strftime("%Y-%m-%dT%H:%M:%S+00:00", moment) if moment else ""
        lines = markup.blocks(name, body)
        found = structure.document(name, lines, known=Facts(title, "news", date=date))
        headline = [Piece(title[:MAX_SENTENCE_LENGTH])] if title else []  # often all the news
        if sentences := [*headline, *found.sentences]:
            yield structure.table(name, replace(found, sentences=sentences))
