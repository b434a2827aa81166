"""A report as one HTML file, with its charts inline. It runs no script and fetches nothing."""

from collections.abc import Mapping, Sequence
from html import escape
from string import Template

from annotator import assets
from annotator.formats import svg
from annotator.formats.charts import Chart

Block = str | Chart | list[list[str]]  # a paragraph, a chart, or a table under its header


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
        return svg.draw(block, 860, 360)
    tags = ["th"] + ["td"] * (len(block) - 1)
    rows = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(tags, block, strict=True)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
