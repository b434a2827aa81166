"""Parquet, and a `datasets` folder. Their libraries load on first use."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

lazy import datasets
lazy import pyarrow
lazy from pyarrow import compute, parquet

from annotator.formats.table import as_text
from annotator.formats.writers.sheet import Sheet
from model_core.texts import SPLITS
lazy from annotator.formats import column_types

_BATCH = 20_000
_TEXT_TYPES = "str", "string", "object", "category"


def write_parquet(path: Path, sheet: Sheet) -> None:
    if sheet.types:  # whether a column fits its old type is known only at its end
        parquet.write_table(_whole(sheet), path)
        return
    schema = _schema(sheet)
    with parquet.ParquetWriter(path, schema) as writer:
        for batch in _batches(sheet, schema):
            writer.write_batch(batch)


def write_datasets(path: Path, sheet: Sheet) -> None:
    datasets.disable_progress_bars()
    table = _whole(sheet)
    schema = table.schema
    features = datasets.Features.from_arrow_schema(schema)
    if sheet.scheme.label_type is str:
        classes = list(sheet.scheme.classes)
        indices = (
            compute.index_in(table["label"], pyarrow.array(classes)).fill_null(-1).cast("int64")
        )
        table = table.set_column(schema.get_field_index("label"), "label", indices)
        features["label"] = datasets.ClassLabel(names=classes)
    parts = {split: table.filter(compute.field("split") == split) for split in SPLITS}
    datasets.DatasetDict(
        {
            split: datasets.Dataset(part, datasets.DatasetInfo(features=features.copy()))
            for split, part in parts.items()
            if len(part)
        }
    ).save_to_disk(str(path))


def _whole(sheet: Sheet) -> Any:
    schema = _schema(sheet)
    table = pyarrow.Table.from_batches(_batches(sheet, schema), schema)
    for name, kind in sheet.types.items():
        if kind not in _TEXT_TYPES:
            typed = column_types.restored(table[name].to_pandas(), kind)
            with suppress(pyarrow.ArrowException):  # such as lists of mixed things
                table = table.set_column(schema.get_field_index(name), name, pyarrow.array(typed))
    return table


def _schema(sheet: Sheet) -> Any:
    types = {
        str: pyarrow.string(),
        int: pyarrow.int64(),
        float: pyarrow.float64(),
        bool: pyarrow.bool_(),
        dict: pyarrow.struct(dict.fromkeys(sheet.scheme.classes, pyarrow.float64())),
    }
    ours = {name: types[kind] for name, kind in sheet.columns.items()}
    return pyarrow.schema(ours | dict(sheet.arrow_types))


def _batches(sheet: Sheet, schema: Any) -> Iterator[Any]:
    rows = iter(sheet.rows)
    while batch := list(islice(rows, _BATCH)):
        columns = {name: [row.get(name) for row in batch] for name in sheet.columns}
        for name, cells in columns.items():
            if sheet.columns[name] is str and name not in sheet.arrow_types:
                columns[name] = [
                    c if c is None or isinstance(c, str) else as_text(c) for c in cells
                ]
        yield pyarrow.RecordBatch.from_pydict(columns, schema)
