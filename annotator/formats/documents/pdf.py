"""PDF files that have a text layer. pdfium is not thread-safe: read from one thread only."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotator.formats import limits
from annotator.formats.documents import prose, transcripts
from annotator.formats.table import Table
from model_core.errors import UserError

_STREAM = re.compile(rb"stream\r?\n(.*?)(?:endstream|\Z)", re.DOTALL)
_MARGIN = 3  # lines at the top and the bottom of a page that may be a running head
# Pdfium's mark for a line-end hyphen, and for a glyph that the font leaves unnamed.
_UNKNOWN = "\ufffe"
# Unnamed glyphs inside words are ligatures. These stems tell which; any other is "fi".
_LIGATURES = {
    "ffi": re.compile(
        r"(?<=\b[oe])\0(?=c)|(?<=[sd][ui])\0(?=c|x)|(?<=\ba)\0(?=l|rm)|(?<=tra)\0", re.I
    ),
    "fl": re.compile(
        r"\0(?=ow|uct|uen|at|ex|ec[t]|oor|oat|eet|ight|ict|ag|ood)(?<!\b[ae]\0)", re.I
    ),
    "ff": re.compile(
        r"(?<=\b[aeo])\0|(?<=[sd][ui])\0(?=er)|(?<=\w)\0(?=s?(?!\w)|ing|ed\b)(?<!ti\0)(?<!ci\0)(?<!ri\0(?=ed))",
        re.I,
    ),
}


def read(path: Path) -> Iterator[Table]:
    import pypdfium2

    _check_streams(path)
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            pages, size = [], 0
            for page in document:
                text = page.get_textpage()
                size += text.count_chars()
                limits.DOCUMENT_TEXT.check(path.name, size)
                pages.append(_lines(text))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UserError(
                f"{path.name} is locked with a password. Save a copy without one."
            ) from error
        raise UserError(f"{path.name} is damaged, or is not a PDF.") from error
    scanned = sum(not lines for lines in pages)
    if scanned == len(pages):
        raise UserError(
            f"{path.name} is a scan, with no text in it. Run text recognition (OCR) on it."
        )
    pieces = [
        prose.Piece(line, number)
        for number, lines in enumerate(_without_running_heads(pages), 1)
        for line in lines
    ]
    table = prose.document(path.name, prose.unwrapped(list(transcripts.attributed(pieces))))
    blank = (f"{scanned} of its {len(pages)} pages are scans or blank",) * bool(scanned)
    yield replace(table, left_out=table.left_out + blank)


def _check_streams(path: Path) -> None:
    """pdfium unpacks a page's instructions whole, whatever their size. It leaves pictures be."""
    for found in _STREAM.finditer(data := path.read_bytes()):
        header = data[max(found.start() - 2000, 0) : found.start()].rpartition(b" obj")[2]
        if not re.search(rb"/Subtype\s*/Image|/EmbeddedFile", header):
            with suppress(zlib.error):  # not packed, or not in this way
                content = zlib.decompressobj().decompress(found[1], limits.PDF_PAGE.most + 1)
                limits.PDF_PAGE.check(path.name, len(content))


def _lines(page: Any) -> list[str]:
    from pypdfium2 import raw

    def named(found: re.Match[str]) -> str:
        index = raw.FPDFText_GetCharIndexFromTextIndex(page, found.start())
        return "\xad" if raw.FPDFText_IsHyphen(page, index) == 1 else "\0"

    text = re.sub(_UNKNOWN, named, page.get_text_range())
    for letters, pattern in _LIGATURES.items():
        text = pattern.sub(letters, text)
    text = re.sub(r"\0(?=\w)", "fi", text).replace("\0", "")
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # A hyphen at a line's end belongs to the word only if the page has that word whole elsewhere.
    text = re.sub(
        r"(\w+)\xad(\w+)", lambda f: f[1] + "-" * _is_compound(f[1], f[2], text) + f[2], text
    )
    return [line.strip() for line in text.replace("\xad", "-").splitlines() if line.strip()]


def _is_compound(first: str, second: str, text: str) -> bool:
    if first + second in text:
        return False
    words = (re.search(rf"(?<![\w\xad]){part}(?![\w\xad])", text) for part in (first, second))
    return not (first + second).isalpha() or second[0].isupper() or any(words)


def _without_running_heads(pages: list[list[str]]) -> Iterator[list[str]]:
    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    edges = Counter(s for lines in pages for s in {*map(shape, lines[:_MARGIN] + lines[-_MARGIN:])})

    def is_head(line: str) -> bool:
        return shape(line) == "0" or edges[shape(line)] >= max(2, 0.3 * len(pages))

    for lines in pages:
        inner = range(_MARGIN, len(lines) - _MARGIN)
        yield [line for index, line in enumerate(lines) if index in inner or not is_head(line)]
