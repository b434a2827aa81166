"""Polarity word lists: a workbook with Positive and Negative sheets, or a table of words and
labels."""

from pathlib import Path

from annotator.formats import layout, readers
from annotator.formats.table import Fault, as_text
from annotator.formats.tables import workbooks
from model_core.errors import UserError
from model_core.lexicon import Lexicon
from model_core.schemes import SENTIMENT


def read(path: Path) -> Lexicon:
    if path.is_file() and path.suffix.lower() in workbooks.SUFFIXES:
        labeled = [
            (row[0], sheet.name) for sheet in workbooks.load(path) for row in sheet.iter_rows()
        ]
        if found := _signs(labeled):
            return found
    for table in readers.tables(str(path)):
        label = layout.guess(table, SENTIMENT, layout.Choices()).columns.get("label", "")
        word = next((name for name in table.columns if name != label), "")
        rows = (cells for _, cells in table.lines() if not isinstance(cells, Fault))
        if found := _signs([(cells.get(word), as_text(cells.get(label))) for cells in rows]):
            return found
    raise UserError(
        f"{path.name} is not a word list. It needs sheets called Positive and Negative, or a "
        "column of words beside a column of those labels."
    )


def _signs(labeled: list[tuple[object, str]]) -> Lexicon:
    values = {
        as_text(word).casefold(): found
        for word, name in labeled
        if (found := SENTIMENT.find(name)) in (0, 2)
    }
    return {word: 1 if value else -1 for word, value in values.items() if word}
