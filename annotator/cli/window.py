"""`finlabel`, `finlabel PROJECT` and `finlabel demo`."""

import gc
import os
import sys
from pathlib import Path

from annotator.formats.charts import Chart
from model_core.errors import UserError
lazy from annotator.gui import app, preflight
lazy from annotator.gui.widgets.plot import save_chart

_MARKS = ("labels.db", "server.json", "desk.json")


def is_meant_by(words: list[str]) -> bool:
    """A single word that is no project is a command, even a misspelt one."""
    if len(words) != 1:
        return not words
    path = Path(words[0])
    is_project = any((path / mark).exists() for mark in _MARKS) or path.name in _MARKS
    return words[0] == "demo" or is_project or path.suffix == ".finlabel"


def run(words: list[str]) -> int:
    if advice := preflight.advice():
        print(advice, file=sys.stderr)
        return 1
    gc.disable()  # the window collects by its own timer, and imports are a sixth faster without

    return app.run(demo=words == ["demo"], path=Path(words[0]) if words else None)


def save_plot(chart: Chart, path: Path, *, overwrite: bool) -> None:
    """As the window would draw it, with no display needed."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.platform == "win32":  # where that platform looks for no fonts by itself
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["SYSTEMROOT"], "Fonts")))

    if advice := preflight.advice():
        raise UserError(advice)

    save_chart(chart, path, overwrite=overwrite)
