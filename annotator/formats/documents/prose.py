"""From a document's lines and paragraphs to the sentences that an analyst would accept."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import sentencex

from annotator.formats import limits
from annotator.formats.table import MAX_SENTENCE_LENGTH, Line, Table
from model_core.errors import UserError

_CLOSERS = "\"'”’)]」』）"
_ENDS = tuple(".?!。？！．")
_BULLET = re.compile(
    r"([•·▪◦●■*†‡–-]\s+|[•▪◦●■*]|\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)]\s+(?=\w)|\(\d\))"
)
_WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # scripts that put no space between words
# A full stop after these does not end a sentence: never, or not before a number.
_UNFINISHED = re.compile(
    r"(\b(approx|vs|e\.g|i\.e|incl|excl|Messrs|Mr|Mrs|Ms|Dr|St)|^(Item|Part|Note) \w{1,3}|"
    r"\b[A-Z][a-z]+ [A-Z])\.$"
)
_BEFORE_NUMBER = re.compile(r"\b(Nos?|Vol|Fig|pp?|est|Rs|ca|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$")
_TIME_ZONE = re.compile(r"\(?(Pacific|Eastern|Central|Mountain|London|[A-Z]{1,3}T)\b")
_FORM_FILLER = re.compile(r"[☐☒]|^(\w+ herewith|Not applicable|All rights reserved)\.$")
_SMALL_WORDS = {"a", "an", "and", "for", "in", "of", "on", "the", "to"}  # a title leaves them small
_FIGURE = r"[-(]?[$€£¥]?\s?(\d[\d,.]*|—)\s?\)?\s?%?\)?"
_TABLE_ROW = re.compile(rf"(\s+{_FIGURE}(?<![.,])){{2}}$|\.{{4}}|\t.*\t")
_STAGE_DIRECTION = re.compile(r"\((Operator Instructions|inaudible|technical difficulty)\)", re.I)
_GLUED = re.compile(r"(?<=[a-z]{2}[.?!])(?=[A-Z][a-z]+ )")  # paragraphs run together by a scraper
_WINDOW = 20_000  # characters split at once


class Piece(NamedTuple):
    """A line or a paragraph."""

    text: str
    page: int | None = None
    speaker: str | None = None


Paragraph = list[Piece]


def collected(name: str, pieces: Iterable[Piece]) -> list[Piece]:
    """A document's lines or paragraphs, unless they are too many or too long."""
    found, size = [], 0
    for piece in limits.DOCUMENT_PARTS.capped(name, pieces):
        size += len(piece.text)
        limits.DOCUMENT_TEXT.check(name, size)
        found.append(piece)
    return found


def document(name: str, paragraphs: Iterable[Paragraph]) -> Table:
    found = list(limits.DOCUMENT_PARTS.capped(name, sentences(paragraphs)))
    rows = [piece for piece in found if piece]
    fragments = len(found) - len(rows)
    if not rows:
        raise UserError(f"{name} holds no sentences.")
    columns = [key for key in Piece._fields if any(getattr(row, key) for row in rows)]

    def lines() -> Iterator[Line]:
        for number, row in enumerate(rows, 1):
            yield number, {key: getattr(row, key) for key in columns}

    left_out = (f"headings, table cells and fragments left out: {fragments:,}",) * bool(fragments)
    return Table(name, columns, lines, running_text=True, unit="sentence", left_out=left_out)


def sentences(paragraphs: Iterable[Paragraph]) -> Iterator[Piece | None]:
    """Each sentence with its page and speaker, and None for each scrap that is not one."""
    for paragraph in _mended(paragraphs):
        # Left on, a bullet would make the splitter take its whole item for one sentence.
        first = paragraph[0]._replace(text=_unlisted(paragraph[0].text))
        for piece in _located_sentences([first, *paragraph[1:]]):
            text = _unlisted(piece.text)
            is_kept = is_sentence(text, listed=first != paragraph[0])
            yield piece._replace(text=text) if is_kept else None


def _unlisted(text: str) -> str:
    for _ in range(3):  # such as "• (a) "
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :].lstrip()
    return text


def unwrapped(lines: Sequence[Piece]) -> Iterator[Paragraph]:
    """Rejoin hard-wrapped lines. A short line ends its paragraph; a table's row stands alone."""
    lengths = sorted(len(line.text) for line in lines if line.text)
    paragraph: Paragraph = []
    for index, line in enumerate(lines):
        if paragraph:
            nearby = max(len(other.text) for other in lines[max(index - 4, 0) : index + 3])
            width = min(nearby, lengths[len(lengths) * 9 // 10])
            if not _runs_on(paragraph[-1], line, width):
                yield paragraph
                paragraph = []
        if line.text:
            paragraph.append(line)
    if paragraph:
        yield paragraph


def _runs_on(line: Piece, following: Piece, width: int) -> bool:
    first, second = line.text, following.text
    if not second or line.speaker != following.speaker:
        return False
    if _BULLET.match(second) and (
        is_finished(first) or first.endswith((";", ":", "; and", "; or")) or not second[0].isalnum()
    ):
        return False
    if second[0].islower() and not _TABLE_ROW.search(second[-60:]):
        return not is_finished(first) or len(first) > 0.6 * width
    if _TABLE_ROW.search(first[-60:]) or _TABLE_ROW.search(second[-60:]):
        return False
    wrapped = len(first) > 0.7 * width and len(first) > (15 if _WIDE.search(first) else 35)
    return wrapped and not first.endswith(":")


def split(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in _spans(text)]


def is_finished(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_ENDS)


def is_sentence(text: str, *, listed: bool = False) -> bool:
    """An item of a list needs no full stop, as long as it reads like a statement."""
    if len(text) > MAX_SENTENCE_LENGTH or sum(map(str.isalpha, text)) < 0.35 * len(text):
        return False
    if _FORM_FILLER.search(text):
        return False
    if _WIDE.search(text):
        return len(text) > 5 and is_finished(text)
    words = text.split()
    if (
        len(words) < 2
        or (words[0].islower() and words[0].isalpha())
        or "...." in text
        or (len(words) < 5 and text.endswith("..."))
    ):
        return False
    small = sum(
        word[0].islower() or (word[0].isalpha() and word[0].upper() == word[0].lower())
        for word in words
    )
    if {word for word in words if word[0].islower()} & _SMALL_WORDS and small == sum(
        word in _SMALL_WORDS for word in words
    ):
        return False  # a heading that runs into its paragraph
    if is_finished(text):
        return small > (len(words) > 4) or (text.isupper() and len(words) > 8)
    return listed and small > 4 and text[0].isupper() and not text.endswith((":", ";", ",", " and"))


def _mended(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """Rejoin a sentence that a page break has cut, across the page number and the running head."""
    held: list[Paragraph] = []  # an unfinished paragraph, and the scraps after it
    for paragraph in paragraphs:
        size = sum(len(piece.text) for piece in paragraph)
        if held and paragraph[0].text[0].islower():
            yield from held[1:]
            held[0] += paragraph
            paragraph, size, held = held[0], size + 80, []
        elif held and size < 40 and len(held) < 5:
            held.append(paragraph)
            continue
        yield from held
        held = []
        if size > 80 and not is_finished(paragraph[-1].text) and paragraph[-1].text[-1] not in ":;":
            held = [paragraph]
        else:
            yield paragraph
    yield from held


def _located_sentences(paragraph: Paragraph) -> Iterator[Piece]:
    texts = [_GLUED.sub(" ", " ".join(_STAGE_DIRECTION.sub("", p.text).split())) for p in paragraph]
    texts = [t if re.search(r"\w-$", t[-2:]) or _WIDE.search(t[-2:]) else f"{t} " for t in texts]
    ends = list(accumulate(map(len, texts)))
    whole = "".join(texts)
    for start, end in _spans(whole):
        yield paragraph[bisect_right(ends, start)]._replace(text=whole[start:end].strip())


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _boundaries(text):
        before, after = text[max(start, end - 40) : end].strip(), text[end : end + 20].split(" ")[0]
        goes_on = (
            _UNFINISHED.search(before)
            or (after.islower() and after[0].isalpha())
            or (before.endswith(("a.m.", "p.m.")) and _TIME_ZONE.match(after))
            or (after[:1].isdigit() and _BEFORE_NUMBER.search(before))
        )
        if end == len(text) or not goes_on:
            if text[start:end].strip():
                yield start, end
            start = end


def _boundaries(text: str) -> Iterator[int]:
    """sentencex's, a window at a time so that one enormous line costs no more than its length."""
    start = 0
    while start < len(text):
        found = sentencex.get_sentence_boundaries("en", text[start : start + _WINDOW])
        ends = [start + boundary["end_index"] for boundary in found] or [start + _WINDOW]
        if start + _WINDOW >= len(text):
            ends[-1] = len(text)
        elif len(ends) > 1:
            ends.pop()  # the window cut this one short
        yield from ends
        start = ends[-1]
