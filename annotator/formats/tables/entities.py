"""A column that gives a label for each company in a row, such as {"Acme": "positive"}."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from annotator.formats.table import MAX_SENTENCE_LENGTH, Fault, Line, Table, as_text
from model_core.schemes import Scheme

_SAMPLE = 50


def by_target(table: Table, scheme: Scheme, chosen: str | None) -> Table:
    """With a row for each company, if it has such a column. `chosen` is the label column."""
    sample = [cells for _, cells in islice(table.lines(), _SAMPLE) if not isinstance(cells, Fault)]

    def gives_labels(name: str) -> bool:
        found = (_labels(cells.get(name)) for cells in sample)
        known = sum(
            all(scheme.find(v) is not None for v in each.values()) for each in found if each
        )
        return known > len(sample) / 2

    names = [chosen] if chosen in table.columns else table.columns
    has_own = not chosen and "label" in table.columns and not gives_labels("label")
    if (
        chosen == ""
        or has_own
        or not (column := next(filter(gives_labels, filter(None, names)), None))
    ):
        return table

    labeled = chosen or "label"

    def lines() -> Iterator[Line]:
        for number, cells in table.lines():
            if isinstance(cells, Fault) or not as_text(cells.get(column)):
                yield number, cells
            elif labels := _labels(cells[column]):
                yield from ((number, cells | {"target": k, labeled: v}) for k, v in labels.items())
            else:
                yield number, Fault(f"its {column} cannot be read as a label for each company")

    columns = [name for name in table.columns if name not in (column, "target", labeled)]
    return replace(table, columns=[*columns, "target", labeled], lines=lines)


def _labels(cell: Any) -> dict[str, str]:
    if isinstance(cell, str) and cell.startswith("{") and len(cell) < MAX_SENTENCE_LENGTH:
        try:
            cell = ast.literal_eval(cell)  # which reads JSON's quotes and Python's alike
        except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
            return {}
    is_labels = isinstance(cell, dict) and all(isinstance(each, str) for each in cell.values())
    return {as_text(name): label for name, label in cell.items()} if is_labels else {}
