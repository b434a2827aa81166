"""Draw the output of `benchmarks.labels`: `python -m benchmarks.plot CURVES.jsonl OUT.png`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from annotator.cli.window import save_plot
from annotator.formats.charts import Chart, Series

MARKS = (100, 250, 1000)


def main(source: Path, out: str) -> None:
    """The mean over seeds at each mark, in a band from the lowest seed to the highest."""
    runs = defaultdict(list)
    for run in map(json.loads, source.read_text().splitlines()):
        accuracy = {point["labels"]: point["accuracy"] for point in run["curve"]}
        runs[run["strategy"]].append([accuracy[mark] for mark in MARKS])
    series = [
        Series(MARKS, np.mean(seeds, 0), name, (np.min(seeds, 0), np.max(seeds, 0)))
        for name, seeds in sorted(runs.items())
    ]
    chart = Chart("Labels, validation included", "Test accuracy", series)
    save_plot(chart, Path(out), overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
