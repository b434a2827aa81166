"""The real window, driven by its keys: a labelling session, key-press latency, launch and
memory."""

import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

import annotator
import model_core
from annotator.core.project import Project
from annotator.core.transfer.importing import import_files
from annotator.formats.sources import Source
from annotator.gui import app
from annotator.gui.dialogs import imports
from annotator.gui.window import MainWindow
from benchmarks.common import (
    MODEL,
    finlabel,
    many_headlines,
    options,
    phrasebank,
    show,
    timed,
    write_csv,
)
from model_core.schemes import SENTIMENT
from model_core.texts import SPLITS
from tests import postgres
from tests.gui.driving import activate, pause, press, until
from tests.links import Link

# Each prints as soon as the widget that it waits for is first painted.
_LAUNCH = """
import os, sys
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QMainWindow
class Watch(QObject):
    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Paint and type(widget).__name__ == sys.argv[1]:
            os._exit(0)
        return False
run = QApplication.exec
QApplication.exec = lambda app: (app.installEventFilter(watch := Watch()), run())
if len(sys.argv) > 2:
    from annotator import cli
    cli.main(sys.argv[2:])
app = QApplication([]); window = QMainWindow(); window.resize(1240, 700); window.show(); app.exec()
"""


class Painted(QObject):
    count = 0

    def eventFilter(self, widget: QObject, event: QEvent) -> bool:
        self.count += event.type() == QEvent.Type.Paint
        return False


def latencies(
    window: MainWindow, count: int, *, training: bool = False, gap: float = 0.08
) -> dict[str, float]:
    """From the key press to the end of the next sentence's painting, in milliseconds."""
    assert window.workspace
    loop = window.workspace.loop
    page = window.workspace.show_page("Label")
    painted = Painted()
    times = []
    for passage in (page.card.sentence, page.card.long_sentence):
        passage.installEventFilter(painted)
    while len(times) < count:
        if training and not (loop.step == "train" and loop.losses):
            loop.retrain()
            until(lambda: loop.step == "train" and loop.losses, 300)
        pause(gap)
        before, began = painted.count, time.perf_counter()
        press(window, str(1 + len(times) % 3))
        while painted.count == before:
            QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
    return {"median_ms": median(times), "p99_ms": float(np.percentile(times, 99))}


def speed(data: Path, scratch: Path, window: MainWindow) -> None:
    labeled = write_csv(scratch / "labeled.csv", phrasebank(data, "train")[:1000])
    for size in (1000, 1_000_000):
        finlabel("new", folder := scratch / str(size), "--model", MODEL)
        finlabel("import", folder, write_csv(scratch / "pool.csv", many_headlines(data, size)))
    finlabel("import", folder, labeled)
    for package in (annotator, model_core):  # as after an install
        compileall.compile_dir(package.__path__[0], quiet=1)
    launches = {}
    for name, words in (("empty", ["QMainWindow"]), ("finlabel", ["MarkedText", str(folder)])):
        command = [sys.executable, "-c", _LAUNCH, *words]
        launches[name] = median(timed(partial(subprocess.check_call, command))[0] for _ in range(7))
    show("launch", **launches, ratio=launches["finlabel"] / launches["empty"])

    (small := Project(scratch / "1000")).configure(automatic_rounds=False)
    loop = window.adopt(small).loop
    until(lambda: loop.session.queue.ranking.picks and not loop.step)
    loop.stop()
    show("idle, 1,000 sentences", **(idle := latencies(window, 300)))

    imports.start(window.workspace, loop.session, [Source(str(scratch / "pool.csv"))])
    during = []
    while loop.session.tally.sentences < 10**6:
        during.append(latencies(window, 10)["p99_ms"])
    assert not loop.session.tally.labeled() - 300 - 10 * len(during), "a label was refused"
    show("while 1,000,000 rows import", labels=10 * len(during), slowest_ms=max(during))

    session, peaks = window.adopt(Project(folder)).session, {"window_mb": 0, "worker_mb": 0}

    def watch_memory() -> None:
        while True:
            for name, pid in (("window_mb", os.getpid()), ("worker_mb", session.model_worker.pid)):
                if pid and psutil.pid_exists(pid):
                    peaks[name] = max(peaks[name], psutil.Process(pid).memory_info().rss // 10**6)
            time.sleep(0.2)

    threading.Thread(target=watch_memory, daemon=True).start()
    busy = latencies(window, 300, training=True)
    show("in a round, 1,000,000 sentences", **busy, ratio=busy["p99_ms"] / idle["p99_ms"])
    until(lambda: session.rounds, 300)
    page = window.workspace.show_page("Data")
    show("Data page", seconds=timed(lambda: until(lambda: len(page.browser.table.items)))[0])
    page.search.setText("profit falls")
    show("search", seconds=timed(lambda: until(lambda: len(page.browser.table.items) < 10**6))[0])
    show("peak memory", **peaks)


def server(data: Path, scratch: Path, window: MainWindow) -> None:
    """The same project in a file, and on a server whose round trip takes 50 ms."""
    pool, found = write_csv(scratch / "pool.csv", many_headlines(data, 10_000)), {}
    with closing(postgres.Server()) as running, closing(Link(running.port)) as link:
        for name, url in (("file", None), ("server", link.to(running.new_database()))):
            project = Project.create(scratch / name, model=MODEL, server=url)
            project.configure(automatic_rounds=False)
            import_files(project, [Source(str(pool))])
            link.round_trip = 0.05 * (name == "server")
            workspace = window.adopt(project)
            until(lambda w=workspace: w.session.queue.ranking.picks and not w.loop.step, 300)
            workspace.loop.stop()
            found[name] = latencies(window, 200, gap=0.25)
            until(lambda w=workspace: w.session.tally.labeled() == 200)
            show(name, **found[name])
        window.close_project()
    show("ratio", **{key: found["server"][key] / found["file"][key] for key in found["file"]})


def session(data: Path, scratch: Path, window: MainWindow) -> None:
    """300 sentences of PhraseBank, answered from the true labels at about two a second."""
    truth = {
        row["text"].strip(): row["label"] for split in SPLITS for row in phrasebank(data, split)
    }
    finlabel("new", folder := scratch / "p", "--model", MODEL)
    finlabel("import", folder, write_csv(scratch / "pool.csv", ({"text": text} for text in truth)))
    workspace, offered_by = window.adopt(Project(folder)), {}
    page = workspace.show_page("Label")
    for _ in range(300):
        pause(0.45)
        offered_by[page.candidate.model or page.candidate.reason] = (
            offered_by.get(page.candidate.model or page.candidate.reason, 0) + 1
        )
        press(window, str(SENTIMENT.classes.index(truth[page.candidate.sentence.text]) + 1))
    before = workspace.session.tally.labeled(), len(workspace.session.rounds)
    window.close_project()
    status = finlabel("status", folder)
    assert (status["labeled"], status["rounds"]) >= before >= (300, 2)
    show("session", labeled=status["labeled"], rounds=status["rounds"], offered_by=offered_by)


if __name__ == "__main__":
    chosen = options(__doc__, "speed", "server", "session").parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = name
        main_window = app.start(QApplication([]))
        activate(main_window)
        sys.excepthook = sys.__excepthook__
        try:
            parts = {"speed": speed, "server": server, "session": session}
            parts[chosen.part](chosen.data, Path(name), main_window)
        finally:
            main_window.close()
