"""The bundle file: gzipped JSON Lines, with a header and then one line for each sentence.

Format 2 added people's ids, the overlap, each annotation's source, and each row's role, section and
boilerplate mark. Format 1 reads as it is.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from annotator.formats import limits
from annotator.formats.table import MAX_ROWS, MAX_SENTENCE_LENGTH
from model_core.errors import UserError
from model_core.texts import Split

SUFFIX = ".finlabel"
FORMAT = 2

_STORABLE = "^[^\0]*$"
_Text = Annotated[str, Meta(max_length=2**20, pattern=_STORABLE)]
_Sentence = Annotated[str, Meta(max_length=MAX_SENTENCE_LENGTH, pattern=_STORABLE)]
_Count = Annotated[int, Meta(ge=0, lt=2**31)]
_Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Time = Annotated[float, Meta(ge=-(2**31), lt=2**33)]


class BundleScheme(Struct):
    classes: list[_Text]
    continuous: bool


class Header(Struct, kw_only=True):
    finlabel_bundle: int
    project: _Text
    name: _Text
    recipient: _Text | None = field(name="for")
    scheme: BundleScheme
    model: _Text | None
    requires_agreement: bool
    guidelines: Annotated[list[tuple[_Text, _Text, _Text, _Time]], Meta(min_length=1)]
    sentences: Annotated[int, Meta(ge=0, le=MAX_ROWS)]
    recipient_id: _Text | None = field(name="for_id", default=None)
    people: list[tuple[_Text, _Text, _Time, _Count]] = []  # id, name, when joined, times renamed
    overlap: tuple[_Count, _Count] = (0, 3)


class BundleRow(Struct, omit_defaults=True):
    document: _Text
    page: _Count | None = None
    speaker: _Text | None = None
    date: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\d[T\d:.+-]*$")] | None = None
    ticker: _Text | None = None
    extra: _Text | None = None
    before_id: _Id | None = None
    after_id: _Id | None = None
    role: Literal["management", "analyst", "operator"] | None = None
    section: _Text | None = None
    boilerplate: bool = False


class Act(Struct, omit_defaults=True):
    id: _Text
    annotator: _Text
    kind: Literal["label", "skip", "retract", "decision", "flag", "note", "boilerplate"]
    value: float | None = None
    agreement: Literal[50, 66, 75, 100] | None = None
    note: _Text | None = None
    revision: _Count = 0
    supersedes: _Text | None = None
    undoes: _Text | None = None
    created_at: _Time = 0
    seconds: float | None = None
    guideline: _Text | None = None
    round: _Text | None = None
    reason: _Text | None = None
    prediction: _Text | None = None
    prediction_visible: bool | None = None
    from_file: bool = False
    source: _Text | None = None


class BundleSentence(Struct):
    text: _Sentence
    target: _Text
    split: Split
    rows: Annotated[list[BundleRow], Meta(min_length=1)]
    annotations: list[Act]
    strictness: Annotated[int, Meta(ge=0, le=3)] = 0


class _Version(Struct):
    finlabel_bundle: int


def write(path: Path, header: Header, lines: Iterable[BundleSentence]) -> None:
    with gzip.open(path, "wb", compresslevel=3) as file:
        file.write(msgspec.json.encode(header) + b"\n")
        for line in lines:
            file.write(msgspec.json.encode(line) + b"\n")


@contextmanager
def reading(path: Path) -> Iterator[tuple[Header, Iterator[BundleSentence]]]:
    """A `ValueError` within the block also counts as damage to the bundle."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        with gzip.open(path) as file:
            raw = _raw_lines(file, path.name)
            first = next(raw, b"")
            if msgspec.json.decode(first, type=_Version).finlabel_bundle > FORMAT:
                raise UserError(
                    f"{path.name} is from a newer version of FinLabel. Update to open it."
                )
            header = msgspec.json.decode(first, type=Header)
            yield header, _lines(raw, header.sentences)
    except msgspec.ValidationError as error:
        raise UserError(f"{path.name} is not a whole FinLabel bundle: {error}.") from error
    except _DAMAGE as error:
        raise UserError(f"{path.name} is not a whole FinLabel bundle. Ask for it again.") from error


_DAMAGE = gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError, msgspec.DecodeError


def _lines(raw: Iterator[bytes], expected: int) -> Iterator[BundleSentence]:
    decode, count = msgspec.json.Decoder(BundleSentence).decode, 0
    for count, line in enumerate(raw, 1):
        if count > expected:
            break
        yield decode(line)
    if count != expected:
        raise EOFError


def _raw_lines(file: gzip.GzipFile, name: str) -> Iterator[bytes]:
    size = 0
    while line := file.readline(limits.BUNDLE_LINE.most + 1):
        size += len(line)
        limits.BUNDLE_LINE.check(name, len(line))
        limits.UNPACKED_BUNDLE.check(name, size)
        yield line
