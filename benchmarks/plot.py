"""Draw the output of `benchmarks.labels`: `python -m benchmarks.plot CURVES.jsonl OUT.png`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from annotator.cli.window import save_plot
from annotator.formats.charts import Chart, Series


def main(source: Path, out: str) -> None:
    """The mean over seeds at each count that they share, in a band from lowest to highest."""
    runs = defaultdict(list)
    for run in map(json.loads, source.read_text().splitlines()):
        accuracy = {point["labels"]: point["accuracy"] for point in run["curve"]}
        runs[run["strategy"]].append(accuracy)
    series = []
    for name, curves in sorted(runs.items()):
        marks = sorted(set.intersection(*map(set, curves)))
        seeds = np.array([[curve[mark] for mark in marks] for curve in curves])
        series.append(Series(marks, seeds.mean(0), name, (seeds.min(0), seeds.max(0))))
    chart = Chart("Labels, validation included", "Test accuracy", series)
    save_plot(chart, Path(out), overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
