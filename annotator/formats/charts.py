"""What a line chart shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""
    band: tuple[Sequence[float], Sequence[float]] | None = None
    points: bool = True
    is_guide: bool = False  # a dashed line to compare with
    joined: bool = True


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    series: Sequence[Series] = ()
    ticks: Sequence[tuple[float, str]] = ()  # names in place of the numbers below


def day_numbers(dates: Sequence[str]) -> list[int]:
    return [date.fromisoformat(each).toordinal() for each in dates]


def date_ticks(days: Sequence[int]) -> list[tuple[float, str]]:
    """At most eight first days of a month, a round number of months apart."""
    first, last = (
        12 * day.year + day.month - 1 for day in map(date.fromordinal, (min(days), max(days)))
    )
    step = next((each for each in (1, 2, 3, 6, 12, 24, 60) if (last - first) / each <= 8), 120)
    starts = (date(m // 12, m % 12 + 1, 1) for m in range(first + 1, last + 1) if not m % step)
    return [(day.toordinal(), f"{day:%Y}" if step >= 12 else f"{day:%b %Y}") for day in starts]
