"""What the benchmarks share: their data, their clock, and FinLabel's command line."""

import argparse
import ast
import csv
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from model_core.hub import PLAIN_BERT as MODEL
from model_core.texts import SPLITS

Row = dict[str, str]


def options(description: str | None, *parts: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data")
    if parts:
        parser.add_argument("part", choices=parts)
    return parser


def phrasebank(data: Path, split: str) -> list[Row]:
    return read_csv(data / "phrasebank" / "split" / f"{split}.csv")


def sentfin(data: Path) -> list[Row]:
    """The headlines that name one entity."""
    alone = (rows[0] for rows in sentfin_targets(data) if len(rows) == 1)
    return [{"text": row["text"], "label": row["label"]} for row in alone]


def sentfin_targets(data: Path) -> list[list[Row]]:
    """For each headline, a row for each of its entities."""
    found = []
    for row in read_csv(data / "sentfin" / "SEntFiN.csv"):
        try:
            labels = ast.literal_eval(row["Decisions"]).items()
        except (SyntaxError, ValueError):
            continue
        found.append([{"text": row["Title"], "target": k, "label": v} for k, v in labels])
    return [rows for rows in found if rows]


def many_headlines(data: Path, count: int) -> Iterator[Row]:
    """Distinct sentences of natural length, each made of two real headlines."""
    real = read_csv(data / "stocks" / "reuters_headlines_2015-02_2017-08.csv")
    rng = random.Random(0)
    for number in range(count):
        first, second = rng.choices(real, k=2)
        text = f"{first['headline']}; {second['headline']} ({number})"
        yield {"text": text, "date": first["date"], "ticker": first["ticker"]}


def read_csv(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, rows: Iterable[Row]) -> Path:
    rows = iter(rows)
    first = next(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rows)
    return path


def finlabel(*words: object) -> Any:
    command = [sys.executable, "-m", "annotator", *map(str, words), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def phrasebank_project(data: Path, folder: Path) -> Path:
    finlabel("new", folder, "--model", MODEL)
    for split in SPLITS:
        finlabel("import", folder, data / "phrasebank" / "split" / f"{split}.csv", "--split", split)
    return folder


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def show(name: str, **figures: Any) -> None:
    rounded = {
        key: round(value, 4) if isinstance(value, float) else value
        for key, value in figures.items()
    }
    print(json.dumps({"name": name} | rounded), flush=True)
