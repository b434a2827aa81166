"""A million rows: `import` beside pandas' `read_csv` and `to_sql` with the same indexes."""

import resource
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pandas

from benchmarks.common import finlabel, many_headlines, options, show, timed, write_csv
from model_core.schemes import SENTIMENT
from model_core.texts import sentence_id

ROWS = 1_000_000
_TABLES = """
    CREATE TABLE sentences (id INTEGER PRIMARY KEY, text TEXT, label TEXT);
    CREATE TABLE rows (id INTEGER, position INTEGER, date TEXT, ticker TEXT,
        PRIMARY KEY (id, position)) WITHOUT ROWID;
    CREATE TABLE labels (id INTEGER, position INTEGER, label TEXT,
        PRIMARY KEY (id, position)) WITHOUT ROWID;
    CREATE INDEX labeled ON sentences (label) WHERE label IS NOT NULL;
"""


def with_pandas(source: Path, ids: list[int], path: Path) -> None:
    """It is handed the ids for nothing, checks nothing, and holds the database throughout."""
    frame = pandas.read_csv(source).assign(id=ids, position=range(len(ids)))
    parts = {"sentences": ["id", "text", "label"], "rows": ["id", "position", "date", "ticker"]}
    parts |= {"labels": ["id", "position", "label"]} if "label" in frame else {}
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_TABLES)
        for table, columns in parts.items():
            frame.filter(columns).to_sql(table, connection, if_exists="append", index=False)


def main(data: Path, scratch: Path) -> None:
    ours = {}
    for name in ("unlabelled", "labelled"):  # ours first, while this process is still small
        rows = many_headlines(data, ROWS)
        if name == "labelled":
            rows = (row | {"label": SENTIMENT.classes[len(row["text"]) % 3]} for row in rows)
        source = write_csv(scratch / f"{name}.csv", rows)
        finlabel("new", scratch / name)
        ours[name], _ = timed(lambda: finlabel("import", scratch / name, source))  # noqa: B023
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000
    ids = [sentence_id(row["text"]) for row in many_headlines(data, ROWS)]
    for name, seconds in ours.items():
        theirs, _ = timed(
            lambda name=name: with_pandas(scratch / f"{name}.csv", ids, scratch / f"{name}.db")
        )
        show(name, seconds=seconds, pandas=theirs, ratio=seconds / theirs, peak_mb=peak)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(options(__doc__).parse_args().data, Path(folder))
