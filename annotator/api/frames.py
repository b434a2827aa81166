"""DataFrames and data sets, to FinLabel's tables and back with their types."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from annotator.formats import limits, roles
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from annotator.formats.table import Cells, Line, Table
from annotator.formats.tables.arrow import tables_of_dataset
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError

_CHUNK = 10_000  # rows that are turned into Python's objects at once
_DTYPES: dict[type, str] = {int: "Int64", float: "float64", bool: "boolean"}
# How the text that a project keeps is read back, by the kind of thing that it was.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "date": date.fromisoformat,
    "bool": {"True": True, "False": False}.__getitem__,
    "int": int,
    "uint": int,
    "float": float,
    "datetime": pd.Timestamp,
    "timedelta": pd.Timedelta,
    "category": str,
}


def is_dataset(data: Any) -> bool:
    datasets = sys.modules.get("datasets")  # slow to import, and already so if this is one
    return datasets is not None and isinstance(data, datasets.Dataset | datasets.DatasetDict)


def normalized(data: Any, is_path: Callable[[str], bool]) -> Any:
    """A DataFrame, a data set, or a list of paths."""
    if isinstance(data, pd.DataFrame) or is_dataset(data):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame("text")
    if isinstance(data, Mapping):
        return pd.DataFrame(data)
    if not isinstance(data, Iterable | PathLike):
        raise TypeError(
            f"Give a DataFrame, a Dataset, a list or a path, not {type(data).__name__}."
        )
    items = [data] if isinstance(data, str | PathLike) else list(data)
    if items and all(isinstance(each, Mapping) for each in items):
        return pd.DataFrame(items)
    if items and all(isinstance(e, PathLike) or (isinstance(e, str) and is_path(e)) for e in items):
        return [fspath(each) for each in items]
    return pd.DataFrame({"text": items}, dtype=object)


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
            with suppress(ValueError, TypeError, KeyError, OverflowError):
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
    for name, column in data.items():
        role, first = roles.role_of(str(name)), next(iter(column.dropna()), None)
        kind = str(column.dtype)
        if isinstance(first, list | dict | np.ndarray):
            kind = "json"
        elif kind == "object" and type(first) in (date, bool):
            kind = type(first).__name__
        if role is None or role in ("date", "ticker", "speaker", "document"):
            found[role or str(name)] = kind
    return found


def _restored(column: pd.Series, dtype: str) -> pd.Series:
    kind = next((each for each in sorted(_PARSERS)[::-1] if dtype.lower().startswith(each)), None)
    if kind is None:
        return column if dtype == "object" else column.astype(dtype)
    cells = [_PARSERS[kind](cell) if isinstance(cell, str) else None for cell in column]
    values = pd.Series(cells, column.index, object)
    if kind in ("json", "date"):
        return values
    if kind in ("bool", "int", "uint") and values.isna().any():  # numpy's types hold no gaps
        dtype = "boolean" if kind == "bool" else dtype.capitalize().replace("Ui", "UI")
    return values.astype(dtype)


def _table(name: str, frame: pd.DataFrame) -> Table:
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
        return enumerate(rows(), 1)

    return Table(name, columns, lines, unit="row")


def _plain(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell
