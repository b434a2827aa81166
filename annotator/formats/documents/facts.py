"""A document's date, ticker and fiscal period: from its first lines, and from its file's name."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from annotator.formats import values
from annotator.formats.about import Facts
from annotator.formats.documents.prose import is_title
from annotator.formats.documents.splitting import is_finished
from annotator.formats.periods import QUARTERS, YEAR, period

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![^\W_])(?:{_MONTH}[ -]{_DAY} ?,?[ -]{YEAR}|{_DAY}[ -]{_MONTH},?[ -]{YEAR}"
    rf"|{YEAR}[-. ](?:\d\d|{_MONTH})[-. ]\d\d|\d\d?[/.-]\d\d?[/.-]{YEAR})(?!\d)",
    re.IGNORECASE,
)
_PACKED_DATE = re.compile(rf"(?<!\d){YEAR}[01]\d[0-3]\d(?!\d)")
_END_OF_PERIOD = re.compile(
    r"\b(end(ed|ing|s)?|as (of|at)|through|since|until|due)( on)?:? *$", re.I
)
_DATELINE = re.compile(r" ?(\(|/|—|–|-)")
# EDGAR names a filing for the end of its period, weeks before anyone could read it.
_EDGAR_NAME = re.compile(r"[a-z]+-(10[kq]_)?\d{8}")

_TICKER = r"[A-Z]{1,5}(?:\.[A-Z])?"
_EXCHANGE = r"(?i:NYSE|Nasdaq|AMEX|TSX|LSE|ASX|OTC)[A-Za-z ]{0,22}"
_LISTED = re.compile(rf"\b{_EXCHANGE}: ?({_TICKER})\b")
_TRAILING_NAME = re.compile(r"(?:\b[A-Z][\w&.,'’-]* (?:& )?){1,6}\(?$")
_IN_TITLE = re.compile(
    rf"\( ?({_TICKER})(?:[ -]US)? ?(?:[-+]?\d[\d.]* ?%)? ?\)|\b([A-Z]{{1,5}})\.(?:N|O|OQ|K) -"
    rf"|\b({_TICKER}) US Equity|\b(?:Ticker|Symbol): ({_TICKER})\b"
)
_NOT_TICKERS = frozenset(
    "AI AM CALL CEO CFO CET COPY DRAFT ECB EDT EPS ESG EST ET EU FED FINAL FOMC FY GAAP GMT IPO "
    "IR MDA MEMO NEWS NOTE NOTES NYSE PDF PM PR PT QA SEC TEST UK US USD UTC A I Q".split()
)
_IN_NAMES = re.compile(
    r"\b(10-?[KQ]|8-?K|20-?F|6-?K|EX-?\d[\d.]*|Q[1-4]|FY ?\d*|\d+|earnings|call|transcript|release"
    r"|press|results|report|annual|filing|conference|remarks|corrected|final)\b",
    re.IGNORECASE,
)
_REPORTING = re.compile(r"\b(?:Earnings|Reports|Announces)\b")
_SPACED = re.compile(r"\b[A-Z] [A-Z] ")  # as a PDF gives letters that stand far apart
_HEAD_LENGTH = 3000


def of_head(lines: Sequence[str]) -> Facts:
    """`lines` are the first few. A date or a bare ticker within a sentence may be anyone's."""
    lines = [line[:_HEAD_LENGTH] for line in lines]
    headings = [line for line in lines if len(line) < 200 and _is_heading(line)]
    top, whole = " ".join(headings), " ".join(lines)[:_HEAD_LENGTH]
    in_title = {"".join(found) for found in _IN_TITLE.findall(top)} - _NOT_TICKERS
    listed = (
        found for found in _LISTED.finditer(whole) if _is_subject(whole[: found.start()], top)
    )
    tickers = {found[1] for found in listed} or in_title
    titles = (line for line in headings if period(line) or _REPORTING.search(line))
    title = next((line for line in titles if len(line) > 12 and not _SPACED.search(line)), "")
    # A web page is dated when it was posted, and the call in it beside its period.
    dated = sorted(headings, key=lambda line: not period(line))
    dates = [*map(_dateline, lines), *map(date_in, dated)]
    return Facts(
        title=title,
        company=_company(title),
        ticker=tickers.pop() if len(tickers) == 1 else "",
        date=next(filter(None, dates), ""),
        period=period(top),
    )


def of_name(name: str) -> Facts:
    """A ticker only where it is all that the name says beside dates, forms and periods."""
    stem = PurePosixPath(name).stem
    text = stem.replace("_", " ")
    packed = "" if _EDGAR_NAME.match(stem) else "".join(_PACKED_DATE.findall(text)[:1])
    rest = _DATE.sub(" ", text)
    for pattern in (*QUARTERS, _IN_NAMES):
        rest = pattern.sub(" ", rest)
    words = re.findall(r"\w+(?:\.\w+)?", rest)
    is_ticker = len(words) == 1 and re.fullmatch(_TICKER, words[0]) and words[0] not in _NOT_TICKERS
    return Facts(
        title=stem,
        ticker=words[0] if is_ticker else "",
        date=max(dates_in(text), default="") or (packed and values.parse_date(packed)) or "",
        period=period(text),
    )


def dates_in(text: str) -> list[str]:
    """Those that are clear, and are not the end of a period."""
    found = (
        values.clear_date(each[0])
        for each in _DATE.finditer(text)
        if not _END_OF_PERIOD.search(text[max(each.start() - 20, 0) : each.start()])
    )
    return list(filter(None, found))


def date_in(text: str) -> str:
    return next(iter(dates_in(text)), "")


def _is_subject(before: str, headings: str) -> bool:
    """Whether the company that this text ends with is what the document is about, and no rival."""
    name = _TRAILING_NAME.search(before[-150:])
    if name is None:
        return True
    lead = before[: len(before) - len(name[0])].rstrip()
    return (
        name[0].split()[0].strip(",") in headings or not lead[-1:].isalpha() or is_title(lead[-40:])
    )


def _is_heading(line: str) -> bool:
    words = _DATE.sub("", line).replace("p.m.", "").replace("a.m.", "")
    return is_title(words) or (len(words.split()) < 12 and not is_finished(line))


def _dateline(line: str) -> str:
    """As in "OSLO, May 2, 2024 (Wire) -- Acme said"."""
    found = _DATE.search(line[:120])
    is_dateline = found and is_title(line[: found.start()]) and _DATELINE.match(line, found.end())
    return date_in(line[:120]) if is_dateline else ""


def _company(title: str) -> str:
    """What is left of a title such as "Q2 2020 Acme Corp Earnings Call"."""
    for pattern in (*QUARTERS, _DATE, re.compile(r"\(.*?\)|^\S+ - ")):
        title = pattern.sub("", title)
    name, *rest = _REPORTING.split(title, maxsplit=1)
    return name.rpartition(":")[2].strip(' ,-–|“"') if rest else ""
