"""A report as one HTML file, with its charts inline. It runs no script and fetches nothing."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from string import Template

from annotator import assets
from annotator.formats.charts import Chart, Series

Block = str | Chart | list[list[str]]  # a paragraph, a chart, or a table under its header
_WIDTH, _HEIGHT, _LEFT, _BELOW, _EDGE = 860, 320, 64, 46, 12


def html(title: str, sections: Mapping[str, Sequence[Block]]) -> str:
    body = (
        f"<h2>{escape(name)}</h2>" + "".join(map(_block, blocks))
        for name, blocks in sections.items()
    )
    return Template(assets.text("report.html")).substitute(
        title=escape(title), body="\n".join(body)
    )


def _block(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Chart):
        keys = (
            f'<span class="{_look(block, place)}">{_key(each)}</span> {escape(each.name)}'
            for place, each in enumerate(block.series)
            if each.name
        )
        opening = (
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
            f'aria-label="{escape(block.y_title)}">'
        )
        return (
            f'{opening}{"".join(_shapes(block))}</svg><p class="legend">{" &emsp; ".join(keys)}</p>'
        )
    tags = ["th"] + ["td"] * (len(block) - 1)
    rows = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(tags, block, strict=True)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _key(series: Series) -> str:
    return "■" if series.band else "—" if series.joined else "●"


def _look(chart: Chart, place: int) -> str:
    return "guide" if chart.series[place].is_guide else f"series{place % 3}"


def _shapes(chart: Chart) -> Iterator[str]:
    across = [x for each in chart.series for x in each.x]
    levels = _round_levels(
        [y for each in chart.series for part in (each.y, *(each.band or ())) for y in part]
    )

    def at_x(x: float) -> float:
        share = (x - min(across)) / (max(across) - min(across) or 1)
        return round(_LEFT + _EDGE + share * (_WIDTH - _LEFT - 4 * _EDGE), 1)

    def at_y(y: float) -> float:
        share = (levels[-1] - y) / (levels[-1] - levels[0])
        return round(_EDGE + share * (_HEIGHT - _BELOW - _EDGE), 1)

    def path(xs: Iterable[float], ys: Iterable[float]) -> str:
        return " ".join(f"{at_x(x)},{at_y(y)}" for x, y in zip(xs, ys, strict=True))

    for level in levels:
        yield f'<path class="grid" d="M{_LEFT},{at_y(level)}H{_WIDTH}"/>'
        yield f'<text x="{_LEFT - 14}" y="{at_y(level) + 4}">{level:g}</text>'
    for x, name in chart.ticks:
        yield f'<text x="{at_x(x)}" y="{_HEIGHT - _BELOW + 18}">{escape(name)}</text>'
    yield f'<text x="{(_WIDTH + _LEFT) / 2}" y="{_HEIGHT - 6}">{escape(chart.x_title)}</text>'
    yield (
        f'<text transform="translate(14,{(_HEIGHT - _BELOW) / 2}) '
        f'rotate(-90)">{escape(chart.y_title)}</text>'
    )
    for place, each in enumerate(chart.series):
        yield f'<g class="{_look(chart, place)}">'
        if each.band:
            low, high = each.band
            yield f'<polygon points="{path(each.x, low)} {path(each.x[::-1], high[::-1])}"/>'
        if each.joined:
            yield f'<polyline points="{path(each.x, each.y)}"/>'
        if each.points and not each.is_guide:
            yield from (
                f'<circle cx="{at_x(x)}" cy="{at_y(y)}" r="3.5"/>'
                for x, y in zip(each.x, each.y, strict=True)
            )
        yield "</g>"


def _round_levels(values: Sequence[float]) -> list[float]:
    """A few round numbers that span the values."""
    low, high = min(values), max(max(values), min(values) + 1e-3)
    unit = 10 ** math.floor(math.log10((high - low) / 4))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 7)
    return [round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
