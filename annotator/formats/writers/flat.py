"""CSV, Excel and JSON Lines."""

import csv
import json
import traceback
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

lazy from xlsxwriter import Workbook, exceptions

from annotator.formats import values
from annotator.formats.table import as_text
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL = 32_767


def write_jsonl(path: Path, sheet: Sheet) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in sheet.rows:
            file.write(one_line(encode({name: row.get(name) for name in sheet.columns})))


def one_line(encoded: str) -> str:
    """JSON leaves three Unicode line breaks as they are, and many readers split on them."""
    for mark in "\x85\u2028\u2029":
        encoded = encoded.replace(mark, f"\\u{ord(mark):04x}")
    return encoded + "\n"


def write_csv(path: Path, sheet: Sheet) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        csv.writer(file).writerows(map(defused, cells) for cells in _grid(sheet))


def defused(cell: Any) -> Any:
    is_text = isinstance(cell, str) and not values.is_number(cell)
    return values.defuse(cell) if is_text else cell


def write_xlsx(path: Path, sheet: Sheet) -> None:
    """XlsxWriter closes nothing when it fails, and what it leaves open would fail again later."""
    packed = BytesIO()
    book = Workbook(
        packed, {"constant_memory": True, "tmpdir": path.parent, "nan_inf_to_errors": True}
    )
    page = book.add_worksheet("Sentences")
    try:
        _fill(page, sheet)
        book.close()
    except exceptions.FileCreateError as error:
        cause = error.args[0]  # an OSError
        traceback.clear_frames(cause.__traceback__)  # ends the archive while `packed` is open
        raise cause from None
    except exceptions.FileSizeError as error:
        raise UserError("A worksheet holds 2 GB of text. Choose CSV or Parquet.") from error
    finally:
        for file in (page.row_data_fh, page.fh):
            with suppress(OSError):
                file.close()
    path.write_bytes(packed.getvalue())


def _fill(page: Any, sheet: Sheet) -> None:
    page.freeze_panes(1, 0)
    if "text" in sheet.columns:
        index = list(sheet.columns).index("text")
        page.set_column(index, index, 90)
    for number, cells in enumerate(_grid(sheet)):
        if number == _EXCEL_ROWS:
            raise UserError(f"A worksheet holds {_EXCEL_ROWS:,} rows. Choose CSV or Parquet.")
        for index, cell in enumerate(cells):
            if not isinstance(cell, str):
                page.write(number, index, cell)
            elif len(cell) > _EXCEL_CELL:
                raise UserError(f"A cell of row {number + 1} is too long for Excel. Choose JSONL.")
            elif cell:
                page.write_string(number, index, cell)


def _grid(sheet: Sheet) -> Iterator[list[Any]]:
    """A header and rows of plain cells, with a column for each class's probability."""
    nested = [name for name, kind in sheet.columns.items() if kind is dict]
    flat = [name for name in sheet.columns if name not in nested]
    classes = sheet.scheme.classes
    yield flat + [f"p_{name}" for _ in nested for name in classes]
    for row in sheet.rows:
        cells = [row.get(name) for name in flat]
        cells = [c if c is None or isinstance(c, str | int | float) else as_text(c) for c in cells]
        yield cells + [(row.get(column) or {}).get(name) for column in nested for name in classes]
