"""From what the user pointed at to tables that are ready to read."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.files import digest_of
from annotator.formats import layout, readers
from annotator.formats.documents import prose
from annotator.formats.entries import Entry, Remarks, entries
from annotator.formats.layout import Choices, Layout
from annotator.formats.table import Fault, Line, Table, as_text
from model_core.schemes import Scheme


@dataclass(frozen=True)
class Source:
    location: str  # a file, a folder, or hub:owner/name
    choices: Choices = field(default_factory=Choices)
    tables: Sequence[Table] = ()  # rows that are in memory; then the location is only their name

    @classmethod
    def text_only(cls, location: str) -> "Source":
        return cls(location, Choices(dict.fromkeys(("label", "date", "split"), "")))

    def prepared(self, scheme: Scheme, remarks: Remarks) -> Iterator[tuple[Table, Layout]]:
        tables = self.tables or readers.tables(self.location, remarks.refuse, self.choices.encoding)
        return (_laid_out(table, scheme, self.choices) for table in tables)

    def entries(self, scheme: Scheme, remarks: Remarks) -> Iterator[Entry]:
        for table, found in self.prepared(scheme, remarks):
            yield from entries(table, found, scheme, self.choices, remarks)

    def digests(self) -> dict[str, str]:
        """Of the file, or of each in the folder, by name."""
        path = Path(self.location)
        if self.tables:
            digest = hashlib.blake2b(digest_size=8)
            for table in self.tables:
                for line in table.lines():
                    digest.update(ascii(line).encode())
            return {self.location: digest.hexdigest()}
        if path.is_dir():
            return {f.relative_to(path).as_posix(): digest_of(f) for f in readers.files_in(path)}
        return {path.name: digest_of(path)} if path.is_file() else {}


def _laid_out(table: Table, scheme: Scheme, choices: Choices) -> tuple[Table, Layout]:
    if choices.phrases and table.phrases:
        table = replace(table, lines=table.phrases)
    if table.running_text:  # column choices are for the tables that came with this document
        choices = replace(choices, columns={})
    found = layout.guess(table, scheme, choices)
    if choices.split_sentences and "text" in found.columns and not table.running_text:
        table = _in_sentences(table, found.columns["text"], found.columns.get("document"))
        found = replace(found, columns={"document": "document", **found.columns})
    return table, found


def _in_sentences(table: Table, column: str, named_by: str | None) -> Table:
    """Each row as a document of its own, whose sentences share its other cells."""

    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            if isinstance(cells, Fault):
                yield number, cells
                continue
            cells = (
                cells if named_by else cells | {"document": f"{table.name}, {table.unit} {number}"}
            )
            texts = map(str.strip, as_text(cells.get(column)).splitlines())
            paragraphs = ([prose.Piece(text)] for text in texts if text)
            found = [piece.text for piece in prose.sentences(paragraphs) if piece]
            yield from (
                (number, cells | {column: text}) for text in found or [as_text(cells.get(column))]
            )

    columns = table.columns if named_by else [*dict.fromkeys([*table.columns, "document"])]
    return replace(table, columns=columns, lines=lines, running_text=True)
