"""A project keeps every other column as text, with the name of the pandas type that it had."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from annotator.formats.table import as_text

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


def type_of(column: pd.Series) -> str:
    first = next(iter(column.dropna()), None)
    if isinstance(first, list | dict | np.ndarray):
        return "json"
    if type(first) in (date, Decimal):
        return type(first).__name__
    if str(column.dtype) in ("object", "category") and not isinstance(first, str):
        return str(pd.Series(column.dropna().tolist()).dtype)
    return str(column.dtype)


def restored(column: pd.Series, dtype_name: str) -> pd.Series:
    """It stays text unless every cell then says what its text did."""
    with suppress(ValueError, TypeError, ArithmeticError, NotImplementedError):
        return _restored(column, dtype_name)
    return column


def plain(cell: Any) -> Any:
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell


def _restored(column: pd.Series, dtype_name: str) -> pd.Series:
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
        if not is_day and as_text(plain(value)) != text:
            raise ValueError(text)
    return values
