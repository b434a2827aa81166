"""PDF files that have a text layer. pdfium is not thread-safe: read from one thread only."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

lazy import pypdfium2
lazy from pypdfium2 import raw

from annotator.formats import limits
from annotator.formats.about import Piece
from annotator.formats.documents import speakers, structure
from annotator.formats.table import Table
from model_core.errors import UserError

_STREAM = re.compile(rb"stream\r?\n(.*?)(?:endstream|\Z)", re.DOTALL)
_DIGITS_AFTER_TEXT = re.compile(r"(?<=\S)(?:\r\n)?(?P<digits>\d(?:,?\d){0,30})(?P<gap>\s*)")
_MARGIN = 5  # lines at the top and the bottom of a page that may be a running head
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
    blank = (f"{scanned} of its {len(pages)} pages are scans or blank",) * bool(scanned)
    for table in structure.tables(path.name, _pieces(pages), is_wrapped=True):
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

    def named(found: re.Match[str]) -> str:
        index = raw.FPDFText_GetCharIndexFromTextIndex(page, found.start())
        return "\xad" if raw.FPDFText_IsHyphen(page, index) == 1 else "\0"

    text = _without_footnote_marks(page, re.sub(_UNKNOWN, named, page.get_text_range()))
    for letters, pattern in _LIGATURES.items():
        text = pattern.sub(letters, text)
    text = re.sub(r"\0(?=\w)", "fi", text).replace("\0", "")
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # A hyphen at a line's end belongs to the word only if the page has that word whole elsewhere.
    text = re.sub(
        r"(\w+)\xad(\w+)", lambda f: f[1] + "-" * _is_compound(f[1], f[2], text) + f[2], text
    )
    return [line.strip() for line in text.replace("\xad", "-").splitlines() if line.strip()]


def _without_footnote_marks(page: Any, text: str) -> str:
    """They are small raised digits. pdfium breaks the line after one, wherever it stands."""

    def extent(at: int) -> tuple[float, float]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(page, at)
        return page.get_charbox(index, loose=True)[1::2] if index >= 0 else (0, 0)

    def kept(found: re.Match[str]) -> str:
        (base, top), end = extent(found.start() - 1), found.end("digits")
        while end > found.start("digits"):
            low, high = extent(end - 1)
            if not (0 < high - low < 0.85 * (top - base) and top > low > base + 0.1 * (top - base)):
                break
            end -= 1
        if end == found.end("digits"):
            return found[0]
        goes_on = found.end() < len(text) and abs(extent(found.end())[0] - base) < (top - base) / 3
        gap = " " * text[found.end() : found.end() + 1].isalnum() if goes_on else found["gap"]
        return text[found.start() : end].rstrip() + gap

    return _DIGITS_AFTER_TEXT.sub(kept, text)


def _is_compound(first: str, second: str, text: str) -> bool:
    if first + second in text:
        return False
    words = (re.search(rf"(?<![\w\xad]){part}(?![\w\xad])", text) for part in (first, second))
    return not (first + second).isalpha() or second[0].isupper() or any(words)


def _pieces(pages: list[list[str]]) -> Iterator[Piece]:
    """The running heads come once, at the start, since they may say what the document is."""

    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    edges = Counter(s for lines in pages for s in {*map(shape, lines[:_MARGIN] + lines[-_MARGIN:])})
    # A speaker's name may often fall at the edge of a page, but it is within pages too.
    within = Counter(shape(line) for lines in pages for line in lines[_MARGIN:-_MARGIN])

    def is_head(line: str) -> bool:
        count = edges[shape(line)]
        is_usual = count >= max(2, 0.3 * len(pages), 3 * within[shape(line)])
        return shape(line) == "0" or (is_usual and not speakers.is_announcement(line))

    heads, body = dict[str, Piece](), list[Piece]()
    for page, lines in enumerate(pages, 1):
        top, bottom = (len(list(takewhile(is_head, each))) for each in (lines, lines[::-1]))
        for index, line in enumerate(lines):
            if top <= index < len(lines) - bottom:
                body.append(Piece(line, page))
            elif shape(line) != "0":
                heads.setdefault(shape(line), Piece(line, page, is_heading=True))
    yield from heads.values()
    yield from body
