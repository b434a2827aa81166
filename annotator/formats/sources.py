"""From what the user pointed at to tables that are ready to read."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from annotator.formats import layout, readers
from annotator.formats.documents import prose
from annotator.formats.entries import Entry, Remarks, entries
from annotator.formats.layout import Choices, Layout
from annotator.formats.table import Fault, Line, Table, as_text
from model_core.schemes import Scheme


def prepared(
    source: str, scheme: Scheme, choices: Choices, passed_over: Callable[[str], None]
) -> Iterator[tuple[Table, Layout]]:
    for table in readers.tables(source, passed_over, choices.encoding):
        yield laid_out(table, scheme, choices)


def entries_of(source: str, scheme: Scheme, choices: Choices, remarks: Remarks) -> Iterator[Entry]:
    for table, found in prepared(source, scheme, choices, remarks.refuse):
        yield from entries(table, found, scheme, choices, remarks)


def laid_out(table: Table, scheme: Scheme, choices: Choices) -> tuple[Table, Layout]:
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
            paragraphs = (
                [prose.Piece(p)]
                for p in map(str.strip, as_text(cells.get(column)).splitlines())
                if p
            )
            found = [piece.text for piece in prose.sentences(paragraphs) if piece]
            yield from (
                (number, cells | {column: text}) for text in found or [as_text(cells.get(column))]
            )

    columns = table.columns if named_by else [*dict.fromkeys([*table.columns, "document"])]
    return replace(table, columns=columns, lines=lines, running_text=True)
