"""What a workbook would swell to, found before calamine opens it and cannot be stopped.

calamine holds each sheet as a full rectangle, with a copy of a shared or repeated text in every
cell. It forgives XML that a parser would refuse, so the tags are found by pattern.
"""

import re
from array import array
from functools import lru_cache
from pathlib import Path

import numpy as np

from annotator.formats import archives, limits

_TAG = r"<(?:\w++:)?"
_ATTRIBUTE = r"""(?:(?=[^<>]*?[\s:]{name}\s*=\s*["']{value})|)"""  # anywhere in the tag, or absent
_XLSX_TAGS = re.compile(
    (
        rf"{_TAG}(row|c)(?=[\s/>])"
        + _ATTRIBUTE.format(name="r", value=r"([A-Za-z]{0,7})(\d{1,18})")
        + _ATTRIBUTE.format(name="t", value=r"(s)\b")
        + r"[^<>]*+>(?:(?<!/>)(?=\s*+(<)(?!/)"  # whether the cell holds anything
        + r"(?:(?:\w++:)?v>\s*+(\d{1,18}))?)|)"
    ).encode()
)
_SHARED_TEXT = re.compile(rf"{_TAG}si[\s/>]".encode())
_SHARED_COUNT = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,18})""")
_ODS_TAGS = re.compile(
    (
        rf"{_TAG}(table|table-row|(?:covered-)?table-cell|s)(?=[\s/>])"
        + _ATTRIBUTE.format(name="(?:number-(?:rows|columns)-repeated|c)", value=r"(\d{1,18})")
        + _ATTRIBUTE.format(name=r"(value-type|(?:\w+-)?value|formula)", value="")
    ).encode()
)


def check(path: Path) -> None:
    """For xlsx and ods, whichever the suffix says."""
    size = _Size(path.name)
    for member, xml in archives.unpacked(path, limits.UNPACKED_WORKBOOK):
        if member.lower() == "content.xml":
            size.add_ods(xml)
        elif "sharedstrings" in member.lower():
            size.add_shared_texts(xml)
        else:
            size.add_xlsx_sheet(xml)
    size.check_shared_texts()


class _Size:
    def __init__(self, name: str) -> None:
        self.name = name
        self.cells = 0  # in the sheets that are finished
        self.shared_lengths = np.zeros(0, int)
        self.shared_uses = array("q")  # an index into those lengths for each cell that has one

    def add_xlsx_sheet(self, xml: bytes) -> None:
        """A row or a cell that does not give its position follows the one before it."""
        limits.WORKBOOK_CELLS.check(self.name, xml.count(b"</v>"))  # quicker than the loop
        row = column = height = width = filled = 0
        for found in _XLSX_TAGS.finditer(xml):
            tag, letters, digits, is_shared, has_content, number = found.groups()
            if tag == b"row":
                row, column = int(digits) if digits else row + 1, 0
                continue
            column = _column_number(letters) if letters else column + 1
            if not has_content:
                continue
            filled += 1
            cell_row = int(digits) if digits else row
            if cell_row > height or column > width:
                height, width = max(height, cell_row), max(width, column)
                self._check_cells(height, width)
            if is_shared:
                self.shared_uses.append(int(number or 0))
        self.cells += max(height * width, filled)
        limits.WORKBOOK_CELLS.check(self.name, self.cells)

    def add_shared_texts(self, xml: bytes) -> None:
        if stated := _SHARED_COUNT.search(xml):
            limits.WORKBOOK_CELLS.check(self.name, int(stated[1]))
        tags = limits.WORKBOOK_CELLS.capped(self.name, _SHARED_TEXT.finditer(xml))
        starts = np.fromiter((found.start() for found in tags), int)
        self.shared_lengths = (np.diff(starts, append=len(xml)) - len("<si><t></t></si>")).clip(0)

    def check_shared_texts(self) -> None:
        uses = np.array(self.shared_uses)
        lengths = self.shared_lengths[uses[uses < len(self.shared_lengths)]]
        limits.WORKBOOK_TEXT.check(self.name, int(lengths.sum()))

    def add_ods(self, xml: bytes) -> None:
        """A row, a cell or a space may stand for any number of itself."""
        row = column = height = width = 0
        rows = 1  # that the current row stands for
        copies = 0  # of the current cell
        text = start = 0
        for found in _ODS_TAGS.finditer(xml):
            tag, repeats, has_content = found[1], int(found[2] or 1), found[3] is not None
            text += copies * (found.start() - start)
            start = found.start()
            if tag == b"s":
                text += copies * repeats
            elif tag == b"table":
                self.cells += height * width
                row = height = width = copies = 0
            elif tag == b"table-row":
                row, rows, column, copies = row + repeats, repeats, 0, 0
            else:
                column, copies = column + repeats, rows * repeats * has_content
                if has_content and (row > height or column > width):
                    height, width = row, max(width, column)
                    self._check_cells(height, width)
        limits.WORKBOOK_TEXT.check(self.name, text + copies * (len(xml) - start))

    def _check_cells(self, height: int, width: int) -> None:
        if self.cells + height * width > limits.WORKBOOK_CELLS.most:
            raise limits.WORKBOOK_CELLS.refusal(
                f"{self.name}, with a sheet that reaches row {height:,} and column {width:,},"
            )


@lru_cache(limits.COLUMNS.most)
def _column_number(letters: bytes) -> int:
    return sum(
        (code - ord("A") + 1) * 26**power for power, code in enumerate(letters.upper()[::-1])
    )
