"""Excel and OpenDocument workbooks: a table for each sheet."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from annotator.formats import limits, roles
from annotator.formats.table import Table
from annotator.formats.tables import grid, workbook_sizes
from model_core.errors import UserError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # starts an xls file or a locked xlsx; the others are zips


def read(path: Path) -> Iterator[Table]:
    sheets = load(path)
    found = [
        _table(path.name if len(sheets) == 1 else f"{path.name} [{s.name}]", s) for s in sheets
    ]
    # Beside sheets that name a text column, the others are covers, notes and figures.
    data = [table for table in found if "text" in map(roles.role_of, table.columns)] or found
    others = tuple(
        f"the sheet {sheet.name} has no text column, and was left out"
        for sheet, table in zip(sheets, found, strict=True)
        if table not in data
    )
    yield replace(data[0], left_out=data[0].left_out + others)
    yield from data[1:]


def load(path: Path) -> list[Any]:
    """The sheets that hold anything."""
    limits.LOADED_FILE.check(path.name, path.stat().st_size)
    with path.open("rb") as file:
        if file.read(len(_OLD_OFFICE)) != _OLD_OFFICE:
            workbook_sizes.check(path)
    sheets, cells = [], 0
    try:
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheets.append(sheet := book.get_sheet_by_name(name, load_merged_cells=False))
                cells += sheet.height * sheet.width
                limits.WORKBOOK_CELLS.check(path.name, cells)  # an xls file is measured only here
    except PasswordError as error:
        raise UserError(
            f"{path.name} is locked with a password. Save a copy without one."
        ) from error
    except CalamineError as error:
        raise UserError(f"{path.name} cannot be read as a workbook: {error}") from error
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise UserError(f"{path.name} is empty.")
    return sheets


def _table(name: str, sheet: Any) -> Table:
    return grid.table(name, lambda: enumerate(sheet.iter_rows(), 1), "row")
