"""From the lines or paragraphs that any reader gives, to documents that know what they are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from unicodedata import normalize

from annotator.formats import limits
from annotator.formats.about import Correction, Document, Facts, Piece
from annotator.formats.documents import articles, boilerplate, facts, filings, prose, transcripts
from annotator.formats.table import Line, Table
from model_core.errors import UserError

_ODD_SPACES = re.compile("[\0-\x08\x0b-\x1f\xa0]")  # and control characters
_HEAD = 16  # lines, in which a document says what it is


def tables(
    name: str, pieces: Iterable[Piece], *, is_wrapped: bool = False, known: Facts = Facts()
) -> Iterator[Table]:
    """One, or one for each article of a news export. `known` is what the file's format states."""
    lines = collected(name, pieces)
    found = [
        (f"{name}, article {number}", _assembled(name, *articles.read(article), is_wrapped))
        for number, article in enumerate(articles.separated(lines), 1)
    ]
    found = found or [(name, document(name, lines, is_wrapped=is_wrapped, known=known))]
    if not any(each.sentences for _, each in found):
        raise UserError(f"{name} holds no sentences.")
    is_unread = transcripts.says_so(lines) and not any(each.speakers for _, each in found)
    remarks = ("it seems to be a transcript, but no speakers were found",) if is_unread else ()
    return (replace(table(n, each), left_out=remarks) for n, each in found if each.sentences)


def collected(name: str, pieces: Iterable[Piece]) -> list[Piece]:
    """A document's lines or paragraphs, unless they are too many or too long."""
    found, size = [], 0
    for piece in limits.DOCUMENT_PARTS.capped(name, pieces):
        size += len(piece.text)
        limits.DOCUMENT_TEXT.check(name, size)
        if not (piece.text.isascii() and piece.text.isprintable()):
            piece = piece._replace(text=normalize("NFC", _ODD_SPACES.sub(" ", piece.text)).strip())
        found.append(piece)
    return found


def document(
    name: str, lines: Sequence[Piece], *, is_wrapped: bool = False, known: Facts = Facts()
) -> Document:
    """What the content says comes first, and the file's name second."""
    if form := filings.form_of(lines):
        found, lines = filings.of_cover(lines, form), list(filings.itemized(lines, form))
    elif spoken := transcripts.attributed(lines):
        first_turn = next((n for n, line in enumerate(spoken) if line.turn), 0)
        found, lines = Facts(kind="call").over(_of_head(lines[:first_turn], 60)), spoken
    else:
        found = _of_head(lines, _HEAD)
    # An email's own date and subject are not those of the call that it forwards.
    found = found.over(known) if known.kind == "email" and found.kind else known.over(found)
    named = (
        " ".join(filter(None, (found.company, found.period, found.kind))) if found.company else ""
    )
    return _assembled(name, found.over(Facts(named)).over(facts.of_name(name)), lines, is_wrapped)


def table(name: str, found: Document) -> Table:
    stated = {"date": found.facts.date, "ticker": found.facts.ticker}
    stated = {key: value for key, value in stated.items() if value}
    optional = "page", "speaker", "role", "section"
    used = [key for key in optional if any(getattr(row, key) for row in found.sentences)]
    own = ["text", *used, "turn", "boilerplate"]

    def lines() -> Iterator[Line]:
        for number, row in enumerate(found.sentences, 1):
            yield number, {key: getattr(row, key) for key in own} | stated

    return Table(name, [*own, *stated], lines, running_text=True, unit="sentence", document=found)


def corrected(found: Table, correction: Correction) -> Table:
    if found.document is None or correction == Correction():
        return found
    again = table(found.name, found.document.corrected(correction))
    return replace(again, left_out=found.left_out, encoding=found.encoding)


def _of_head(lines: Sequence[Piece], count: int) -> Facts:
    return facts.of_head([line.text for line in lines[: 10 * count] if line.text][:count])


def _assembled(name: str, found: Facts, lines: Sequence[Piece], is_wrapped: bool) -> Document:
    paragraphs = prose.unwrapped(lines) if is_wrapped else ([line] for line in lines if line.text)
    pieces = list(limits.DOCUMENT_PARTS.capped(name, prose.sentences(paragraphs)))
    kept = boilerplate.marked(piece for piece in pieces if not piece.is_heading)
    left_out = [piece for piece in pieces if piece.is_heading and any(map(str.isalnum, piece.text))]
    return Document(found, list(kept), left_out)
