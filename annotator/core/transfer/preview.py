"""A look at a source before it is read in full."""

from dataclasses import dataclass
from itertools import islice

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
    is_document: bool
    has_phrases: bool
    encoding: str | None  # None for a file that is not text, such as a workbook


def look(source: Source, scheme: Scheme, report: Report = quietly) -> Preview:
    """The first table that raises a question, or else the first of all."""
    shown, remarks = None, Remarks()
    for table, layout in islice(source.prepared(scheme, remarks), _TABLES):
        report(Progress(f"Reading {table.name}"))
        if shown is None or layout.question:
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
    is_document = table.running_text and not source.choices.split_sentences
    has_phrases = table.phrases is not None
    return Preview(
        table.name, table.columns, rows, layout, is_document, has_phrases, table.encoding
    )
