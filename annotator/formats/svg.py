"""A chart as SVG, which serves the window, its pictures and the reports alike.

It keeps to attributes that Qt's renderer knows, and so uses no style sheet.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from annotator.formats.charts import Chart, Series

_CHARACTER = 0.6  # the width of one, as a share of the font's size
_MARKERS = (  # around the origin; they differ so that colour is not the only cue
    "M-3.5,0a3.5,3.5 0 1,0 7,0a3.5,3.5 0 1,0 -7,0",
    "M-3,-3h6v6h-6z",
    "M0,-4.5l4.5,8h-9z",
    "M0,-4.5l4.5,4.5l-4.5,4.5l-4.5,-4.5z",
)


class Style(NamedTuple):
    series: Sequence[str] = ("#0f766e", "#d55e00", "#0072b2", "#b3261e", "#1b1f24")
    text: str = "#59626e"
    grid: str = "#e1e4e8"
    font: str = "sans-serif"
    size: float = 12


_PAPER = Style()


class _Axis(NamedTuple):
    low: float
    high: float
    start: float  # the pixel of `low`
    end: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)


def draw(chart: Chart, width: float, height: float, style: Style = _PAPER) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{_escaped(chart.y_title)}" font-family="{escape(style.font)}" '
        f'font-size="{style.size}" fill="{style.text}">'
        f"{''.join(_shapes(chart, width, height, style))}</svg>"
    )


def _shapes(chart: Chart, width: float, height: float, style: Style) -> Iterator[str]:
    line, letter = 1.5 * style.size, _CHARACTER * style.size
    legend = list(_legend_positions(chart, width, letter))
    legend_lines = legend[-1][2] + 1 if legend else 0
    tick_lines = max((name.count("\n") + 1 for _, name in chart.ticks), default=1)
    bottom = height - line * (tick_lines + bool(chart.x_title) + legend_lines + 0.5)

    values = [y for each in chart.series for part in (each.y, *(each.band or ())) for y in part]
    levels = _round_numbers([*filter(math.isfinite, values)] or [0], bottom / (2.5 * line))
    left = line + letter * (2 + max(len(f"{level:,g}") for level in levels))
    up = _Axis(levels[0], levels[-1], bottom, line / 2)
    across, ticks = _across(chart, left, width - 3 * letter, letter)

    for level in levels:
        yield f'<path d="M{left},{up.at(level)}H{across.end}" stroke="{style.grid}"/>'
        yield _text(f"{level:,g}", left - letter, up.at(level) + style.size / 3, "end")
    for x, name in ticks:
        for number, part in enumerate(name.split("\n"), 1):
            yield _text(part, across.at(x), bottom + number * line)
    yield _text(chart.x_title, (left + across.end) / 2, bottom + (tick_lines + 1) * line)
    yield f'<g transform="rotate(-90)">{_text(chart.y_title, -bottom / 2, style.size)}</g>'

    for index, series in enumerate(chart.series):
        yield _series(series, index, across, up, style)
    for index, x, number in legend:
        series, y = chart.series[index], height - line * (legend_lines - number - 0.5)
        sample = Series([x, x + 3 * letter], [y, y], series.name, None, False, series.is_guide)
        pixels = _Axis(0, 1, 0, 1)
        if series.joined:
            yield _series(sample, index, pixels, pixels, style)
        if series.points and not series.is_guide:
            point = Series([x + 1.5 * letter], [y], series.name)
            yield _series(point, index, pixels, pixels, style)
        yield _text(series.name, x + 4 * letter, y + style.size / 3, "start")


def _series(series: Series, index: int, across: _Axis, up: _Axis, style: Style) -> str:
    def path(xs: Sequence[float], ys: Sequence[float]) -> list[str]:
        pairs = zip(xs, ys, strict=True)
        return [f"{across.at(x)},{up.at(y)}" for x, y in pairs if math.isfinite(y)]

    look = index if series.name else 0
    color = style.text if series.is_guide else style.series[look % len(style.series)]
    points, shapes = path(series.x, series.y), []
    if series.band:
        low, high = series.band
        outline = " ".join(path(series.x, low) + path(series.x, high)[::-1])
        edge = f' stroke="{color}"' if len(points) == 1 else ""  # where the band is an error bar
        shapes.append(f'<polygon points="{outline}" fill-opacity="0.16"{edge}/>')
    if series.joined:
        pen = 'stroke-dasharray="4 4"' if series.is_guide else 'stroke-width="2"'
        shapes.append(f'<polyline points="{" ".join(points)}" fill="none" stroke="{color}" {pen}/>')
    if series.points and not series.is_guide:
        marker = _MARKERS[look % len(_MARKERS)]
        shapes += [f'<path transform="translate({point})" d="{marker}"/>' for point in points]
    return f'<g fill="{color}" stroke-linejoin="round">{"".join(shapes)}</g>'


def _across(
    chart: Chart, left: float, right: float, letter: float
) -> tuple[_Axis, Sequence[tuple[float, str]]]:
    """The horizontal axis, and what is written below it."""
    xs = sorted({x for each in chart.series for x in each.x})
    if len(chart.ticks) == len(xs):  # names, each of which needs room on both sides
        return _Axis(xs[0] - 0.5, xs[-1] + 0.5, left, right), chart.ticks
    low, high = xs[0], xs[-1]
    if high - low < 1e-3:  # a lone point stands in the middle
        low, high = low - max(abs(low), 1), high + max(abs(low), 1)
    margin = 0.02 * (high - low)
    axis, room = _Axis(low - margin, high + margin, left, right), (right - left) / (10 * letter)
    if chart.ticks:
        return axis, chart.ticks[:: math.ceil(len(chart.ticks) / max(room, 1))]
    numbers = _round_numbers([low, high], room)
    return axis, [(x, f"{x:,g}") for x in numbers if axis.low <= x <= axis.high]


def _legend_positions(
    chart: Chart, width: float, letter: float
) -> Iterator[tuple[int, float, int]]:
    """Each named series' index, where its entry starts, and on which line."""
    x, line = 6 * letter, 0
    for index, series in enumerate(chart.series):
        if series.name:
            size = (len(series.name) + 6) * letter
            if x + size > width and x > 6 * letter:
                x, line = 6 * letter, line + 1
            yield index, x, line
            x += size


def _round_numbers(values: Sequence[float], most: float) -> list[float]:
    """Evenly spaced ones that span the values, in at most about so many steps."""
    low, high = min(values), max(values)
    if high - low < 1e-3:
        low, high = low - 0.05, high + 0.05
    smallest = (high - low) / max(most, 2)
    unit = 10 ** math.floor(math.log10(smallest))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= smallest)
    return [round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _text(text: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    """XML cannot hold control characters."""
    return escape("".join(char if char.isprintable() else " " for char in text))
