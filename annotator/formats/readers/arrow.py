"""Parquet files, saved `datasets` folders and Hub data sets. Their libraries load on first use."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from annotator.formats import values
from annotator.formats.table import Cells, Line, Table
from model_core.errors import UserError

_BATCH = 5000


def read_parquet(path: Path) -> Iterator[Table]:
    from pyarrow import ArrowException, parquet

    try:
        schema = parquet.read_schema(path)
    except (ArrowException, OSError) as error:
        raise UserError(f"{path.name} cannot be read as Parquet: {error}") from error

    def rows() -> Iterator[Cells]:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_BATCH):
                yield from batch.to_pylist()

    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    columns = [name for name in schema.names if not name.startswith("__index_level")]
    yield _table(path.name, columns, rows, features)


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "dataset_dict.json").is_file() or (folder / "state.json").is_file()


def read_saved(folder: Path) -> Iterator[Table]:
    import datasets

    try:
        found = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"{folder.name} cannot be read as a data set: {error}") from error
    yield from _splits(folder.resolve().name, found)


def read_hub(name: str) -> Iterator[Table]:
    """`name` is owner/name, or owner/name:configuration."""
    import datasets

    repository, _, configuration = name.partition(":")
    try:
        found = datasets.load_dataset(repository, configuration or None)
    except Exception as error:  # the network, the Hub and each data set fail in ways of their own
        raise UserError(f"The data set {name} could not be downloaded: {error}") from error
    yield from _splits(name, found)


def _splits(name: str, found: Any) -> Iterator[Table]:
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
