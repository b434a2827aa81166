"""JSON and JSON Lines, including the exports of other labelling tools."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from annotator.formats.readers.tools import flattened
from annotator.formats.table import LARGEST_LOADED, Fault, Line, Table, refuse_past, text_lines
from model_core.errors import UserError

Numbered = Iterator[tuple[int, Any]]


def read_lines(path: Path) -> Iterator[Table]:
    lines = text_lines(path)
    if next(filter(str.strip, lines()), "").lstrip().startswith("["):
        refuse_past(path, LARGEST_LOADED)
        yield from read_whole(path)
    else:
        yield _table(path.name, lambda: _parse_lines(lines()), "line")


def read_whole(path: Path) -> Iterator[Table]:
    lines = text_lines(path)
    try:
        value = json.loads("".join(lines()), strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines under another name
            yield _table(path.name, lambda: _parse_lines(lines()), "line")
            return
        raise UserError(
            f"{path.name} is not valid JSON at line {error.lineno}: {error.msg}."
        ) from error
    except RecursionError as error:
        raise UserError(f"{path.name} is nested too deeply to read.") from error
    yield _table(path.name, lambda: enumerate(_records_in(value), 1), "record")


def read_archive(path: Path) -> Iterator[Table]:
    """doccano's export: a JSONL or CSV file for each user, or one called "all"."""
    from annotator.formats.readers import delimited

    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                m for m in archive.infolist() if m.filename.endswith((".jsonl", ".json", ".csv"))
            ]
            if sum(member.file_size for member in members) > LARGEST_LOADED:
                raise UserError(f"{path.name} unpacks to more than {LARGEST_LOADED / 1e6:.0f} MB.")
            contents = {
                Path(member.filename): list(
                    TextIOWrapper(archive.open(member), "utf-8-sig", newline="")
                )
                for member in members
                if not Path(member.filename).name.startswith(".")
            }
    except (zipfile.BadZipFile, RuntimeError, UnicodeError) as error:
        raise UserError(f"{path.name} cannot be unpacked: {error}") from error
    if not contents:
        raise UserError(f"{path.name} is not a doccano export. Unpack it, and import the folder.")
    for member, lines in contents.items():
        name = f"{path.name}/{member.name}"
        if member.suffix == ".csv":
            table = delimited.table(name, lines.__iter__, ",")
        else:
            parsed = list(_parse_lines(lines)) if member.suffix == ".jsonl" else _parse_array(lines)
            table = _table(name, parsed.__iter__, "line")
        yield table if member.stem == "all" else _signed(table, member.stem)


def _signed(table: Table, annotator: str) -> Table:
    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            yield number, cells if isinstance(cells, Fault) else {"annotator": annotator} | cells

    return Table(table.name, [*dict.fromkeys([*table.columns, "annotator"])], lines)


def _parse_array(lines: list[str]) -> list[tuple[int, Any]]:
    ((_, value),) = _parse_lines(["".join(lines) or "[]"])
    return list(enumerate(_records_in(value), 1))


def _parse_lines(lines: Iterable[str]) -> Numbered:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, decode(line)
            except (ValueError, RecursionError) as error:
                yield number, Fault(f"it is not valid JSON ({getattr(error, 'msg', error)})")


def _records_in(value: Any) -> Iterable[Any]:
    """The records of a list, of an object that wraps one, or of an object of columns or records."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if parts and all(isinstance(part, dict) for part in parts):
        if any(not key.isdecimal() for part in parts for key in part):
            return parts  # records by id, as in FiQA
        return [{name: cells.get(key) for name, cells in value.items()} for key in parts[0]]
    lists = [part for part in parts if isinstance(part, list) and part]
    if (
        len(lists) == len(parts)
        and len(set(map(len, lists))) == 1
        and not isinstance(lists[0][0], dict)
    ):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*lists, strict=True)]
    wrapped = [part for part in lists if isinstance(part[0], dict)]
    return wrapped[0] if len(wrapped) == 1 and not {"text", "annotations"} & set(value) else [value]


def _table(name: str, records: Callable[[], Numbered], unit: str) -> Table:
    def lines() -> Iterator[Line]:
        for number, record in records():
            yield from ((number, cells) for cells in flattened(record))

    columns: dict[str, Any] = {}  # a key may first appear in the very last record
    fault = None
    for number, cells in lines():
        if isinstance(cells, Fault):
            fault = fault or f" At {unit} {number}, {cells.cause}."
        else:
            columns |= cells
    if not columns:
        raise UserError(f"{name} has no records that can be read.{fault or ''}")
    return Table(name, list(columns), lines, unit=unit)
