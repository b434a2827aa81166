"""The one shape in which every file arrives."""

import codecs
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, time
from functools import partial
from io import BytesIO, TextIOWrapper
from json import dumps
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import chardet

from annotator.errors import WrongEncoding
from annotator.formats import limits
from annotator.formats.about import Document
from model_core.errors import UserError

MAX_SENTENCE_LENGTH = 10_000  # characters
MAX_ROWS = limits.ROWS.most  # in one import

# Other one-byte encodings have to be chosen: as candidates, they turn ’ into í, and £ into Ł.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
]
_MAX_BYTES = 1_000_000_000  # that chardet is given, and so holds in memory
# Text that was copied from a PDF or a terminal has a few, and chardet would call it binary.
_CONTROLS = bytes([*range(1, 9), 11, *range(14, 32)])
_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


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
    encoding: str | None = None  # None unless it was read from text
    document: Document | None = None  # where the lines are one document's sentences
    types: Mapping[str, str] = field(default_factory=dict)  # of its columns: see `column_types`
    arrow_types: Mapping[str, Any] = field(default_factory=dict)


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


@dataclass(frozen=True)
class TextFile:
    """A file, or a member of an archive, that can be read as text any number of times."""

    name: str
    open: Callable[[], BinaryIO]
    encoding: str
    path: Path | None = None

    @classmethod
    def at(cls, path: Path, encoding: str | None = None) -> TextFile:
        def opener() -> BinaryIO:
            return path.open("rb")

        encoding = encoding or encoding_of(path.name, opener)
        return cls(path.name, opener, encoding, path)

    def lines(self) -> Iterator[str]:
        """With their endings."""
        longest = limits.LINE_LENGTH.most
        with self._decoded() as file:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise limits.LINE_LENGTH.refusal(f"{self.name}, line {number},")
                yield line

    def start(self) -> str:
        with self._decoded() as file:
            return file.read(2**16)

    def whole(self) -> str:
        with self._decoded() as file:
            return file.read()

    def count(self, marks: bytes) -> int:
        """How often any of these bytes occurs: a measure that takes no memory and no parsing."""
        with self.open() as file:
            blocks = iter(partial(file.read, 2**20), b"")
            return sum(block.count(mark) for block in blocks for mark in marks)

    def line_count(self) -> int:
        return max(self.count(b"\n"), self.count(b"\r"))

    @contextmanager
    def _decoded(self) -> Iterator[TextIOWrapper]:
        is_utf8 = codecs.lookup(self.encoding).name == "utf-8"  # if chosen, it may have a BOM
        codec = "utf-8-sig" if is_utf8 else self.encoding
        try:
            with TextIOWrapper(self.open(), codec, newline="") as file:
                yield file
        except UnicodeError as error:
            raise WrongEncoding(
                f"{self.name} cannot be read as {self.encoding.upper()}. Choose another "
                f"encoding, or save it again as UTF-8."
            ) from error


def encoding_of(name: str, opener: Callable[[], BinaryIO]) -> str:
    with opener() as file, BytesIO() as content:
        while content.tell() < _MAX_BYTES and (block := file.read(2**20)):
            content.write(block.translate(_AS_SPACES))
        found = chardet.detect(
            content.getvalue(),
            max_bytes=sys.maxsize,  # with a smaller number, chardet makes a second copy
            include_encodings=_ENCODINGS,
            prefer_superset=False,
            compat_names=False,
        )["encoding"]
    if found is None:
        raise UserError(f"{name} is not a text file.")
    return "utf-8" if found == "ascii" else found  # which it may become past _MAX_BYTES


def text_lines(path: Path) -> Callable[[], Iterator[str]]:
    """A text file's lines with their endings, in whatever encoding it has."""
    return TextFile.at(path).lines
