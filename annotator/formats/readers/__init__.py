"""One reader for each kind of file, chosen by suffix."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from annotator.formats.readers import arrow, delimited, docx, markup, pdf, plain, records, sheets
from annotator.formats.table import LARGEST_LOADED, LARGEST_STREAMED, Table, refuse_past
from model_core.errors import UserError

HUB_PREFIX = "hub:"  # so that a mistyped path is never sent anywhere

Reader = Callable[[Path], Iterator[Table]]
_STREAMED: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited.read),
    **dict.fromkeys((".jsonl", ".ndjson"), records.read_lines),
    ".parquet": arrow.read_parquet,
}
READERS: dict[str, Reader] = {
    **_STREAMED,
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), sheets.read),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.read_html),
    **dict.fromkeys((".md", ".markdown"), markup.read_markdown),
    ".json": records.read_whole,
    ".zip": records.read_archive,
    ".txt": plain.read,
    ".pdf": pdf.read,
    ".docx": docx.read,
}
_NOT_DATA = re.compile(r"(readme|licen[sc]e)(\.\w+)?|.*\.card\.md|~\$.*", re.IGNORECASE)


def tables(
    source: str, passed_over: Callable[[str], None] = lambda remark: None
) -> Iterator[Table]:
    """The tables in a file, a folder, or a Hub data set given as hub:owner/name."""
    if source.startswith(HUB_PREFIX):
        yield from arrow.read_hub(source.removeprefix(HUB_PREFIX))
        return
    path = Path(source)
    if not path.exists():
        raise UserError(f"There is no file or folder {source}.")
    if not path.is_dir():
        yield from _read(path)
    elif arrow.is_saved_dataset(path):
        yield from arrow.read_saved(path)
    else:
        yield from _read_folder(path, passed_over)


def files_in(folder: Path) -> list[Path]:
    def hidden(path: Path) -> bool:
        return any(part.startswith(".") for part in path.relative_to(folder).parts)

    return sorted(path for path in folder.rglob("*") if path.is_file() and not hidden(path))


def _read_folder(folder: Path, passed_over: Callable[[str], None]) -> Iterator[Table]:
    """One scanned PDF among a hundred is reported, and does not stop the rest."""
    for path in files_in(folder):
        if _NOT_DATA.fullmatch(path.name):
            passed_over(f"{path.name} describes the folder, and was not read as data.")
            continue
        inner = "".join(f"{part}/" for part in path.relative_to(folder).parent.parts)
        try:
            found = list(_read(path))
        except UserError as error:
            passed_over(str(error))
            continue
        yield from (replace(table, name=inner + table.name) for table in found)


def _read(path: Path) -> Iterator[Table]:
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise UserError(
            f"{path.name} is not a kind of file that FinLabel reads: {' '.join(READERS)}"
        )
    refuse_past(path, LARGEST_STREAMED if suffix in _STREAMED else LARGEST_LOADED)
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    return READERS[suffix](path)
