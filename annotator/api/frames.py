"""DataFrames and data sets, to FinLabel's tables and back with their types."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from annotator.formats import limits, roles
from annotator.formats.layout import Choices
from annotator.formats.readers import HUB_PREFIX, READERS
from annotator.formats.sources import Source
from annotator.formats.table import Cells, Line, Table, as_text
from annotator.formats.tables.arrow import tables_of_dataset
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError

_CHUNK = 10_000  # rows that are turned into Python's objects at once
_DTYPES: dict[type, str] = {int: "Int64", float: "float64", bool: "boolean"}
# How the text that a project keeps is read back, by the letter for the kind of its dtype.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "b": "True".__eq__,
    "i": int,
    "u": int,
    "f": float,
    "M": pd.Timestamp,
    "m": pd.Timedelta,
}
_OBJECTS: dict[str, Callable[[str], Any]] = {  # which have no dtype of their own
    "json": json.loads,
    "date": date.fromisoformat,
    "Decimal": Decimal,
}
_DETAILS = "date", "ticker", "speaker", "document"  # roles that are exported under these names


def is_dataset(data: Any) -> bool:
    datasets = sys.modules.get("datasets")  # slow to import, and already so if this is one
    return datasets is not None and isinstance(data, datasets.Dataset | datasets.DatasetDict)


def normalized(data: Any) -> Any:
    """A DataFrame, a data set, or a list of paths."""
    if isinstance(data, pd.DataFrame) or is_dataset(data):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame("text")
    if isinstance(data, Mapping):  # of columns, or one row
        is_row = any(isinstance(cell, str) for cell in data.values())
        return pd.DataFrame([data] if is_row else data)
    is_list = isinstance(data, Iterable) and not isinstance(data, str)
    items = list(data) if is_list else [data]
    if items and _is_path(items[0]):
        return [fspath(each) for each in items]
    if items and all(isinstance(each, Mapping) for each in items):
        return pd.DataFrame(items)
    if all(isinstance(each, str | float | None) for each in items):  # NaN is a float
        return pd.DataFrame({"text": items}, dtype=object)
    raise UserError("Give a DataFrame, a Dataset, paths, or a list of sentences or of dicts.")


def _is_path(item: Any) -> bool:
    """A mistyped file name is one too, and so is refused rather than taken for a sentence."""
    if not isinstance(item, str):
        return isinstance(item, PathLike)
    is_name = item.lower().endswith(tuple(READERS)) or item.startswith(HUB_PREFIX)
    is_word = len(item.split()) == 1
    return (is_name and is_word) or os.path.exists(item)  # noqa: PTH110 (Path's raises if long)


def sources(data: Any, name: str, choices: Choices) -> list[Source]:
    if isinstance(data, list):
        return [Source(path, choices) for path in data]
    tables = list(tables_of_dataset(name, data)) if is_dataset(data) else [_table(name, data)]
    return [Source(name, choices, tables)]


def frame_of(sheet: Sheet, types: Mapping[str, str] | None = None) -> pd.DataFrame:
    """`types` are those that imported columns had. One that no longer fits is left as text."""
    frame = pd.DataFrame(list(sheet.rows), columns=list(sheet.columns))
    for name, kind in sheet.columns.items():
        if kind in _DTYPES:
            frame[name] = frame[name].astype(_DTYPES[kind])
        elif name == "label":
            frame[name] = pd.Categorical(frame[name], sheet.scheme.classes)
        elif types and name in types:
            with suppress(ValueError, TypeError, ArithmeticError):
                frame[name] = _restored(frame[name], types[name])
    return frame


def types_of(data: Any) -> dict[str, str]:
    """By the name that each column has in an export."""
    if isinstance(data, list):
        return {}
    if is_dataset(data):
        part = next(iter(data.values())) if isinstance(data, dict) else data
        named = [name for name, feature in part.features.items() if hasattr(feature, "names")]
        data = part.with_format("pandas")[:_CHUNK].astype(dict.fromkeys(named, "category"))
    found = {}
    for name, column in _with_index(data).items():
        role, first = roles.role_of(str(name)), next(iter(column.dropna()), None)
        dtype = str(column.dtype)
        if isinstance(first, list | dict | np.ndarray):
            dtype = "json"
        elif type(first) in (date, Decimal):
            dtype = type(first).__name__
        elif dtype in ("object", "category") and not isinstance(first, str):
            dtype = str(pd.Series(column.dropna().tolist()).dtype)
        found[role if role in _DETAILS else roles.exported_name(str(name))] = dtype
    return found


def _restored(column: pd.Series, dtype_name: str) -> pd.Series:
    """Raises unless every cell then says what its text did."""
    texts = column.dropna()
    if dtype_name in _OBJECTS:
        values = pd.Series(map(_OBJECTS[dtype_name], texts), texts.index, object)
        values = values.reindex(column.index).where(column.notna(), None)
    else:
        dtype = pd.api.types.pandas_dtype(dtype_name)
        if dtype_name == "object":
            return column
        parsed = pd.Series(map(_PARSERS.get(dtype.kind, str), texts), texts.index, object)
        values = parsed.astype(dtype)
        if len(texts) < len(column):  # numpy's whole numbers and booleans hold no gaps
            values = values.convert_dtypes() if dtype.kind in "biu" else values
            values = values.reindex(column.index)
    for text, value in zip(texts, values.loc[texts.index].astype(object), strict=True):
        is_day = (
            isinstance(value, pd.Timestamp) and text[4:5] == "-" and value == pd.Timestamp(text)
        )
        if not is_day and as_text(_plain(value)) != text:
            raise ValueError(text)
    return values


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, or holds dates, says something about its rows."""
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        has_dates = "date" in (roles.role_of(str(name)) for name in frame.columns)
        frame = frame if has_dates else frame.rename_axis("date")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _table(name: str, frame: pd.DataFrame) -> Table:
    frame = _with_index(frame)
    columns = [str(column) for column in frame.columns]
    if len(set(columns)) < len(columns):
        raise UserError(f"{name} has two columns with the same name. Rename one.")
    limits.ROWS.check(name, len(frame))

    def rows() -> Iterator[Cells]:
        for start in range(0, len(frame), _CHUNK):
            part = frame.iloc[start : start + _CHUNK].astype(object)
            for cells in part.where(part.notna(), None).itertuples(index=False, name=None):
                yield dict(zip(columns, map(_plain, cells), strict=True))

    def lines() -> Iterator[Line]:
        return enumerate(rows())

    return Table(name, columns, lines, unit="position")


def _plain(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell
