"""The menu bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QWidget

from annotator import __version__
from annotator.gui import preferences, theme
from annotator.gui.dialogs.base import message
from annotator.gui.session import Session
from annotator.gui.widgets.controls import literal
from annotator.gui.workspace import PAGES, Workspace
lazy from annotator.gui.dialogs import choosing, exports
lazy from annotator.gui.dialogs.documents import DocumentsDialog
lazy from annotator.gui.dialogs.exports import ExportLabelsDialog, ExportModelDialog
lazy from annotator.gui.dialogs.guidelines import GuidelinesDialog
lazy from annotator.gui.dialogs.imports import HubDialog, ImportsDialog, PasteDialog
lazy from annotator.gui.dialogs.shortcuts import ShortcutsDialog

_DialogType = Callable[[QWidget, Session], QDialog]
_Key = QKeySequence.StandardKey
_ABOUT = (
    f"FinLabel {__version__}\n\nLabel financial sentences while FinBERT learns from them.\nFree "
    "software under the MIT licence. It uses Qt under the LGPL."
)


class WindowActions(NamedTuple):
    """What the menus ask of the window, with or without a project."""

    workspace: Callable[[], Workspace | None]
    new_project: Callable[[], object]
    browse: Callable[[], object]
    open_project: Callable[[Path], object]
    open_bundle: Callable[[], object]
    open_demo: Callable[[], object]
    offer_backups: Callable[[Path], object]
    close_project: Callable[[], object]


class Menus:
    def __init__(self, window: QMainWindow, actions: WindowActions) -> None:
        self.window, self.actions = window, actions
        self._need_project: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        edit = bar.addMenu("&Edit")
        self._in_project(edit, "Undo", lambda w: w.session.undo(), _Key.Undo)
        self._dialog(edit, "Guidelines…", lambda: GuidelinesDialog)
        self._view(bar.addMenu("&View"))
        model = bar.addMenu("&Model")
        self._in_project(model, "Retrain", lambda w: w.loop.retrain(), "Ctrl+R")
        self._in_project(model, "Pause or resume rounds", lambda w: w.loop.toggle_pause(), "Ctrl+P")
        self._in_project(model, "Cancel this round", lambda w: w.loop.cancel())
        self._in_project(model, "Choose base model…", lambda w: w.loop.model_wanted.emit())
        self._in_project(model, "Score files…", Workspace.score_files)
        help_ = bar.addMenu("&Help")
        self._in_project(
            help_,
            "Keyboard shortcuts…",
            lambda w: ShortcutsDialog(w, w.session.scheme).open(),
            "F1",
        )
        self._add(help_, "Show the log file", lambda: choosing.reveal(preferences.data_folder()))
        self._add(help_, "About FinLabel", lambda: message(window, "About FinLabel", _ABOUT).open())
        self.update()

    def update(self) -> None:
        for action in self._need_project:
            action.setEnabled(self.actions.workspace() is not None)

    def _file(self, menu: QMenu) -> None:
        actions = self.actions
        self._add(menu, "New project…", actions.new_project, _Key.New)
        self._add(menu, "Open project…", actions.browse, _Key.Open)
        self._recent = menu.addMenu("Open recent")
        self._recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "Open a colleague’s bundle…", actions.open_bundle)
        self._add(menu, "Open the demo", actions.open_demo)
        menu.addSeparator()
        self._in_project(menu, "Import files…", lambda w: w.import_files(), "Ctrl+I")
        self._in_project(menu, "Import a folder…", Workspace.import_folder)
        self._dialog(menu, "Import pasted text…", lambda: PasteDialog)
        self._dialog(menu, "Import from Hugging Face…", lambda: HubDialog)
        self._dialog(menu, "Documents…", lambda: DocumentsDialog, "Ctrl+D")
        self._dialog(menu, "Undo an import…", lambda: ImportsDialog)
        menu.addSeparator()
        self._dialog(menu, "Export labels…", lambda: ExportLabelsDialog, "Ctrl+E")
        self._dialog(menu, "Export model…", lambda: ExportModelDialog, "Ctrl+Shift+E")
        self._in_project(menu, "Export history…", lambda w: exports.export_history(w, w.session))
        menu.addSeparator()
        self._in_project(
            menu, "Restore a backup…", lambda w: actions.offer_backups(w.session.project.folder)
        )
        self._in_project(menu, "Close project", lambda w: actions.close_project(), "Ctrl+W")
        self._add(menu, "Quit", self.window.close, "Ctrl+Q")

    def _view(self, menu: QMenu) -> None:
        for number, name in enumerate(PAGES, 1):
            self._in_project(menu, name, partial(Workspace.show_page, name=name), f"Ctrl+{number}")
        menu.addSeparator()
        themes = QActionGroup(menu)
        for value, title in {
            "system": "Follow the system",
            "light": "Light",
            "dark": "Dark",
        }.items():
            action = themes.addAction(self._add(menu, title, partial(_prefer, "theme", value)))
            action.setCheckable(True)
            action.setChecked(preferences.get("theme", "system") == value)
        menu.addSeparator()
        self._add(menu, "Larger text", partial(_resize_text, 1), _Key.ZoomIn)
        self._add(menu, "Smaller text", partial(_resize_text, -1), _Key.ZoomOut)

    def _list_recent(self) -> None:
        self._recent.clear()
        for folder in preferences.recent_projects():
            self._add(
                self._recent, literal(str(folder)), partial(self.actions.open_project, folder)
            )

    def _add(
        self, menu: QMenu, title: str, act: Callable[[], object], key: str | _Key = ""
    ) -> QAction:
        action = menu.addAction(title)
        action.setShortcut(QKeySequence(key))
        action.setAutoRepeat(False)
        action.triggered.connect(lambda: act())
        return action

    def _in_project(
        self, menu: QMenu, title: str, act: Callable[[Workspace], object], key: str | _Key = ""
    ) -> None:
        def in_project() -> None:
            if workspace := self.actions.workspace():
                act(workspace)

        self._need_project.append(self._add(menu, title, in_project, key))

    def _dialog(
        self, menu: QMenu, title: str, load: Callable[[], _DialogType], key: str = ""
    ) -> None:
        self._in_project(menu, title, lambda w: load()(w, w.session).open(), key)


def _prefer(name: str, value: object) -> None:
    preferences.put(name, value)
    theme.change()


def _resize_text(step: int) -> None:
    _prefer("text_size", min(max(preferences.get("text_size", 0) + step, -1), 4))
