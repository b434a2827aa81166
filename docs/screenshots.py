"""Take the manual's screenshots from the demo: `python -m docs.screenshots [FOLDER]`.

With a folder, it takes every page, tab and dialog in both themes instead, empty and full, for a
look after a change. Set QT_SCALE_FACTOR=2 to see them at 200%.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QTabWidget, QWidget

from annotator.core.project import Project, demo
from annotator.gui import app, preferences, theme
from annotator.gui.session import Notice
from annotator.gui.window import MainWindow
from annotator.gui.workspace import PAGES, Workspace
from model_core import hub
from tests.gui.driving import activate, pause, press, until

_DIALOGS = (
    *("New project…", "Import pasted text…", "Import from Hugging Face…", "Undo an import…"),
    *("Export labels…", "Export model…", "Restore a backup…", "Guidelines…"),
    *("Choose base model…", "Documents…", "Keyboard shortcuts…", "About FinLabel"),
)


def settle(workspace: Workspace) -> None:
    for _ in range(2):  # one answer often prompts another question
        pause(0.4)
        until(lambda: not workspace.session.tasks.running, 300)


def dress(look: str) -> None:
    preferences.put("theme", look)
    theme.apply()
    pause(0.2)


def trained_demo(window: MainWindow, scratch: Path) -> Workspace:
    hub.fetch(hub.SEARCH_MODEL)
    workspace = window.adopt(demo.open_at(scratch / "Demo", hub.PLAIN_BERT))
    until(lambda: workspace.session.rounds, 300)
    workspace.session.noticed.emit(Notice("", topic="project"))
    label = workspace.show_page("Label")
    while not (
        label.candidate.reason.startswith("close call") and len(label.candidate.sentence.text) > 70
    ):
        press(window, "s")
    label.card.saved.clear()
    return workspace


def views(window: MainWindow, workspace: Workspace) -> Iterator[tuple[str, QWidget]]:
    for name in PAGES:
        tabs = workspace.show_page(name).findChild(QTabWidget)
        for index in range(tabs.count() if tabs else 1):
            if tabs:
                tabs.setCurrentIndex(index)
            settle(workspace)
            yield f"{name}{index}", window
    for action in window.findChildren(QAction) if workspace.session.rounds else ():
        if action.text() in _DIALOGS:
            action.trigger()
            dialog = until(
                lambda: next((d for d in window.findChildren(QDialog) if d.isVisible()), None)
            )
            yield f"dialog {action.text().strip('…')}", dialog
            dialog.reject()


def everything(window: MainWindow, scratch: Path, folder: Path) -> None:
    for state in ("empty", "full"):
        if state == "empty":
            workspace = window.adopt(Project.create(scratch / "Empty", model=hub.PLAIN_BERT))
        else:
            workspace = trained_demo(window, scratch)
        for name, widget in views(window, workspace):
            for look in ("light", "dark"):
                dress(look)
                widget.grab().save(str(folder / f"{state} {name} {look}.png"))


def manual(window: MainWindow, scratch: Path) -> None:
    workspace = trained_demo(window, scratch)
    for name, look in (("Label", "light"), ("Errors", "dark"), ("Embeddings", "light")):
        dress(look)
        page = workspace.show_page(name)
        if name == "Embeddings":
            page.tabs.setCurrentIndex(1)
        settle(workspace)
        window.grab().save(str(Path(__file__).with_name(f"{name.lower()}.png")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = name
        main_window = app.start(QApplication([]))
        main_window.resize(1280, 690)
        sys.excepthook = sys.__excepthook__
        activate(main_window)
        try:
            if sys.argv[1:]:
                everything(main_window, Path(name), Path(sys.argv[1]))
            else:
                manual(main_window, Path(name))
        finally:
            main_window.close()
