"""Every feature's time through the command line and the window, at a usual size and ten times it.

In the window it also reports the longest that any step kept it from answering.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog

from annotator.formats.sources import Source
from annotator.gui import app
from annotator.gui.dialogs import exports, imports
from annotator.gui.qt import timer
from annotator.gui.window import MainWindow
from annotator.gui.workspace import PAGES
from benchmarks.common import (
    MODEL,
    finlabel,
    many_headlines,
    options,
    sentfin,
    show,
    timed,
    write_csv,
)
from tests.gui.driving import activate, pause, press, until

_NLI = "cross-encoder/nli-MiniLM2-L6-H768"


class Files(NamedTuple):
    pool: Path
    labels: Path
    news: Path
    bare_news: Path  # about no ticker in particular
    prices: Path
    words: Path


def files_of(data: Path, scratch: Path, times: int) -> Files:
    news = list(many_headlines(data, 5500 * times))
    bare = ({"text": row["text"], "date": row["date"]} for row in news[: 500 * times])
    return Files(
        write_csv(scratch / "pool.csv", news[500 * times :]),
        write_csv(scratch / "labels.csv", sentfin(data)[: 600 * times]),
        write_csv(scratch / "news.csv", news[: 500 * times]),
        write_csv(scratch / "bare.csv", bare),
        next((data / "stocks").glob("prices*")),
        next((data / "lexicon").glob("*.xlsx")),
    )


def commands(files: Files, scratch: Path) -> None:
    project, scores = scratch / "p", scratch / "scores.csv"
    steps: dict[str, tuple[object, ...]] = {
        "new": ("new", project, "--model", MODEL),
        "import": ("import", project, files.pool, files.labels),
        "status": ("status", project),
        "train": ("train", project),
        "next": ("next", project),
        "evaluate": ("evaluate", project),
        "wrong labels": ("errors", project, "--of", "out-of-fold"),
        "agreement": ("agreement", project),
        "backup": ("backup", project),
        "export": ("export", project, scratch / "out.xlsx", "--all"),
        "export model": ("export-model", project, scratch / "model"),
        "hand out": ("hand-out", project, scratch / "bundles", "--to", "first", "second"),
        "score": ("predict", project, files.news, "--out", scratch / "scored.csv"),
        "study": ("study", "layers", project),
        "first search": ("search", project, "a fine from a regulator"),
        "search": ("search", project, "a dividend is cut"),
        "map": ("embeddings", "topics", project),
        "twins": ("errors", project, "--of", "twins"),
        "compare": ("embeddings", "evaluate", project, "--task", "classification"),
        "tune": ("embeddings", "tune", "polarity", project, "--out", scratch / "tuned"),
        "signals": (
            "signals",
            project,
            "--scorer",
            "words",
            "--lexicon",
            files.words,
            "--out",
            scores,
        ),
        "backtest": ("backtest", scores, files.prices, "--report", scratch / "report.html"),
        "forecast": (
            "forecast",
            files.bare_news,
            files.prices,
            "--target",
            "XOM",
            "--model",
            project,
            "--nli",
            _NLI,
        ),
    }
    for name, words in steps.items():
        show(name, seconds=round(timed(partial(finlabel, *words))[0], 1))


class Driver:
    def __init__(self, window: MainWindow) -> None:
        self.window = window
        self._beat_at = self._longest = 0.0
        timer(window, 2, self._beat, repeat=True).start()

    def step(
        self, name: str, act: Callable[[], object], done: Callable[[], object] = lambda: True
    ) -> None:
        self._beat_at = began = time.perf_counter()
        self._longest = 0
        act()
        pause(0.02)
        until(lambda: done() and self._is_idle(), 900)
        seconds = time.perf_counter() - began
        pause(0.1)
        show(name, seconds=round(seconds, 1), blocked_ms=round(1000 * self._longest))

    def menu(self, title: str) -> None:
        next(each for each in self.window.findChildren(QAction) if each.text() == title).trigger()

    def close_dialogs(self) -> None:
        for each in self.window.findChildren(QDialog):
            each.reject()

    def _is_idle(self) -> bool:
        workspace = self.window.workspace
        running = {
            *self.window.tasks.running,
            *(workspace.session.tasks.running if workspace else ()),
        }
        return self.window.updatesEnabled() and not running - {workspace and workspace.loop.task}

    def _beat(self) -> None:
        now = time.perf_counter()
        self._longest, self._beat_at = max(self._longest, now - self._beat_at), now


def _choose(box: Any, value: object) -> None:
    box.value = value
    box.activated.emit(box.currentIndex())


def window(files: Files, scratch: Path) -> None:
    activate(main := app.start(QApplication([])))
    sys.excepthook = sys.__excepthook__
    finlabel("new", scratch / "p", "--model", MODEL)
    driver = Driver(main)
    step = driver.step
    step("open", lambda: main.open_project(scratch / "p"), lambda: main.workspace)
    workspace = until(lambda: main.workspace)
    session, pages = workspace.session, workspace.pages
    workspace.loop.toggle_pause()
    pause(3)
    step("preview", lambda: workspace.import_files([str(files.pool)]))
    driver.close_dialogs()
    chosen = [Source(str(each)) for each in (files.pool, files.labels)]
    step(
        "import",
        lambda: imports.start(workspace, workspace.session, chosen),
        lambda: session.tally.sentences,
    )
    step("train", workspace.loop.retrain, lambda: session.rounds)
    activate(main)
    step("label", lambda: press(main, "2"))
    step("undo", session.undo)
    for name in PAGES:
        step(f"{name} page", partial(workspace.show_page, name))

    def on(
        page: str,
        name: str,
        act: Callable[[Any], object],
        done: Callable[[], object] = lambda: True,
    ) -> None:
        workspace.show_page(page)
        pause(0.3)
        step(name, partial(act, pages[page]), done)

    on("Data", "filter", lambda page: _choose(page.state, "unlabeled"))
    on("Errors", "wrong labels", lambda page: _choose(page.origin, "out-of-fold"))
    on("Errors", "twins", lambda page: _choose(page.origin, "twins"))
    on("Score", "score", lambda page: page.score([Source(str(files.news))]))
    on("Studies", "choose a study", lambda page: page.names.setCurrentRow(1))
    on("Studies", "study", lambda page: page.start.click())
    found = pages["Embeddings"].search.browser.table
    on(
        "Embeddings",
        "search",
        lambda page: page.search.query.setText("a dividend is cut"),
        lambda: found.items,
    )
    on("Embeddings", "map", lambda page: page.tabs.setCurrentIndex(1))
    on("Embeddings", "select a topic", lambda page: page.map.topics.selectRow(1))
    on("Embeddings", "label a topic", lambda page: page.map.queue.click())
    on("Label", "similar", lambda page: page.side.tabs.setCurrentIndex(1))
    pages["Embeddings"].tabs.setCurrentIndex(2)
    _choose(pages["Embeddings"].compare.kind, "classification")
    on("Embeddings", "compare", lambda page: page.compare.start.click())
    pages["Embeddings"].tabs.setCurrentIndex(3)
    on("Embeddings", "tune", lambda page: page.tune.by_polarity.click())
    signals = pages["Signals"]
    signals.selection.words, signals.forecast.nli = files.words, _NLI
    _choose(signals.selection.method, "words")
    on("Signals", "prices", lambda page: page.inputs.use_prices([str(files.prices)]))
    on(
        "Signals",
        "backtest",
        lambda page: page.selection.start.click(),
        lambda: signals.selection.found,
    )
    signals.inputs.use_text([Source(str(files.bare_news))])
    signals.tabs.setCurrentIndex(1)
    on(
        "Signals",
        "forecast",
        lambda page: page.forecast.start.click(),
        lambda: signals.forecast.record,
    )
    on("Signals", "its chart", lambda page: page.forecast.views.setCurrentIndex(1))
    for name, kind in (
        ("export", exports.ExportLabelsDialog),
        ("export model", exports.ExportModelDialog),
    ):
        (dialog := kind(workspace, session)).folder.edit.setText(str(scratch))
        step(name, dialog.go.click)
    for title in (
        "Export labels…",
        "Guidelines…",
        "Keyboard shortcuts…",
        "Restore a backup…",
        "Undo an import…",
        "New project…",
        "Dark",
        "Larger text",
        "Close project",
    ):
        step(title, partial(driver.menu, title))
        driver.close_dialogs()
    main.close()


if __name__ == "__main__":
    parser = options(__doc__, "commands", "window")
    parser.add_argument(
        "--times", type=int, default=1, help="the size: 1 is 5,000 sentences and 600 labels"
    )
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = name
        part = commands if chosen.part == "commands" else window
        part(files_of(chosen.data, Path(name), chosen.times), Path(name))
