"""From a document's lines to paragraphs, and from those to sentences and scraps."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from annotator.formats.about import Piece
from annotator.formats.documents.splitting import is_finished, spans
from annotator.formats.table import MAX_SENTENCE_LENGTH

Paragraph = list[Piece]

_BULLET = re.compile(
    r"([•·▪◦●■*†‡–-]\s+|[•▪◦●■*]|\(?(\d{1,2}|[a-z]|[ivx]{2,4})[.)]\s+(?=[\w$\"“'(])|\(\d\))"
)
_WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # scripts that put no space between words
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
# A title leaves these small.
_SMALL_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
_SMALL_WORDS |= {"with", "about", "de", "van", "von", "plc"}
_FIGURE = r"[-(]?[$€£¥]?\s?(\d[\d,.]*|—)\s?\)?\s?%?\)?"
_TABLE_ROW = re.compile(rf"(\s+{_FIGURE}(?<![.,])){{2}}$|\.{{5}}|\t.*\t")
_STAGE_DIRECTION = re.compile(
    r"[(\[](Operator Instructions?|inaudible|indiscernible|technical difficult\w+|crosstalk|ph"
    r"|audio gap)[)\]]",
    re.IGNORECASE,
)
_DANGLING = re.compile(r" (a|an|as|at|by|from|in|of|than|the|to|with)$")
_GLUED = re.compile(r"(?<=[a-z]{2}[.?!])(?=[A-Z][a-z]+ )")  # paragraphs run together by a scraper


def sentences(paragraphs: Iterable[Paragraph]) -> Iterator[Piece]:
    """All of the text. What is no sentence comes as a heading."""
    number = last_turn = 0
    for paragraph in _mended(paragraphs):
        first = paragraph[0]
        number += not first.turn or first.turn != last_turn  # a turn, or a paragraph outside any
        last_turn = first.turn
        if first.is_heading:
            yield first._replace(turn=number)
            continue
        # Left on, a bullet would make the splitter take its whole item for one sentence.
        bare = first._replace(text=_unlisted(first.text))
        for piece in _located_sentences([bare, *paragraph[1:]]):
            text = _unlisted(piece.text)
            is_kept = _is_statement(text, is_listed=bare != first, is_spoken=bool(first.turn))
            yield piece._replace(text=text, turn=number, is_heading=not is_kept)


def is_title(text: str) -> bool:
    """Whether it has no small letter at the start of any word that a title would capitalise."""
    return not _plain_words(text)


def is_prose(text: str) -> bool:
    """Whether a line is some of a sentence, rather than a name or a heading."""
    return _plain_words(text) > 2 or is_finished(text) or text.endswith(("--", "–", "—"))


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
    if not second or line.turn != following.turn or line.is_heading or following.is_heading:
        return False
    if _BULLET.match(second) and (
        is_finished(first) or first.endswith((";", ":", "; and", "; or")) or second[0] in "•▪◦●■"
    ):
        return False
    if _starts_small(second) and not _is_table_row(second):
        return not is_finished(first) or len(first) > 0.6 * width
    is_table = _is_table_row(first) or _is_table_row(second)
    if is_table and not line.speaker:
        return False
    wrapped = len(first) > 0.7 * width and len(first) > (15 if _WIDE.search(first) else 35)
    return wrapped and not first.endswith(":")


def _is_table_row(text: str) -> bool:
    end = text[-60:]
    return not (end[-1] == "." and end[-2:-1].isalpha()) and bool(_TABLE_ROW.search(end))


def _starts_small(text: str) -> bool:
    """As the rest of a sentence does, and "iPhone sales rose" does not."""
    return text[0].islower() and not text[1:2].isupper()


def _unlisted(text: str) -> str:
    for _ in range(3):  # such as "• (a) "
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :].lstrip()
    return text


def _plain_words(text: str) -> int:
    """Those that do not start with a capital, in scripts that have none too."""
    return sum(not word[0].isupper() and word not in _SMALL_WORDS for word in _WORD.findall(text))


def _is_statement(text: str, *, is_listed: bool, is_spoken: bool) -> bool:
    """Anything is, unless it is a heading, a row of a table, or bare figures."""
    if len(text) > MAX_SENTENCE_LENGTH or not (words := _WORD.findall(text)):
        return False
    if _WIDE.search(text):
        return is_finished(text) or len(text) > 25
    plain = _plain_words(text)
    if is_spoken and (is_prose(text) or plain > 1 or text in ("Yes", "No")):
        return True
    if _is_table_row(text) and not (is_listed and plain):
        return False
    if is_finished(text):  # a heading may run into its paragraph, with a full stop
        has_figures = "$" in text or "%" in text
        return len(words) > 1 and (plain > 0 or has_figures or (text.isupper() and len(words) > 8))
    if (is_listed or is_spoken) and not text.endswith(":"):
        return plain > 0 and len(text.split()) > 1
    return plain > 4 and text[0] != "("


def _mended(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """Rejoin a sentence that a page break has cut, across the page number and the running head."""
    held: list[Paragraph] = []  # an unfinished paragraph, and the scraps after it
    for paragraph in paragraphs:
        first, size = paragraph[0], sum(len(piece.text) for piece in paragraph)
        dangles = held and not first.turn and _DANGLING.search(held[0][-1].text)
        is_awaited = bool(dangles) and _plain_words(first.text) > 0
        is_rest = (_starts_small(first.text) or is_awaited) and not first.is_heading
        if held and is_rest and first.turn == held[0][0].turn:
            yield from held[1:]
            held[0] += paragraph
            paragraph, size, held = held[0], size + 80, []
        elif held and size < 40 and len(held) < 5 and not is_finished(first.text):
            held.append(paragraph)
            continue
        yield from held
        held, last = [], paragraph[-1]
        if size > 80 and not (is_finished(last.text) or last.text[-1] in ":;" or last.is_heading):
            held = [paragraph]
        else:
            yield paragraph
    yield from held


def _located_sentences(paragraph: Paragraph) -> Iterator[Piece]:
    texts = [_GLUED.sub(" ", " ".join(_STAGE_DIRECTION.sub("", p.text).split())) for p in paragraph]
    texts = [t if re.search(r"\w-$", t[-2:]) or _WIDE.search(t[-2:]) else f"{t} " for t in texts]
    ends = list(accumulate(map(len, texts)))
    whole = "".join(texts)
    for start, end in spans(whole):
        yield paragraph[bisect_right(ends, start)]._replace(text=whole[start:end].strip())
