"""JSON and JSON Lines, including the exports of other labelling tools."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from annotator.formats import archives, limits
from annotator.formats.table import Fault, Line, Table, TextFile, encoding_of
from annotator.formats.tables import delimited
from annotator.formats.tables.tools import flattened
from model_core.errors import UserError

Numbered = Iterator[tuple[int, Any]]

_BEFORE_AN_ITEM = b"[{,:"
_RECORD_ON_EACH_LINE = re.compile(r"\s*\{.*\}\s*[\r\n]\{")


def read_lines(file: TextFile) -> Iterator[Table]:
    if not _is_array(file):
        yield _by_line(file)
        return
    if file.path:
        limits.LOADED_FILE.check(file.name, file.path.stat().st_size)
    yield from read_whole(file)


def read_whole(file: TextFile) -> Iterator[Table]:
    if _RECORD_ON_EACH_LINE.match(file.start()):  # JSON Lines under another name
        yield _by_line(file)
        return
    limits.JSON_ITEMS.check(file.name, file.count(_BEFORE_AN_ITEM))
    try:
        value = json.loads(file.whole(), strict=False)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise UserError(
                f"{file.name} is not valid JSON at line {error.lineno}: {error.msg}."
            ) from error
    except RecursionError as error:
        raise UserError(f"{file.name} is nested too deeply to read.") from error
    except ValueError as error:
        raise UserError(f"{file.name} holds a number of thousands of digits.") from error
    else:
        if isinstance(value, list):
            limits.ROWS.check(file.name, len(value))
        yield _table(file.name, lambda: enumerate(_records_in(value), 1), "record")
        return
    yield _by_line(file)


def read_archive(path: Path, encoding: str | None) -> Iterator[Table]:
    """doccano's export: a JSONL or CSV file for each user, or one called "all"."""
    files = []
    for member, content in archives.unpacked(path, limits.UNPACKED, _is_export):
        name, opener = f"{path.name}/{Path(member).name}", partial(BytesIO, content)
        if content.strip() not in (b"", b"[]"):  # a user who has approved nothing
            files.append(
                TextFile(name, opener, encoding or encoding_of(name, opener, len(content)))
            )
    if not files:
        raise UserError(f"{path.name} is not a doccano export. Unpack it, and import the folder.")
    limits.LINES.check(path.name, sum(file.line_count() for file in files))
    loaded = [file for file in files if file.name.endswith(".json") or _is_array(file)]
    limits.JSON_ITEMS.check(path.name, sum(file.count(_BEFORE_AN_ITEM) for file in loaded))
    for file in files:
        member_path = Path(file.name)
        for table in _IN_ARCHIVES[member_path.suffix](file):
            table = replace(table, encoding=file.encoding)
            yield table if member_path.stem == "all" else _signed(table, member_path.stem)


_IN_ARCHIVES = {".csv": delimited.read, ".jsonl": read_lines, ".json": read_whole}


def _is_export(member: str) -> bool:
    return Path(member).suffix in _IN_ARCHIVES and not Path(member).name.startswith(".")


def _is_array(file: TextFile) -> bool:
    return file.start().lstrip().startswith("[")


def _signed(table: Table, annotator: str) -> Table:
    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            yield number, cells if isinstance(cells, Fault) else {"annotator": annotator} | cells

    return replace(table, columns=[*dict.fromkeys([*table.columns, "annotator"])], lines=lines)


def _by_line(file: TextFile) -> Table:
    limits.LINES.check(file.name, file.line_count())
    return _table(file.name, lambda: _parse_lines(file.lines()), "line")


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
        return ({name: cells.get(key) for name, cells in value.items()} for key in parts[0])
    lists = [part for part in parts if isinstance(part, list) and part]
    if (
        len(lists) == len(parts)
        and len(set(map(len, lists))) == 1
        and not isinstance(lists[0][0], dict)
    ):
        return (dict(zip(value, cells, strict=True)) for cells in zip(*lists, strict=True))
    wrapped = [part for part in lists if isinstance(part[0], dict)]
    return wrapped[0] if len(wrapped) == 1 and not {"text", "annotations"} & set(value) else [value]


def _table(name: str, records: Callable[[], Numbered], unit: str) -> Table:
    def lines() -> Iterator[Line]:
        for number, record in records():
            yield from ((number, cells) for cells in flattened(record))

    columns: dict[str, None] = {}  # a key may first appear in the very last record
    fault = None
    for number, cells in limits.ROWS.capped(name, lines()):
        if isinstance(cells, Fault):
            fault = fault or f" At {unit} {number}, {cells.cause}."
        elif not cells.keys() <= columns.keys():
            columns |= dict.fromkeys(cells)
            limits.COLUMNS.check(name, len(columns))
    if not columns:
        raise UserError(f"{name} has no records that can be read.{fault or ''}")
    return Table(name, list(columns), lines, unit=unit)
