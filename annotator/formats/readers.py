"""One reader for each kind of file, chosen by suffix."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from annotator.formats import limits
from annotator.formats.documents import docx, markup, pdf, plain
from annotator.formats.table import Line, Table, TextFile
from annotator.formats.tables import arrow, delimited, records, workbooks
from model_core.errors import UserError

HUB_PREFIX = "hub:"  # so that a mistyped path is never sent anywhere

_TEXT_READERS: dict[str, Callable[[TextFile], Iterator[Table]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited.read),
    **dict.fromkeys((".jsonl", ".ndjson"), records.read_lines),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.read_html),
    **dict.fromkeys((".md", ".markdown"), markup.read_markdown),
    ".json": records.read_whole,
    ".txt": plain.read,
}
_BINARY_READERS: dict[str, Callable[[Path], Iterator[Table]]] = {
    **dict.fromkeys(workbooks.SUFFIXES, workbooks.read),
    ".parquet": arrow.read_parquet,
    ".pdf": pdf.read,
    ".docx": docx.read,
}
READERS = {**_TEXT_READERS, **_BINARY_READERS, ".zip": records.read_archive}
_SIZES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".jsonl", ".ndjson"), limits.STREAMED_FILE),
    **dict.fromkeys((".md", ".markdown"), limits.MARKDOWN_FILE),
    ".parquet": limits.STREAMED_FILE,
}
_NOT_DATA = re.compile(r"(readme|licen[sc]e)(\.\w+)?|.*\.card\.md|~\$.*", re.IGNORECASE)


def tables(
    source: str,
    passed_over: Callable[[str], None] = lambda remark: None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """The tables in a file, a folder, or a Hub data set given as hub:owner/name."""
    path = Path(source)
    if source.startswith(HUB_PREFIX):
        found = arrow.read_hub(source.removeprefix(HUB_PREFIX))
    elif not path.exists():
        raise UserError(f"There is no file or folder {source}.")
    elif not path.is_dir():
        found = _read(path, encoding)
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


def _read_folder(
    folder: Path, passed_over: Callable[[str], None], encoding: str | None
) -> Iterator[Table]:
    """One scanned PDF among a hundred is reported, and does not stop the rest."""
    for path in files_in(folder):
        if _NOT_DATA.fullmatch(path.name):
            passed_over(f"{path.name} describes the folder, and was not read as data.")
            continue
        inner = "".join(f"{part}/" for part in path.relative_to(folder).parent.parts)
        try:
            found = list(_read(path, encoding))
        except UserError as error:
            passed_over(str(error))
            continue
        yield from (replace(table, name=inner + table.name) for table in found)


def _read(path: Path, encoding: str | None) -> Iterator[Table]:
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise UserError(
            f"{path.name} is not a kind of file that FinLabel reads: {' '.join(READERS)}"
        )
    _SIZES.get(suffix, limits.LOADED_FILE).check(path.name, path.stat().st_size)
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    if suffix in _BINARY_READERS:
        return _BINARY_READERS[suffix](path)
    if suffix == ".zip":
        return records.read_archive(path, encoding)
    file = TextFile.at(path, encoding)
    return (replace(table, encoding=file.encoding) for table in _TEXT_READERS[suffix](file))
