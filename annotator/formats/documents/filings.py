"""A 10-K's, 10-Q's or 8-K's items, and what its cover page says of it."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from annotator.formats.about import Facts, Piece
from annotator.formats.documents import facts
from annotator.formats.documents.prose import is_title
from annotator.formats.periods import period

_FORM = re.compile(r"(?:FORM|Form) ((?:10-[KQ]|8-K|20-F|6-K)(?:/A)?)")
_PART = re.compile(r"PART (I{1,3}|IV)\b[\s.,:—–-]*", re.IGNORECASE)
_ITEM = re.compile(r"ITEMS? (\d\.\d\d|\d\d?[A-K]?)(?![\w,(])[\s.:—–-]*", re.IGNORECASE)
_SIGNATURES = re.compile(r"SIGNATURES?", re.IGNORECASE)
_SYMBOL = re.compile(r"\b(?!NYSE|LLC|NASDAQ|USD|ADS|THE)([A-Z]{2,5}(?:\.[A-Z])?|[B-Z])\b(?![./(])")
_NO_SYMBOL = re.compile(r"Class [A-Z]|[A-Z]{3,} (?!NYSE|NASDAQ)[A-Z]{3,}")
_TAGGED = re.compile(r"name=\"dei:(\w+)\"[^<>]*>(?:<[^<>/]*>){0,3}([^<>]{1,200})<")
_COVER = 150  # lines
_CONTENTS_GAP = 200  # characters between two entries of a table of contents


def form_of(lines: Sequence[Piece]) -> str:
    """As its cover page names it. Empty for anything but a filing."""
    cover = [line.text for line in lines[:400] if line.text][:40]
    forms = (found[1] for line in cover if (found := _FORM.fullmatch(line)))
    return next(forms, "")


def tagged(source: str) -> Facts:
    """From the inline XBRL of a filing in HTML."""
    if "dei:" not in source:
        return Facts()
    tags = {name: html.unescape(text).strip() for name, text in _TAGGED.findall(source)[::-1]}
    focus = [tags.get(f"DocumentFiscal{part}Focus", "") for part in ("Period", "Year")]
    return Facts(
        kind=tags.get("DocumentType", ""),
        company=tags.get("EntityRegistrantName", ""),
        ticker=tags.get("TradingSymbol", "").upper(),
        period=" ".join(focus) if all(focus) else "",
    )


def of_cover(lines: Sequence[Piece], form: str) -> Facts:
    """Its date is that of its signatures, and never the end of its period."""
    texts = [line.text for line in lines if line.text]
    cover = texts[:_COVER]
    named = (a for a, b in pairwise(cover) if b.lower().startswith("(exact name of"))
    listing = re.search(r"Trading Symbol.{0,400}?(Stock|Shares)(.{0,200})", " ".join(cover), re.I)
    symbol = listing and _SYMBOL.search(_NO_SYMBOL.sub("", listing[2]))
    signed = [n for n, text in enumerate(texts) if _SIGNATURES.fullmatch(text)]
    dates = facts.dates_in(" ".join(texts[signed[-1] : signed[-1] + 12])) if signed else []
    dates += [facts.date_in(text) for text in cover if "date of report" in text.lower()]
    ended = re.search(r"fiscal year ended .{5,15}(\d{4})", " ".join(cover), re.IGNORECASE)
    labeled = (period(text) for text in texts if len(text) < 80 and f"Form {form}" in text)
    return Facts(
        kind=form,
        company=next(named, ""),
        ticker=symbol[1] if symbol else "",
        date=next(filter(None, dates), ""),
        period=f"FY {ended[1]}" if ended else next(filter(None, labeled), ""),
    )


def itemized(lines: Sequence[Piece], form: str) -> Iterator[Piece]:
    """Whatever comes before the first item is boilerplate."""
    headings = _without_contents(lines, dict(_item_headings(lines, form)))
    section, is_cover = None, bool(headings)
    for index, line in enumerate(lines):
        if index in headings:
            section, is_cover = headings[index], False
            line = line._replace(is_heading=len(line.text) < 200 and not _has_body(line.text))
        elif _SIGNATURES.fullmatch(line.text):
            section = None
        yield line._replace(section=section, boilerplate=is_cover)


def _item_headings(lines: Sequence[Piece], form: str) -> Iterator[tuple[int, str]]:
    part = "I"
    for index, line in enumerate(lines):
        text = line.text
        if not text.startswith(("I", "P")):
            continue
        if (found := _PART.match(text)) and is_title(text[:200]):
            part, text = found[1].upper(), text[found.end() :]
        # A sentence may start "Item 1A of our report", and a wrapped line with a reference.
        before = lines[index - 1].text if index else ""
        is_reference = before.endswith((",", " in", " see", " under", " and", " to"))
        if (found := _ITEM.match(text)) and not is_reference:
            rest = text[found.end() :]
            if not rest or rest[0].isupper() or rest[0] == "[":
                # A quarterly report numbers the items of each part from 1.
                yield index, f"Part {part}, " * form.startswith("10-Q") + f"Item {found[1].upper()}"


def _without_contents(lines: Sequence[Piece], headings: dict[int, str]) -> dict[int, str]:
    indices, names = list(headings), list(headings.values())
    if not names or names[0] not in names[1:]:
        return headings
    listed = indices[: names.index(names[0], 1)]
    gaps = [sum(len(line.text) for line in lines[a + 1 : b]) for a, b in pairwise(listed)]
    if not gaps or median(gaps) > _CONTENTS_GAP:
        return headings
    return {index: headings[index] for index in indices[len(listed) :]}


def _has_body(heading: str) -> bool:
    """As in "Item 3. Legal Proceedings. We face no claims." """
    return not is_title(_ITEM.sub("", heading, count=1).partition(". ")[2])
