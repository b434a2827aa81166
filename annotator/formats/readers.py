"""One reader for each kind of file, chosen by suffix."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from annotator.formats import archives, limits
from annotator.formats.documents import captions, feeds, mail, markup, office, pdf, plain
from annotator.formats.table import Line, Table, TextFile, encoding_of
from annotator.formats.tables import arrow, delimited, records, workbooks
from model_core.errors import UserError

HUB_PREFIX = "hub:"  # so that a mistyped path is never sent anywhere

_TEXT_READERS: dict[str, Callable[[TextFile], Iterator[Table]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited.read),
    **dict.fromkeys((".jsonl", ".ndjson"), records.read_lines),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.read_html),
    **dict.fromkeys((".md", ".markdown"), markup.read_markdown),
    **dict.fromkeys((".vtt", ".srt"), captions.read),
    ".rtf": office.read_rtf,
    ".json": records.read_whole,
    ".txt": plain.read,
}
_BINARY_READERS: dict[str, Callable[[Path], Iterator[Table]]] = {
    **dict.fromkeys(workbooks.SUFFIXES, workbooks.read),
    **dict.fromkeys((".rss", ".atom", ".xml"), feeds.read),
    ".parquet": arrow.read_parquet,
    ".pdf": pdf.read,
    ".docx": office.read_word,
    ".pptx": office.read_slides,
    ".eml": mail.read,
}
SUFFIXES = *_TEXT_READERS, *_BINARY_READERS, ".zip", ".gz"
_SIZES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".jsonl", ".ndjson"), limits.STREAMED_FILE),
    **dict.fromkeys((".md", ".markdown", ".rss", ".atom", ".xml"), limits.MARKDOWN_FILE),
    ".parquet": limits.STREAMED_FILE,
}
_NOT_DATA = re.compile(r"(readme|licen[sc]e)(\.\w+)?|.*\.card\.md|~\$.*", re.IGNORECASE)

_PassedOver = Callable[[str], None]


def tables(
    source: str,
    passed_over: _PassedOver = lambda remark: None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """The tables in a file, a folder, or a Hub data set given as hub:owner/name."""
    path = Path(source)
    if source.startswith(HUB_PREFIX):
        found = arrow.read_hub(source.removeprefix(HUB_PREFIX))
    elif not path.exists():
        raise UserError(f"There is no file or folder {source}.")
    elif not path.is_dir():
        found = _read(path, passed_over, encoding)
    elif arrow.is_saved_dataset(path):
        found = arrow.read_saved(path)
    else:
        found = _read_folder(path, passed_over, encoding)
    yield from map(_bounded, found)


def files_in(folder: Path) -> list[Path]:
    def hidden(path: Path) -> bool:
        return any(part.startswith(".") for part in path.relative_to(folder).parts)

    return sorted(path for path in folder.rglob("*") if path.is_file() and not hidden(path))


def _bounded(table: Table) -> Table:
    """Every row counts, including those that will be set aside."""
    limits.COLUMNS.check(table.name, len(table.columns))
    most = limits.CELLS.most // max(len(table.columns), 1)
    limit = min(limits.ROWS, limits.Limit(most, f"rows of {len(table.columns):,} columns"))

    def lines() -> Iterator[Line]:
        return limit.capped(table.name, table.lines())

    return replace(table, lines=lines)


def _read_folder(folder: Path, passed_over: _PassedOver, encoding: str | None) -> Iterator[Table]:
    for path in files_in(folder):
        inner = "".join(f"{part}/" for part in path.relative_to(folder).parent.parts)
        read = partial(_read, path, passed_over, encoding)
        yield from (
            replace(t, name=inner + t.name) for t in _one_of_many(path.name, read, passed_over)
        )


def _read_zip(path: Path, passed_over: _PassedOver, encoding: str | None) -> Iterator[Table]:
    """As a folder. doccano's export is one, with a file for each user or one called "all"."""
    members = {
        PurePosixPath(name): content
        for name, content in archives.unpacked(path, limits.UNPACKED, _is_shown)
        if content.strip() not in (b"", b"[]")  # such as a user who has approved nothing
    }
    if not members:
        raise UserError(f"{path.name} has no files with anything in them.")
    records.check_together(path.name, members)
    for member, content in members.items():
        read = partial(_read_packed, f"{path.name}/{member}", partial(BytesIO, content), encoding)
        for table in _one_of_many(member.name, read, passed_over):
            yield records.signed_if_doccano(table, member.stem)


def _one_of_many(
    name: str, read: Callable[[], Iterator[Table]], passed_over: _PassedOver
) -> list[Table]:
    """One scanned PDF among a hundred is reported, and does not stop the rest."""
    try:
        if not _NOT_DATA.fullmatch(name):
            return list(read())
        passed_over(f"{name} describes the folder, and was not read as data.")
    except UserError as error:
        passed_over(str(error))
    return []


def _is_shown(member: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)


def _read(path: Path, passed_over: _PassedOver, encoding: str | None) -> Iterator[Table]:
    suffix = _suffix(path.name)
    _SIZES.get(suffix, limits.LOADED_FILE).check(path.name, path.stat().st_size)
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    if suffix == ".zip":
        return _read_zip(path, passed_over, encoding)
    if suffix == ".gz":
        _check_gzip(path)
        return _read_packed(path.stem, partial(gzip.open, path), encoding)
    if suffix in _BINARY_READERS:
        return _BINARY_READERS[suffix](path)
    return _read_text(TextFile.at(path, encoding))


def _read_text(file: TextFile) -> Iterator[Table]:
    found = _TEXT_READERS[_suffix(file.name)](file)
    return (replace(table, encoding=file.encoding) for table in found)


def _read_packed(name: str, opener: Callable[[], Any], encoding: str | None) -> Iterator[Table]:
    """Text is read where it lies. The other readers need a file, which is gone when they end."""
    if (suffix := _suffix(name)) in _TEXT_READERS:
        if suffix in _SIZES and _SIZES[suffix] < limits.LOADED_FILE:
            with opener() as file:
                _SIZES[suffix].check(name, len(file.read(_SIZES[suffix].most + 1)))
        yield from _read_text(TextFile(name, opener, encoding or encoding_of(name, opener)))
        return
    if suffix not in _BINARY_READERS:
        raise UserError(f"{name} is packed twice over. Unpack it first.")
    with tempfile.TemporaryDirectory() as folder, opener() as file:
        own_name = PurePosixPath(name).name
        (copy := Path(folder, re.sub(r'[\\:*?"<>|]', "_", own_name))).write_bytes(file.read())
        for table in _read(copy, lambda remark: None, encoding):
            full_name = table.name.replace(copy.name, name, 1)
            yield replace(table, name=full_name, lines=list(_bounded(table).lines()).__iter__)


def _check_gzip(path: Path) -> None:
    size = 0
    try:
        with gzip.open(path) as file:
            while block := file.read(2**20):
                limits.UNPACKED.check(path.name, size := size + len(block))
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path.name} is damaged, and cannot be unpacked.") from error


def _suffix(name: str) -> str:
    if (suffix := PurePosixPath(name).suffix.lower()) not in SUFFIXES:
        raise UserError(f"{name} is not a kind of file that FinLabel reads: {' '.join(SUFFIXES)}")
    return suffix
