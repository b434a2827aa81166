"""From what the user pointed at to tables that are ready to read."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.files import digest_of
from annotator.formats import layout, readers
from annotator.formats.about import Correction, Piece
from annotator.formats.documents import prose, structure
from annotator.formats.entries import Entry, Remarks, entries
from annotator.formats.layout import Choices, Layout
from annotator.formats.roles import role_of
from annotator.formats.table import Fault, Line, Table, as_text
from annotator.formats.tables import entities
from model_core.schemes import Scheme


@dataclass(frozen=True)
class Source:
    location: str  # a file, a folder, or hub:owner/name
    choices: Choices = field(default_factory=Choices)
    tables: Sequence[Table] = ()  # rows that are in memory; then the location is only their name

    @classmethod
    def text_only(cls, location: str) -> Source:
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
    correction = choices.corrections.get("", Correction())
    if table.document:
        correction = correction.then(choices.corrections.get(table.name, Correction()))
        table = structure.corrected(table, correction)
        choices = replace(choices, columns={})  # which are for the tables that came with it
    else:
        table = entities.by_target(table, scheme, choices.columns.get("label"))
        table = _with_cells(table, correction.facts)
    found = layout.guess(table, scheme, choices)
    if choices.split_sentences and "text" in found.columns and not table.running_text:
        table = _in_sentences(table, found.columns["text"], found.columns.get("document"))
        found = replace(found, columns={"document": "document", **found.columns})
    return table, found


def _with_cells(table: Table, stated: Mapping[str, str]) -> Table:
    """Every row gets these, such as a ticker, unless the table has a column for that."""
    present = [role_of(name) or "" for name in table.columns]
    missing = {role: cell for role, cell in stated.items() if role not in present}

    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            yield number, cells if isinstance(cells, Fault) else cells | missing

    return replace(table, columns=[*table.columns, *missing], lines=lines) if missing else table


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
            paragraphs = ([Piece(text)] for text in texts if text)
            found = [piece.text for piece in prose.sentences(paragraphs) if _has_words(piece)]
            yield from (
                (number, cells | {column: text}) for text in found or [as_text(cells.get(column))]
            )

    columns = table.columns if named_by else [*dict.fromkeys([*table.columns, "document"])]
    return replace(table, columns=columns, lines=lines, running_text=True)


def _has_words(piece: Piece) -> bool:
    """A cell has no list of what was left out, so its headings stay."""
    return not piece.is_heading or any(map(str.isalpha, piece.text))
