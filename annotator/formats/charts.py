"""What a line chart shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass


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
