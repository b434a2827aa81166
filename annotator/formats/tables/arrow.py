"""Parquet files, saved `datasets` folders and Hub data sets. Their libraries load on first use."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import datasets
lazy from pyarrow import ArrowException, compute, parquet, types

from annotator.formats import limits, values
from annotator.formats.table import Cells, Line, Table
from model_core.errors import UserError

_BATCH = 5000  # rows, at most
_BATCH_BYTES = 32_000_000
_VALUE_BYTES = 8  # beside the value's own text


def read_parquet(path: Path) -> Iterator[Table]:

    def batches() -> Iterator[Any]:
        with _refusing_damage(path), parquet.ParquetFile(path, pre_buffer=False) as file:
            for index, (rows, size) in enumerate(groups):
                at_once = min(max(_BATCH_BYTES * rows // max(size, 1), 1), _BATCH)
                yield from file.iter_batches(at_once, row_groups=[index])

    def rows() -> Iterator[Cells]:
        for batch in batches():
            yield from batch.to_pylist()

    with _refusing_damage(path):
        schema, groups = parquet.read_schema(path), _row_groups(path)
    if sum(size for _, size in groups) > limits.PARQUET_BATCH.most:
        total = 0
        for batch in batches():
            total += batch.nbytes
            limits.PARQUET_BATCH.check(path.name, batch.nbytes)
            limits.UNPACKED_PARQUET.check(path.name, total)
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    columns = [name for name in schema.names if not name.startswith("__index_level")]
    typed = {name: schema.field(name).type for name in columns if schema.names.count(name) == 1}
    typed = {name: kind for name, kind in typed.items() if "names" not in features.get(name, ())}
    types = {name: found for name, kind in typed.items() if (found := _pandas_type(kind))}
    yield replace(_table(path.name, columns, rows, features), types=types, arrow_types=typed)


def _pandas_type(kind: Any) -> str | None:
    """None for what is text already. See `column_types`."""
    if types.is_nested(kind):
        return "json"
    if types.is_decimal(kind):
        return "Decimal"
    if types.is_date(kind):
        return "date"
    return f"{kind}[pyarrow]" if types.is_primitive(kind) and not types.is_null(kind) else None


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise limits.PARQUET_BATCH.refusal(path.name) from error
    except (ArrowException, OSError) as error:
        raise UserError(f"{path.name} cannot be read as Parquet: {error}") from error


def _row_groups(path: Path) -> list[tuple[int, int]]:
    """The rows of each, and the most bytes that they can unpack to."""
    metadata = parquet.read_metadata(path)
    limits.ROWS.check(path.name, metadata.num_rows)
    limits.COLUMNS.check(path.name, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [[group.column(index) for index in range(group.num_columns)] for group in groups]
    stored = [sum(chunk.total_uncompressed_size for chunk in group) for group in chunks]
    limits.UNPACKED_PARQUET.check(path.name, sum(stored))
    limits.PARQUET_CHUNK.check(path.name, max(stored, default=0))
    counts = [sum(chunk.num_values for chunk in group) for group in chunks]
    limits.CELLS.check(path.name, sum(counts))
    for group, count in zip(groups, counts, strict=True):
        limits.PARQUET_BATCH.check(path.name, _VALUE_BYTES * count // max(group.num_rows, 1))

    found = []
    kinds = (metadata.schema.column(n).physical_type for n in range(metadata.num_columns))
    texts = [index for index, kind in enumerate(kinds) if kind == "BYTE_ARRAY"]
    with parquet.ParquetFile(
        path, metadata=metadata, read_dictionary=texts, pre_buffer=False
    ) as file:
        for index, group in enumerate(groups):
            size = stored[index] + sum(
                chunk.num_values * (_VALUE_BYTES + _longest_repeat(file, index, chunk))
                for chunk in chunks[index]
            )
            limits.PARQUET_BATCH.check(path.name, size // max(group.num_rows, 1))
            found.append((group.num_rows, size))
    return found


def _longest_repeat(file: Any, group: int, chunk: Any) -> int:
    """The longest text that a column stores once, and may use for any number of its values."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.num_values:
        return 0
    if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value repeats a part of the one before it
        return min(chunk.total_uncompressed_size, _BATCH_BYTES // 100)
    if not chunk.has_dictionary_page:
        return 0
    first_row = next(file.iter_batches(1, row_groups=[group], columns=[chunk.path_in_schema]))
    return max(map(_longest_entry, first_row.columns), default=0)


def _longest_entry(cells: Any) -> int:
    """Of the dictionaries in an Arrow array, however they are nested."""
    if types.is_dictionary(cells.type):
        return compute.max(compute.binary_length(cells.dictionary)).as_py() or 0
    if types.is_struct(cells.type):
        return max(map(_longest_entry, cells.flatten()), default=0)
    return _longest_entry(cells.values) if types.is_nested(cells.type) else 0


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "dataset_dict.json").is_file() or (folder / "state.json").is_file()


def read_saved(folder: Path) -> Iterator[Table]:
    try:
        found = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"{folder.name} cannot be read as a data set: {error}") from error
    yield from tables_of_dataset(folder.resolve().name, found)


def read_hub(name: str) -> Iterator[Table]:
    """`name` is owner/name, or owner/name:configuration."""
    repository, _, configuration = name.partition(":")
    try:
        found = datasets.load_dataset(repository, configuration or None)
    except Exception as error:  # the network, the Hub and each data set fail in ways of their own
        raise UserError(f"The data set {name} could not be downloaded: {error}") from error
    yield from tables_of_dataset(name, found)


def tables_of_dataset(name: str, found: Any) -> Iterator[Table]:
    """A lone "train" is only the Hub's name for everything, so it sets no split."""
    parts = found if isinstance(found, dict) else {"": found}
    for part_name, part in parts.items():
        split = values.parse_split(part_name) if len(parts) > 1 else None
        extra = {"split": split} if split else {}

        def rows(part: Any = part, extra: Cells = extra) -> Iterator[Cells]:
            for batch in part.with_format("arrow").iter(_BATCH):
                yield from (extra | cells for cells in batch.to_pylist())

        columns = [*dict.fromkeys([*part.column_names, *extra])]
        yield _table(name, columns, rows, part.features.to_dict())


def _table(
    name: str, columns: list[str], rows: Callable[[], Iterator[Cells]], features: Cells
) -> Table:
    classes = {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" and column in columns
    }

    def lines() -> Iterator[Line]:
        for number, cells in enumerate(rows(), 1):
            yield number, cells | {key: names.get(cells[key]) for key, names in classes.items()}

    return Table(name, columns, lines, unit="row")
