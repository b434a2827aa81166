"""One writer for each format, chosen by name or by suffix."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from annotator.files import published
from annotator.formats.writers import arrow, corpora, flat, tools
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str  # empty for a folder
    write: Callable[[Path, Sheet], None]
    general: bool = False  # holds any columns, not only labelled sentences


FORMATS = {
    "csv": Format("CSV", ".csv", flat.write_csv, general=True),
    "xlsx": Format("Excel workbook", ".xlsx", flat.write_xlsx, general=True),
    "jsonl": Format("JSON Lines", ".jsonl", flat.write_jsonl, general=True),
    "parquet": Format("Parquet", ".parquet", arrow.write_parquet, general=True),
    "datasets": Format("Hugging Face datasets folder", "", arrow.write_datasets),
    "phrasebank": Format("PhraseBank tier files", "", corpora.write_phrasebank),
    "prosus": Format("ProsusAI finBERT training files", "", corpora.write_prosus),
    "label-studio": Format("Label Studio JSON", ".json", tools.write_label_studio),
    "doccano": Format("doccano JSONL", ".jsonl", tools.write_doccano),
}


def write_tables(sheets: Mapping[Path, Sheet], *, overwrite: bool = False) -> None:
    """Each in the format of its suffix. Every name is checked before the first row is asked for."""
    writers = [format_for(path, general=True).write for path in sheets]
    with ExitStack() as stack:
        drafts = [stack.enter_context(published(path, replace=overwrite)) for path in sheets]
        for write, draft, sheet in zip(writers, drafts, sheets.values(), strict=True):
            write(draft, sheet)


def format_for(path: Path, name: str | None = None, *, general: bool = False) -> Format:
    formats = [found for found in FORMATS.values() if found.general or not general]
    if name:
        return FORMATS[name]
    for found in formats:
        if found.suffix == path.suffix.lower():
            return found
    suffixes = ", ".join(dict.fromkeys(found.suffix for found in formats if found.suffix))
    raise UserError(f"The name {path.name} does not tell the format. End it in one of {suffixes}.")
