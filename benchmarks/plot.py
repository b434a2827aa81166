"""Draw the output of `benchmarks.labels`: `python -m benchmarks.plot CURVES.jsonl OUT.png`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from annotator.formats.charts import Series
from annotator.gui.widgets.plot import Plot

MARKS = (50, 100, 250, 500, 1000)


def main(source: Path, out: str) -> None:
    """The mean over seeds at each mark, in a band from the lowest seed to the highest."""
    runs = defaultdict(list)
    for run in map(json.loads, source.read_text().splitlines()):
        accuracy = {point["labels"]: point["accuracy"] for point in run["curve"]}
        runs[run["strategy"]].append([accuracy[mark] for mark in MARKS])
    plot = Plot("Labels, validation included", "Test accuracy")
    plot.show_series(
        [
            Series(MARKS, np.mean(seeds, 0), name, (np.min(seeds, 0), np.max(seeds, 0)))
            for name, seeds in sorted(runs.items())
        ]
    )
    plot.resize(720, 400)
    plot.show()
    QApplication.processEvents()
    plot.grab().save(out)


if __name__ == "__main__":
    application = QApplication([])
    main(Path(sys.argv[1]), sys.argv[2])
