"""Starting the program: the log, the theme, the safety net, and the window."""

import gc
import logging
import signal
import sys
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from annotator import assets
from annotator.errors import explained
from annotator.gui import preferences, theme
from annotator.gui.dialogs.base import message
from annotator.gui.qt import timer
from annotator.gui.window import MainWindow
from model_core.errors import UserError


def run(*, demo: bool = False, path: Path | None = None) -> int:
    app = QApplication(sys.argv[:1])
    window = start(app)
    if demo:
        window.open_demo()
    elif path:
        window.open_files([str(path)])
    window.show()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    return app.exec()


def start(app: QApplication) -> MainWindow:
    app.setOrganizationName("FinLabel")
    app.setApplicationName("FinLabel")
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(assets.path("icon.svg"))))
    theme.apply()
    app.styleHints().colorSchemeChanged.connect(theme.change)
    _start_log()
    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: apologize(window, error, trace)
    # Left automatic, the collector could run on a task's thread and destroy a widget there.
    gc.freeze()
    gc.disable()
    timer(window, 1000, _collect, repeat=True).start()
    sys.setswitchinterval(0.001)  # so that a busy task cannot hold a key press back
    return window


def apologize(window: MainWindow, error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(known := explained(error), UserError):
        (window.workspace.session if window.workspace else window).show_error(known)
        return
    logging.error("Unexpected error", exc_info=(type(error), error, trace))
    if not window.findChild(QMessageBox):  # one at a time, if it keeps happening
        text = (
            "Something went wrong in FinLabel. Your labels are saved, and you can carry on.\n\n"
            "The details are in the log file (Help menu)."
        )
        box = message(window, "Unexpected error", text)
        box.setDetailedText("".join(traceback.format_exception(error)))
        box.open()


def _collect() -> None:
    young, middle, old = gc.get_count()
    if young > 2000:
        gc.collect(2 if old > 20 else 1 if middle > 10 else 0)


def _start_log() -> None:
    folder = preferences.data_folder()
    folder.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        folder / "finlabel.log", maxBytes=10**6, backupCount=2, encoding="utf-8"
    )
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=[handler]
    )
