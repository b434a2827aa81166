"""How much FinLabel reads. The limits lie above real use, and aim to keep a reader under 3 GB."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from model_core.errors import UserError


class Limit(NamedTuple):
    most: int
    of: str  # what is counted, as a message names it
    advice: str = "Split it into parts."

    def check(self, name: str, count: int) -> None:
        if count > self.most:
            raise self.refusal(name)

    def capped[T](self, name: str, items: Iterable[T]) -> Iterator[T]:
        most = self.most
        for count, item in enumerate(items):
            if count == most:
                raise self.refusal(name)
            yield item

    def refusal(self, name: str) -> UserError:
        is_size = self.of.startswith("bytes")
        amount = f"{self.most / 1e6:,g} MB{self.of[5:]}" if is_size else f"{self.most:,} {self.of}"
        return UserError(f"{name} is past the limit of {amount}. {self.advice}")


STREAMED_FILE = Limit(2_000_000_000, "bytes for this kind of file")
LOADED_FILE = Limit(200_000_000, "bytes for this kind of file")
MARKDOWN_FILE = Limit(10_000_000, "bytes for this kind of file")

ROWS = Limit(5_000_000, "rows")
REPEATS = Limit(200_000, "rows with the same sentence", "Is the right column taken for the text?")
COLUMNS = Limit(16_384, "columns", "Leave some out.")
CELLS = Limit(200_000_000, "cells")

LINES = Limit(ROWS.most, "lines")
CSV_LINES = Limit(20_000_000, "lines")  # prices, which are read in bulk, may have this many
LINE_LENGTH = Limit(10_000_000, "characters in one line or row", "Give each record its own line.")
JSON_ITEMS = Limit(15_000_000, "keys and values", "Save it as JSON Lines, or split it into parts.")

DOCUMENT_TEXT = Limit(50_000_000, "characters of text in one document")
DOCUMENT_PARTS = Limit(1_000_000, "lines, paragraphs or sentences in one document")
HTML_TAGS = Limit(5_000_000, "tags")
MARKDOWN_MARKS = Limit(500_000, "lines and formatting marks")
MARKDOWN_DEPTH = Limit(100, "levels of nesting", "Flatten its lists and quotations.")
WORD_TAGS = Limit(5_000_000, "XML tags and attributes")

ARCHIVE_MEMBERS = Limit(10_000, "files in one archive", "Unpack it, and import the folder.")
UNPACKED = Limit(200_000_000, "bytes when unpacked")
UNPACKED_WORKBOOK = Limit(500_000_000, "bytes when unpacked", "Save it as CSV.")
WORKBOOK_TEXT = Limit(500_000_000, "bytes of text in its cells", "Save it as CSV.")
WORKBOOK_CELLS = Limit(
    15_000_000,
    "cells, counting the empty ones between them",
    "Delete any stray cell far from the rest, or save it as CSV.",
)
PDF_PAGE = Limit(50_000_000, "bytes for one page when unpacked", "Save its text as a TXT file.")
UNPACKED_PARQUET = Limit(2_000_000_000, "bytes when unpacked")
PARQUET_CHUNK = Limit(
    1_000_000_000, "bytes in one row group when unpacked", "Save it with smaller row groups."
)
PARQUET_BATCH = Limit(
    200_000_000, "bytes in a few rows when unpacked", "Shorten its largest cells."
)
UNPACKED_BUNDLE = Limit(2_000_000_000, "bytes when unpacked", "Ask for a smaller one.")
BUNDLE_LINE = Limit(30_000_000, "bytes for one sentence when unpacked", "Ask for it again.")
