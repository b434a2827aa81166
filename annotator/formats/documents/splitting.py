"""Where sentences end: sentencex's boundaries, mended for the abbreviations of finance."""

import re
from collections.abc import Iterator

import sentencex

_CLOSERS = "\"'”’)]」』）"
_ENDS = tuple(".?!。？！．…")
# A full stop after these does not end a sentence: never; not before a number; or only before a
# word that often opens one.
_UNFINISHED = re.compile(
    r"\b(approx|vs|e\.g|i\.e|incl|excl|ex|Messrs|Mr|Mrs|Ms|Dr|St|Prof)\.$"
    r"|^(Item|Part|Note) \w{1,3}\.$"
)
_BEFORE_NUMBER = re.compile(r"\b(Nos?|Vol|Fig|pp?|est|Rs|ca|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.$")
_SHORT_FORMS = r"U\.S|U\.K|E\.U|Inc|Corp|Co|Ltd|Mfg|Eng|Intl|Bros|Dept|Assn|Jr|[Qq]tr|et al"
_ABBREVIATED = re.compile(rf"\b({_SHORT_FORMS}|[A-Z][a-z]+ [A-Z])\.$")
_OPENERS = (
    "The A An We I It In On At As And But So Our This That These Those There They He She You If "
    "For However While Its Their Now What When With Overall Given Let Yes No Is Are Do Can How Why "
    "Revenue Revenues Sales Margins Costs Profit Earnings Demand Prices Orders Growth"
)
_OPENER = re.compile(rf"(?:{_OPENERS.replace(' ', '|')})\b(?![.-])")
_STOP = re.compile(r"[.?!][\"”’)\]]? (?=[A-Z])")
_AFTER_A_WORD = re.compile(rf"(\b({_SHORT_FORMS}|No)|[a-z]{{2}}|\d\d)\. $|[\"”’)\]] $")
_TIME_ZONE = re.compile(r"\(?(Pacific|Eastern|Central|Mountain|London|[A-Z]{1,3}T)\b")
_WINDOW = 20_000  # characters split at once


def split(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in spans(text)]


def is_finished(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_ENDS)


def spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in sorted({*_boundaries(text), *_missed_ends(text)}):
        before, after = text[max(start, end - 40) : end].strip(), text[end : end + 20].lstrip()
        if end == len(text) or not _goes_on(before, after.split(" ")[0]):
            if text[start:end].strip():
                yield start, end
            start = end


def _missed_ends(text: str) -> Iterator[int]:
    """sentencex splits nothing within quotes, and takes words such as "May" for abbreviations."""
    for found in _STOP.finditer(text):
        before = text[max(found.start() - 8, 0) : found.end()]
        is_opened = _OPENER.match(text, found.end()) and _AFTER_A_WORD.search(before)
        if is_opened or before.lower().endswith(" may. "):
            yield found.end()


def _goes_on(before: str, word: str) -> bool:
    return bool(
        _UNFINISHED.search(before)
        or (word.islower() and word[0].isalpha())
        or word.startswith((",", ";", ")"))
        or (word == "—" and before.partition(",")[0].isupper())  # a dateline
        or (_ABBREVIATED.search(before) and not _OPENER.match(word))
        or (before.endswith(("a.m.", "p.m.")) and _TIME_ZONE.match(word))
        or (word[:1].isdigit() and _BEFORE_NUMBER.search(before))
    )


def _boundaries(text: str) -> Iterator[int]:
    """A window at a time, so that one enormous line costs no more than its length."""
    if text.isascii() and not any(mark in text.rstrip()[:-1] for mark in ".?!"):
        yield len(text)
        return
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
