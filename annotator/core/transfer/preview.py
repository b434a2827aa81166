"""A look at a source before it is read in full."""

from dataclasses import dataclass
from itertools import islice

from annotator.formats.about import Document
from annotator.formats.entries import Remarks
from annotator.formats.layout import Layout
from annotator.formats.sources import Source
from annotator.formats.table import Fault, as_text
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.schemes import Scheme

_ROWS = 50
_TABLES = 20  # of a folder, that are looked through for a question


@dataclass(frozen=True)
class Preview:
    name: str
    columns: list[str]
    rows: list[list[str]]
    layout: Layout
    document: Document | None
    names: list[str]  # of the first few documents, if it is one of them
    has_phrases: bool
    encoding: str | None  # None for a file that is not text, such as a workbook


def look(
    source: Source, scheme: Scheme, report: Report = quietly, *, wanted: str | None = None
) -> Preview:
    """The first table that raises a question; or else the `wanted` one, or the first of all."""
    shown, names, remarks = None, [], Remarks()
    for table, layout in islice(source.prepared(scheme, remarks), _TABLES):
        report(Progress(f"Reading {table.name}"))
        names += [table.name] if table.document else []
        if shown is None or layout.question or table.name == wanted:
            shown = table, layout
        if layout.question:
            break
    if shown is None:
        raise UserError(" ".join(remarks.set_aside[:2]) or "This folder is empty.")
    table, layout = shown
    lines = (cells for _, cells in table.lines() if not isinstance(cells, Fault))
    rows = [
        [as_text(cells.get(name))[:400] for name in table.columns] for cells in islice(lines, _ROWS)
    ]
    has_phrases = table.phrases is not None
    return Preview(
        table.name, table.columns, rows, layout, table.document, names, has_phrases, table.encoding
    )
