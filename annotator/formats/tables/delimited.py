"""CSV and TSV, whatever the suffix says about the delimiter."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from annotator.formats import limits, values
from annotator.formats.table import Fault, Line, Raw, Table, TextFile
from annotator.formats.tables import grid
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS

_DELIMITERS = "\t;|,"
_NONE = "\x1f"  # the delimiter of a file with one column
_SAMPLE_LINES = 300
_REREADS = 5  # of the average line, in search of the ends of quotes

csv.field_size_limit(2_000_000)  # characters; a cell may hold a whole report


def read(file: TextFile) -> Iterator[Table]:
    limits.CSV_LINES.check(file.name, file.line_count())
    delimiter = delimiter_of(first_lines(file)) or _NONE
    found = table(file.name, file.lines, delimiter)
    first_line, _ = next(found.lines(), (1, None))
    if file.path and first_line > 1:
        found = replace(found, raw=Raw(file.path, file.encoding, delimiter, first_line))
    yield found


def first_lines(file: TextFile) -> list[str]:
    """Enough to tell a file's layout by: fewer if they are very long."""
    lines, size = [], 0
    for line in file.lines():
        lines.append(line)
        size += len(line)
        if len(lines) == _SAMPLE_LINES or size > limits.LINE_LENGTH.most:
            break
    return lines


def table(name: str, lines: Callable[[], Iterator[str]], delimiter: str) -> Table:
    found = grid.table(name, lambda: parse(lines(), delimiter, name), "line")
    split = values.parse_split(Path(name).stem)
    if not split or delimiter != "\t" or found.columns != ["column 1", "text", "label"]:
        return found

    def with_split() -> Iterator[Line]:  # ProsusAI's training files hold it in their names
        for number, cells in found.lines():
            if not isinstance(cells, Fault):
                cells = {"text": cells.get("text"), "label": cells.get("label"), "split": split}
            yield number, cells

    return replace(found, columns=["text", "label", "split"], lines=with_split)


def delimiter_of(lines: list[str]) -> str | None:
    """The one that reveals a header, or else cuts the rows evenly. Commas in prose do neither."""
    if lines and lines[0].strip() in [f"sep={mark}" for mark in _DELIMITERS]:
        return lines[0][4]
    samples = {mark: grid.sample_of(parse(lines, mark)) for mark in _DELIMITERS}
    for mark, sample in samples.items():
        if (header := grid.named_header(sample)) and len(sample[header]) > 1:
            return mark
    if grid.named_header(grid.sample_of(parse(lines, _NONE))):
        return None
    for mark, sample in samples.items():
        width = grid.usual_width(sample)
        even = [cells for cells in sample.values() if len(cells) == width]
        if width < 2 or len(even) < 0.6 * len(sample):
            continue
        labeled = sum(any(FIVE_CLASS.find(cell) is not None for cell in cells) for cells in even)
        tight = sum(line.count(mark) - line.count(f"{mark} ") >= width - 1 for line in lines)
        if mark in "\t|" or labeled > len(even) / 2 or tight >= len(even):
            return mark
    return None


def parse(lines: Iterable[str], delimiter: str, name: str = "The file") -> Iterator[grid.GridRow]:
    """Rows by the line that they start on. A stray quote costs its own line, and no other."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(source, ""):
            size = size + len(line) if taken else len(line)
            if size > limits.LINE_LENGTH.most:
                raise limits.LINE_LENGTH.refusal(f"{name}, line {number},")
            taken.append(line)
            yield line

    number, read_again = 1, 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                if len(taken) > 1 and _are_rows(taken, delimiter, len(cells)):
                    split = (line.rstrip("\r\n").split(delimiter) for line in taken)
                    yield from enumerate(split, number)
                elif "'" in "".join(taken):
                    yield number, [values.undefuse(cell) for cell in cells]
                else:
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            read_again += len(taken) - 1
            if read_again > _REREADS * (number + len(taken)) + _SAMPLE_LINES**2:
                raise UserError(
                    f"{name} has quotes that do not pair up, line after line, near line {number}."
                ) from error
            yield number, _literally(taken[0], delimiter)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether two stray quotes have paired up, across lines that are each a whole row."""
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if width < 2 or any(len(cells) < width for cells in rows):
        return False
    ends = ((cells[0].strip(), cells[-1].strip()) for cells in rows)
    are_labeled = (any(FIVE_CLASS.find(cell) is not None for cell in pair) for pair in ends)
    return (delimiter == "\t" and all(len(cells) == width for cells in rows)) or all(are_labeled)


def _literally(line: str, delimiter: str) -> list[str] | Fault:
    """A line that is not valid CSV, such as one that opens with a quotation."""
    if len(line) > csv.field_size_limit():
        return Fault(f"it is longer than {csv.field_size_limit():,} characters")
    if line.count('"') % 2:
        return Fault("a quote is opened and never closed")
    padded = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    typed = line.rstrip("\r\n").split(delimiter)
    only_padding = all(cell.strip().endswith('"') for cell in typed if cell.count('"'))
    return padded if only_padding else typed
