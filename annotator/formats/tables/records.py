"""JSON and JSON Lines, including the exports of other labelling tools."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from annotator.formats import limits
from annotator.formats.table import Fault, Line, Table, TextFile
from annotator.formats.tables.tools import ANSWER, flattened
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


def check_together(name: str, members: Mapping[PurePosixPath, bytes]) -> None:
    """An archive's files are all held at once, and so share the limits of one."""
    lines = (max(content.count(b"\n"), content.count(b"\r")) for content in members.values())
    limits.LINES.check(name, sum(lines))
    loaded = (
        content
        for member, content in members.items()
        if member.suffix.lower() == ".json" or content.lstrip()[:1] == b"["
    )
    limits.JSON_ITEMS.check(name, sum(each.count(m) for each in loaded for m in _BEFORE_AN_ITEM))


def _is_array(file: TextFile) -> bool:
    return file.start().lstrip().startswith("[")


def signed_if_doccano(table: Table, annotator: str) -> Table:
    if annotator == "all" or not {"id", "text", "label"} <= set(table.columns):
        return table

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
    if len(wrapped) != 1 or {"text", "annotations"} & set(value):
        return [value]
    if isinstance(stream := value.get("symbol"), dict):  # StockTwits names it once, for all
        return [
            {"symbols": [stream]} | each if isinstance(each, dict) else each for each in wrapped[0]
        ]
    return wrapped[0]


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
    return _with_answers_named(Table(name, list(columns), lines, unit=unit))


def _with_answers_named(table: Table) -> Table:
    """One question's answers are the labels. Several are columns, of which one is then chosen."""
    names = {name: name.removeprefix(ANSWER) for name in table.columns if name.startswith(ANSWER)}
    if not names:
        return table
    columns, remarks = table.columns, table.left_out
    if len(names) == 1:
        names = dict.fromkeys(names, "label")
    else:
        columns = [name for name in columns if name != "label"]
        remarks += (f"of its questions ({', '.join(names.values())}), only one gives labels",)

    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            if not isinstance(cells, Fault):
                cells = cells | {new: cells[old] for old, new in names.items() if old in cells}
            yield number, cells

    columns = [*dict.fromkeys(names.get(name, name) for name in columns)]
    return replace(table, columns=columns, lines=lines, left_out=remarks)
