"""Dates, agreement levels and splits as people type them."""

import math
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

from dateutil import parser

from annotator.errors import UnclearDates
from model_core.agreement import LEVELS
from model_core.texts import Split

DateOrder = Literal["dmy", "mdy"]

_NUMERIC_DATE = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?!\d)")
_BEFORE_OFFSET = re.compile(r"\b(GMT|UTC)(?=[-+]\d)")
_ZONES = {
    name: 3600 * hours
    for name, hours in {
        "EST": -5,
        "EDT": -4,
        "PST": -8,
        "PDT": -7,
        "CET": 1,
        "CEST": 2,
        "JST": 9,
    }.items()
}
_SERIAL = re.compile(r"[345]\d{4}(\.\d+)?")
_SINCE_1970 = re.compile(r"(1\d{9})(\d{3}|\.\d+)?")  # in seconds or milliseconds, from 2001 to 2033
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)%?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def unclear_order(name: str, example: str) -> UnclearDates:
    return UnclearDates(f"{name}: is the date {example} day-first or month-first?")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def parse_split(text: str) -> Split | None:
    return _SPLITS.get(text.casefold())


def is_yes(text: str) -> bool:
    return text.casefold() in ("true", "yes", "1", "x")


@lru_cache(1024)
def parse_agreement(text: str) -> int | None:
    """75, 75% and 0,75 are alike. A share between two tiers counts as the lower."""
    digits = text.casefold().removesuffix("agree").replace("%", "").replace(",", ".").strip()
    with suppress(ValueError):
        percent = 100 if digits == "all" else float(digits)
        percent *= 100 if percent <= 1 else 1
        if LEVELS[0] <= percent <= LEVELS[-1]:
            return max(level for level in LEVELS if level <= round(percent, 6))
    return None


def date_orders(text: str) -> set[DateOrder] | None:
    """The orders that a date like 03/04/2024 could be in. None if the order makes no difference."""
    found = _NUMERIC_DATE.match(text)
    if not found or int(found[1]) == int(found[2]):
        return None
    months: dict[DateOrder, str] = {"mdy": found[1], "dmy": found[2]}
    return {order for order, month in months.items() if 1 <= int(month) <= 12}


def date_order(
    texts: Iterable[str], patience: float = math.inf
) -> tuple[DateOrder | None, str | None]:
    """The order that the first telling date shows; failing that, a date that needs an answer.
    It stops after `patience` dates that raise no doubt."""
    doubtful = None
    for number, text in enumerate(texts):
        orders = date_orders(text)
        if orders and len(orders) == 1:
            return orders.pop(), None
        doubtful = doubtful or (text if orders else None)
        if number > patience and not doubtful:
            break
    return None, doubtful


@lru_cache(2**16)
def parse_date(text: str, order: DateOrder | None = None) -> str | None:
    """ISO 8601, with a time only if the text has one other than midnight."""
    if _SERIAL.fullmatch(text):  # a spreadsheet's day number, from 1982 to 2064
        seconds = round(float(text) * 86_400)
        text = (datetime(1899, 12, 30) + timedelta(seconds=seconds)).isoformat()
    elif found := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(int(found[1]), UTC).isoformat()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        if order and order not in (date_orders(text) or {order}):
            return None
        try:
            day_first = order == "dmy" and bool(_NUMERIC_DATE.match(text))
            text = _BEFORE_OFFSET.sub(" ", text)  # dateutil reads GMT-5 as five hours ahead
            # dateutil fills gaps from its default, so two defaults expose an incomplete date.
            with warnings.catch_warnings(record=True, action="always") as doubts:
                moment, again = (
                    parser.parse(
                        text, dayfirst=day_first, default=datetime(year, part, part), tzinfos=_ZONES
                    )
                    for year, part in ((2000, 1), (2004, 2))
                )
        except ValueError, OverflowError:
            return None
        if moment != again:
            return None
        if doubts:  # about its time zone, without which its time says nothing
            return moment.date().isoformat()
    return moment.isoformat().removesuffix("T00:00:00")


def clear_date(text: str) -> str | None:
    """As `parse_date`, but None for one that could be day-first or month-first."""
    order, doubtful = date_order([text])
    return None if doubtful else parse_date(text, order)


def parse_moment(text: str) -> float | None:
    """Seconds since 1970, from that number or from a date, taken as UTC unless it has a zone."""
    if is_number(text):
        with suppress(ValueError):
            return float(text) if 0 <= float(text) < 2**32 else None
    if (iso := parse_date(text)) is None:
        return None
    moment = datetime.fromisoformat(iso)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def show_moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def defuse(text: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def undefuse(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
