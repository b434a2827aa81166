"""Fiscal periods, however they are written."""

import re

YEAR = r"(?:19|20)\d\d"
_ORDINALS = "first", "second", "third", "fourth"
_FISCAL = r"(?:(?:fiscal|FY)[ -]?(?:year )?)?"
QUARTERS = [
    re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])", re.IGNORECASE)
    for pattern in (
        rf"F?Q(?P<quarter>[1-4])[ -]?{_FISCAL}'?(?P<year>{YEAR}|(?<=[Y'])\d\d)",
        rf"(?P<quarter>[1-4])Q ?(?:FY)?(?P<year>{YEAR}|\d\d)",
        rf"(?:FY)?(?P<year>{YEAR}|(?<=Y)\d\d)[ -]?(?P<quarter>Q[1-4]|[1-4]Q)",
        rf"(?P<quarter>{'|'.join(_ORDINALS)})[ -]quarter,? (?:(?:of|and(?: full[ -]year)?) )?"
        rf"{_FISCAL}(?P<year>{YEAR})",
    )
]
_FULL_YEAR = re.compile(rf"(?<![^\W_])(?:FY ?|(?:fiscal|full)[ -]year )({YEAR})\b", re.IGNORECASE)


def period(text: str) -> str:
    """The first that it names, as Q3 2024 or FY 2024. Empty if it names none."""
    if matches := [found for pattern in QUARTERS if (found := pattern.search(text))]:
        first = min(matches, key=lambda each: each.start())
        quarter, year = first["quarter"].lower().strip("q"), first["year"]
        number = _ORDINALS.index(quarter) + 1 if quarter in _ORDINALS else quarter
        return f"Q{number} {'20' * (len(year) == 2)}{year}"
    return f"FY {found[1]}" if (found := _FULL_YEAR.search(text)) else ""
