"""DataFrames and data sets, to FinLabel's tables and back with their types."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import pandas as pd

from annotator.formats import column_types, limits, roles
from annotator.formats.layout import Choices
from annotator.formats.readers import HUB_PREFIX, SUFFIXES
from annotator.formats.sources import Source
from annotator.formats.table import Cells, Line, Table
from annotator.formats.tables.arrow import tables_of_dataset
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError

_CHUNK = 10_000  # rows that are turned into Python's objects at once
_DTYPES: dict[type, str] = {int: "Int64", float: "float64", bool: "boolean"}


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
    is_name = item.lower().endswith(SUFFIXES) or item.startswith(HUB_PREFIX)
    is_word = len(item.split()) == 1
    return (is_name and is_word) or os.path.exists(item)  # noqa: PTH110 (Path's raises if long)


def sources(data: Any, name: str, choices: Choices) -> list[Source]:
    if isinstance(data, list):
        return [Source(path, choices) for path in data]
    tables = list(tables_of_dataset(name, data)) if is_dataset(data) else [_table(name, data)]
    types = _types(data)
    return [Source(name, choices, [replace(table, types=types) for table in tables])]


def frame_of(sheet: Sheet) -> pd.DataFrame:
    frame = pd.DataFrame(list(sheet.rows), columns=list(sheet.columns))
    for name, kind in sheet.columns.items():
        if kind in _DTYPES:
            frame[name] = frame[name].astype(_DTYPES[kind])
        elif name == "label":
            frame[name] = pd.Categorical(frame[name], sheet.scheme.classes)
        elif name in sheet.types:
            frame[name] = column_types.restored(frame[name], sheet.types[name])
    return frame


def _types(data: Any) -> dict[str, str]:
    if is_dataset(data):
        part = next(iter(data.values())) if isinstance(data, dict) else data
        named = [name for name, feature in part.features.items() if hasattr(feature, "names")]
        data = part.with_format("pandas")[:_CHUNK].astype(dict.fromkeys(named, "category"))
    return {str(name): column_types.type_of(column) for name, column in _with_index(data).items()}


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
                yield dict(zip(columns, map(column_types.plain, cells), strict=True))

    def lines() -> Iterator[Line]:
        return enumerate(rows())

    return Table(name, columns, lines, unit="position")
