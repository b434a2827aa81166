"""The one shape in which every file arrives."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time
from json import dumps
from pathlib import Path
from typing import Any, NamedTuple

import chardet

from model_core.errors import UserError

LONGEST_SENTENCE = 10_000  # characters
MOST_ROWS = 5_000_000  # in one import
LARGEST_STREAMED = 2_000_000_000  # bytes of CSV, JSONL or Parquet
LARGEST_LOADED = 200_000_000  # bytes of a file that has to be read whole

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "euc-jp", "cp949", "gb18030", "big5"),
]


class Fault(NamedTuple):
    """Stands in for a row that could not be read."""

    cause: str


Cells = dict[str, Any]
Line = tuple[int, Cells | Fault]  # with the number that the user sees in their file


class Raw(NamedTuple):
    """Where a table's rows lie in a CSV file, for reading them in bulk."""

    path: Path
    encoding: str
    delimiter: str
    first_line: int


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    lines: Callable[[], Iterator[Line]]  # may be called again, and starts from the top
    named: bool = True  # False if the column names were made up for a file with no header
    running_text: bool = False  # its sentences follow one another
    voter: str = ""  # whose its unsigned labels are, if not the file's own
    unit: str = "line"
    left_out: tuple[str, ...] = ()  # what the reader passed over, in words
    phrases: Callable[[], Iterator[Line]] | None = None  # every node, where the lines are trees
    raw: Raw | None = None


def as_text(cell: Any) -> str:
    """A cell as its owner would type it."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell != cell:  # or NaN
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, list | dict):
        return dumps(cell, ensure_ascii=False, default=str) if cell else ""
    return str(cell)


def whole_characters(text: str) -> str:
    """JSON can hold half of an emoji, and no other file can: it becomes a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def encoding_of(path: Path) -> str:
    sample = _telling_bytes(path)
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, prefer_superset=True
    )
    if found["encoding"] is None:
        raise UserError(f"{path.name} is not a text file.")
    return found["encoding"]


def text_lines(path: Path, encoding: str | None = None) -> Callable[[], Iterator[str]]:
    """A text file's lines with their endings, in whatever encoding it has."""
    encoding = encoding or encoding_of(path)

    def lines() -> Iterator[str]:
        try:
            with path.open(encoding=encoding, newline="") as file:
                yield from file
        except UnicodeError as error:
            raise UserError(f"{path.name} mixes text encodings. Save it as UTF-8.") from error

    return lines


def _telling_bytes(path: Path) -> bytes:
    """The start of a file, and the first megabytes that hold more than ASCII, however late."""
    with path.open("rb") as file:
        blocks: Iterable[bytes] = iter(lambda: file.read(2**16) + file.readline(2**22), b"")
        sample = bytearray()
        for block in blocks:
            if not sample or not block.isascii():
                sample += block
            if len(sample) > 2**21:
                break
    return bytes(sample).replace(b"\r", b"\n")  # line ends are no evidence of an old Mac's encoding


def refuse_past(path: Path, limit: int) -> None:
    if (size := path.stat().st_size) > limit:
        raise UserError(
            f"{path.name} is {size / 1e6:,.0f} MB, and the limit for this kind of file is "
            f"{limit / 1e6:,.0f} MB. Split it into parts."
        )
