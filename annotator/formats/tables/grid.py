"""Rows of cells, from CSV or a spreadsheet, with the header found wherever it is."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from statistics import median
from typing import Any

from annotator.formats import limits, roles, values
from annotator.formats.table import MAX_SENTENCE_LENGTH, Fault, Line, Table, as_text
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS

GridRow = tuple[int, Sequence[Any] | Fault]
SAMPLE = 100


def table(name: str, rows: Callable[[], Iterator[GridRow]], unit: str) -> Table:
    sample = sample_of(rows())
    if not sample:
        raise UserError(f"{name} has no rows that can be read.")
    header_at = named_header(sample) or _unfamiliar_header(sample)
    if header_at:
        columns, first = _distinct(sample[header_at]), header_at + 1
        columns += _numbered(max(map(len, sample.values())), columns, sample, first)
    else:
        width = max(usual_width(sample), 1)
        columns, first = [f"column {index}" for index in range(1, width + 1)], 0
        if width > 1 and (full := [n for n, cells in sample.items() if len(cells) == width]):
            titles = [n for n, cells in sample.items() if n < full[0] and len(cells[0].split()) < 5]
            first = max(titles, default=-1) + 1

    def lines() -> Iterator[Line]:
        width = len(columns)
        for number, cells in rows():
            if number < first:
                continue
            if isinstance(cells, Fault):
                yield number, cells
            elif len(cells) > width and any(map(as_text, cells[width:])):
                cause = f"it has {len(cells)} cells for {width} columns (is a quote missing?)"
                yield number, Fault(cause)
            elif any(map(as_text, cells)):
                yield number, dict(zip(columns, cells, strict=False))

    above = [number for number in sample if number < (header_at or first)]
    left_out = tuple(f"{unit} {number} was taken for a title" for number in above)
    if header_at and not named_header(sample):
        left_out += (f"{unit} {header_at} was taken for the names of the columns",)
    return Table(name, columns, lines, named=bool(header_at), unit=unit, left_out=left_out)


def sample_of(rows: Iterator[GridRow]) -> dict[int, list[str]]:
    """The first rows that hold anything, by number, without their trailing empty cells."""
    sample = {}
    for number, cells in islice(rows, SAMPLE):
        texts = (
            []
            if isinstance(cells, Fault)
            else [as_text(cell)[:MAX_SENTENCE_LENGTH] for cell in cells[: limits.COLUMNS.most + 1]]
        )
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            sample[number] = texts
    return sample


def usual_width(sample: dict[int, list[str]]) -> int:
    widths = Counter(map(len, sample.values()))
    return max((w for w, count in widths.items() if count * 3 >= max(widths.values())), default=0)


def named_header(sample: dict[int, list[str]]) -> int | None:
    """The early row that names the most familiar columns, and is short enough to be a header."""
    familiar = {
        number: len({roles.heading_of(cell) for cell in cells} - {None})
        for number, cells in islice(sample.items(), 15)
        if max(map(len, cells)) < 60 and not _has_label(cells)
    }
    best = max(familiar, key=lambda number: familiar[number], default=None)
    if best is None or not familiar[best]:
        return None
    # Under real data, a row that happens to read "News" or "Title" is data too.
    above = [cells for number, cells in sample.items() if number < best]
    is_data = sum(len(cells) >= len(sample[best]) for cells in above) > 3
    return None if is_data and familiar[best] == 1 else best


def _has_label(cells: list[str]) -> bool:
    """Beside "query", "positive" is the name of a column of passages."""
    is_about_search = {"query", "question", "anchor"} & set(map(roles.key, cells))
    return not is_about_search and any(FIVE_CLASS.find(cell) is not None for cell in cells)


def _unfamiliar_header(sample: dict[int, list[str]]) -> int | None:
    """The first full row, if it is made of names that are unlike what stands below them."""
    width = usual_width(sample)
    number, names = next((n, cells) for n, cells in sample.items() if len(cells) >= width)
    if len(names) == 1 and " " in names[0]:  # alone, a short headline looks just the same
        return None
    below = zip_longest(*(cells for n, cells in sample.items() if n > number), fillvalue="")
    if any(
        _is_value(name) or len(name.split()) > 3 or name.endswith((".", "。")) for name in names
    ):
        return None
    for name, column in zip(names, below, strict=False):
        cells = [cell for cell in column if cell]
        if cells and (median(map(len, cells)) > 2.5 * len(name) or all(map(_is_value, cells))):
            return number
    return None


def _is_value(text: str) -> bool:
    return values.is_number(text) or FIVE_CLASS.find(text) is not None or text[:4].isdecimal()


def _distinct(names: list[str]) -> list[str]:
    columns: list[str] = []
    seen = {""}
    for index, name in enumerate(names, 1):
        columns.append(f"{name or 'column'} {index}" if name in seen else name)
        seen.add(columns[-1])
    return columns


def _numbered(widest: int, named: list[str], sample: dict[int, list[str]], first: int) -> list[str]:
    """Names for columns past the header's end, if every row has them. Otherwise they are faults."""
    widths = [len(cells) for number, cells in sample.items() if number >= first]
    if len(widths) < 10 or min(widths) < widest:
        return []
    return [f"column {index}" for index in range(len(named) + 1, widest + 1)]
