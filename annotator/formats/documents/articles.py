"""News exports, such as Nexis and Factiva save: many articles in one file."""

import re
from collections.abc import Iterator, Sequence

from annotator.formats.about import Facts, Piece
from annotator.formats.documents import facts
from annotator.formats.documents.splitting import is_finished

_START = re.compile(r"\d+ of \d+ DOCUMENTS?")
_END = re.compile(r"End of Document|Document [A-Za-z0-9]{20,30}")
_FIELD = re.compile(
    r"(BYLINE|SECTION|LENGTH|DATELINE|LOAD-DATE|LANGUAGE|PUBLICATION-TYPE|JOURNAL-CODE|GRAPHIC"
    r"|SUBJECT|EDITION|COMPANY|TICKER|INDUSTRY|PERSON|GEOGRAPHIC|DOCUMENT-TYPE|HIGHLIGHT): ?.*"
    r"|Body|Classification|[\d,]+ words|English|Copyright .*|All Rights Reserved\.?|\(c\) .*",
    re.IGNORECASE,
)


def separated(lines: Sequence[Piece]) -> list[Sequence[Piece]]:
    """Each article's lines. Empty for anything but an export."""
    starts = [index + 1 for index, line in enumerate(lines) if _START.fullmatch(line.text)]
    ends = [index for index, line in enumerate(lines) if _END.fullmatch(line.text)]
    if starts:  # before the first there is only the request that made the export
        ends = [*(start - 1 for start in starts[1:]), len(lines)]
    else:
        starts = [0, *(end + 1 for end in ends)]
    return [lines[start:end] for start, end in zip(starts, ends, strict=False)]


def read(lines: Sequence[Piece]) -> tuple[Facts, list[Piece]]:
    """Its headline, source, date and fields become headings."""
    fields = [n for n, line in enumerate(lines[:60]) if _FIELD.fullmatch(line.text)]
    body = next((n for n, line in enumerate(lines) if _is_body(line.text, n, fields)), len(lines))
    head = [line.text for line in lines[:body] if line.text]
    date = next(filter(None, map(facts.date_in, head)), "")
    titles = [text for text in head if not (_FIELD.fullmatch(text) or facts.date_in(text))]
    ticker = facts.of_head([line.text for line in lines[:60]]).ticker
    found = Facts(max(titles, key=_title_size, default=""), "news", ticker=ticker, date=date)
    return found, list(_with_headings(lines, body))


def _is_body(text: str, index: int, fields: Sequence[int]) -> bool:
    is_past_head = not fields or index > fields[0]
    return is_past_head and not _FIELD.fullmatch(text) and (is_finished(text) or len(text) > 65)


def _title_size(text: str) -> tuple[int, int]:
    """A headline has more small words than a newspaper's name has."""
    return sum(word.islower() for word in text.split()), len(text)


def _with_headings(lines: Sequence[Piece], body: int) -> Iterator[Piece]:
    for index, line in enumerate(lines):
        is_field = bool(_FIELD.fullmatch(line.text)) and not line.text[:1].islower()
        yield line._replace(is_heading=line.is_heading or index < body or is_field)
