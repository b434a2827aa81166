"""The layouts of Financial PhraseBank and of ProsusAI's finBERT training data."""

import csv
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from annotator.formats.table import Cells
from annotator.formats.writers.flat import defused
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError
from model_core.texts import SPLITS

_TIER_FILES = {50: "50", 66: "66", 75: "75", 100: "All"}


def write_phrasebank(folder: Path, sheet: Sheet) -> None:
    """Nested files: each holds the sentences at its level or above, and the widest holds all."""
    folder.mkdir()
    with ExitStack() as stack:
        files = {
            level: stack.enter_context((folder / f"Sentences_{name}Agree.txt").open("wb"))
            for level, name in _TIER_FILES.items()
        }
        for row in _plain_rows(sheet, "PhraseBank's"):
            if odd := [
                char
                for char in row["text"]
                if char in "\r\n" or 0x7F < ord(char) < 0xA0 or ord(char) > 0xFF
            ]:
                raise UserError(
                    "PhraseBank's format is one line of Latin-1 for each sentence, and cannot "
                    f"hold {odd[0]!r} in “{row['text'][:60]}”. Choose another format."
                )
            for level, file in files.items():
                if level <= (row["agreement"] or 50):
                    file.write(f"{row['text']}@{row['label']}\r\n".encode("latin-1"))


def write_prosus(folder: Path, sheet: Sheet) -> None:
    folder.mkdir()
    with ExitStack() as stack:
        writers = {}
        for split in SPLITS:
            file = stack.enter_context(
                (folder / f"{split}.csv").open("w", encoding="utf-8", newline="")
            )
            writers[split] = csv.writer(file, delimiter="\t")
            writers[split].writerow(["", "text", "label"])
        for index, row in enumerate(_plain_rows(sheet, "ProsusAI's")):
            writers[row["split"]].writerow([index, defused(row["text"]), defused(row["label"])])


def _plain_rows(sheet: Sheet, whose: str) -> Iterator[Cells]:
    if sheet.scheme.label_type is not str:
        raise UserError(f"{whose} format holds classes, not scores. Choose another format.")
    for row in sheet.rows:
        if row.get("target") or row["label"] is None:
            lack = "a target entity" if row.get("target") else "an unlabelled sentence"
            raise UserError(f"{whose} format cannot hold {lack}: “{row['text'][:60]}”.")
        yield row
