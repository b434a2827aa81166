"""Whole columns of a table at once, as numbers, dates or names: for files with millions of rows."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute, csv

from annotator.formats import values
from annotator.formats.table import MAX_ROWS, Fault, Table, as_text
from model_core.arrays import Floats, Ints
from model_core.errors import UserError

SPREADSHEET_ADVICE = (
    "A spreadsheet may have taken its decimal points for thousands separators. Download it again, "
    "and do not save it from the spreadsheet."
)
_BLANKS = ["", "-", "null", "NULL", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "None"]
_DRESSING = r"[$€£¥'\s]|^#.*"  # and a spreadsheet's error, which leaves a blank
_MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9}
# By decimal mark: the other one, and what a number looks like.
_STYLES = {
    mark: (
        other,
        rf"^[-+]?([1-9]\d{{0,2}}(\{other}\d{{3}})+|\d*)(\{mark}\d*)?([eE][-+]?\d+)?[KMB]?$",
    )
    for mark, other in ((".", ","), (",", "."))
}


class Columns:
    def __init__(self, table: Table, names: Mapping[str, str], numeric: Collection[str]) -> None:
        """`names` gives the table's name for each of the caller's."""
        self.table, self.names = table, names
        self._cells = (
            _in_bulk(table, names, numeric) or _in_bulk(table, names, ()) or _by_line(table, names)
        )
        if len(self) > MAX_ROWS * 4:
            raise UserError(
                f"{table.name} has more than {MAX_ROWS * 4:,} rows. Split it into parts."
            )

    def __len__(self) -> int:
        return len(next(iter(self._cells.values())))

    def keep(self, wanted: Any) -> None:
        if not wanted.all():
            self._cells = {name: cells.filter(wanted) for name, cells in self._cells.items()}

    def coded(self, name: str) -> tuple[list[str], Ints]:
        """The distinct entries, and the index of each row's among them."""
        found = self._cells[name].dictionary_encode().combine_chunks()
        return [text.strip() for text in found.dictionary.to_pylist()], np.from_dlpack(
            found.indices
        ).astype(int)

    def dates(self, name: str, order: values.DateOrder | None) -> tuple[list[str], Ints]:
        """As `coded`, in ISO 8601."""
        typed, indices = self.coded(name)
        order, doubtful = (order, None) if order else values.date_order(typed)
        if doubtful:
            raise values.unclear_order(self.table.name, doubtful)
        return [
            values.parse_date(t, order) or self.refuse(name, t, "a date") for t in typed
        ], indices

    def numbers(self, *names: str) -> list[Floats]:
        """NaN for a blank. The columns share one decimal mark, which any of their cells may
        show."""
        cells = {name: self._cells[name] for name in names}
        with suppress(pyarrow.ArrowInvalid):
            return [_finite(each.cast("float64")) for each in cells.values()]
        cells = {name: _undressed(each) for name, each in cells.items()}
        with suppress(pyarrow.ArrowInvalid):
            return [_finite(each.cast("float64")) for each in cells.values()]
        misfits = {
            mark: [
                (name, text)
                for name, each in cells.items()
                for text in each.filter(compute.invert(_fits(each, pattern))).to_pylist()
            ]
            for mark, (_, pattern) in _STYLES.items()
        }
        mark = min(misfits, key=lambda each: len(misfits[each]))
        if misfits[mark]:
            if neither := [each for each in misfits[mark][:1] if each in misfits[_STYLES[mark][0]]]:
                self.refuse(*neither[0], "a number")
            raise UserError(
                f"{self.table.name} is damaged: it mixes numbers like {misfits[','][0][1]} with "
                f"ones like {misfits['.'][0][1]}. {SPREADSHEET_ADVICE}"
            )
        found = [_parsed(each, mark) for each in cells.values()]
        if not misfits[","] and mark == ".":
            for ours, theirs in zip(
                found, (_parsed(each, ",") for each in cells.values()), strict=True
            ):
                if not np.array_equal(ours, theirs, equal_nan=True):
                    raise UserError(
                        f"{self.table.name}: its commas could mark decimals or thousands. Save it "
                        "without thousands separators."
                    )
        return found

    def refuse(self, name: str, typed: str, wanted: str) -> str:
        column, bare = self.names[name], re.compile(r"\W")
        numbers = (
            f", {self.table.unit} {number}"
            for number, cells in self.table.lines()
            if not isinstance(cells, Fault)
            and bare.sub("", as_text(cells.get(column))) == bare.sub("", typed)
        )
        raise UserError(
            f"{self.table.name}{next(numbers, '')}: “{typed[:40]}” under {column} is not {wanted}."
        )


def _in_bulk(
    table: Table, names: Mapping[str, str], numeric: Collection[str]
) -> dict[str, Any] | None:
    """None for anything but regular CSV. The reader by line knows the rest, and names its
    faults."""
    if table.raw is None:
        return None
    path, encoding, delimiter, first_line = table.raw
    reading = csv.ReadOptions(
        column_names=table.columns, skip_rows=first_line - 1, encoding=encoding
    )
    kinds = {theirs: "float64" if ours in numeric else "string" for ours, theirs in names.items()}
    converting = csv.ConvertOptions(
        include_columns=list(kinds), column_types=kinds, null_values=_BLANKS
    )
    with suppress(pyarrow.ArrowInvalid, UnicodeError):
        found = csv.read_csv(path, reading, csv.ParseOptions(delimiter=delimiter), converting)
        return {ours: found[theirs] for ours, theirs in names.items()}
    return None


def _by_line(table: Table, names: Mapping[str, str]) -> dict[str, Any]:
    found: dict[str, list[str]] = {name: [] for name in names}
    for number, cells in table.lines():
        if isinstance(cells, Fault):
            raise UserError(f"{table.name}, {table.unit} {number}: {cells.cause}.")
        for ours, theirs in names.items():
            found[ours].append(as_text(cells.get(theirs)))
    return {name: pyarrow.chunked_array([each], pyarrow.string()) for name, each in found.items()}


def _undressed(cells: Any) -> Any:
    bare = compute.replace_substring_regex(compute.utf8_normalize(cells, "NFKC"), _DRESSING, "")
    bare = compute.replace_substring(bare, "\N{MINUS SIGN}", "-")
    bare = compute.replace_substring_regex(bare, r"^\((.+)\)$|^(.+)-$", r"-\1\2")  # accountants'
    return compute.if_else(compute.is_in(bare, pyarrow.array(_BLANKS)), None, bare)


def _fits(cells: Any, pattern: str) -> Any:
    has_digit = compute.match_substring_regex(cells, r"^[^eE]*\d")
    return compute.and_(has_digit, compute.match_substring_regex(cells, pattern))


def _parsed(cells: Any, mark: str) -> Floats:
    plain = compute.replace_substring(
        compute.replace_substring(cells, _STYLES[mark][0], ""), mark, "."
    )
    found = _finite(compute.utf8_rtrim(plain, "".join(_MULTIPLES)).cast("float64"))
    for letter, multiple in _MULTIPLES.items():
        found[compute.ends_with(plain, letter).fill_null(False).to_numpy()] *= multiple
    return found


def _finite(numbers: Any) -> Floats:
    whole = numbers.combine_chunks()
    # `to_numpy` first imports pandas, which takes as long as reading a million rows.
    found = whole.to_numpy(zero_copy_only=False) if whole.null_count else np.from_dlpack(whole)
    return np.where(np.isfinite(found), found, np.nan)
