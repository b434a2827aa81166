"""The main window: the welcome screen, or one open project."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QInputDialog, QLineEdit, QMainWindow, QMessageBox, QStackedWidget

from annotator.core.project import Project, backups, is_project, servers, settings
from annotator.core.project.backups import Backup
from annotator.errors import WrongPassword
from annotator.gui import preferences
from annotator.gui.dialogs.base import message
from annotator.gui.menus import Menus, WindowActions
from annotator.gui.pages.welcome import Welcome
from annotator.gui.qt import having
from annotator.gui.tasks import Tasks
from annotator.gui.workspace import Workspace
from model_core.errors import UserError
lazy from annotator.core.project import demo
lazy from annotator.gui.dialogs import bundles, choosing
lazy from annotator.gui.dialogs.backups import BackupsDialog
lazy from annotator.gui.dialogs.new_project import NewProjectDialog

_BUNDLE = ".finlabel"


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        having(self, windowTitle="FinLabel", acceptDrops=True)
        self.workspace: Workspace | None = None
        self._closing: threading.Thread | None = None  # the last project, as it is put away
        self.tasks = Tasks(self.show_error)
        self.welcome = Welcome(self.new_project, self.browse, self.open_demo, self.open_project)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.welcome)
        self.setCentralWidget(self.stack)
        actions = WindowActions(
            workspace=lambda: self.workspace,
            new_project=self.new_project,
            browse=self.browse,
            open_project=self.open_project,
            open_bundle=lambda: self.open_files(bundles.choose(self), merge=False),
            open_demo=self.open_demo,
            offer_backups=self.offer_backups,
            close_project=self.close_project,
        )
        self.menus = Menus(self, actions)
        self.resize(1240, 700)
        self.restoreGeometry(preferences.get("geometry", QByteArray()))

    def new_project(self) -> None:
        NewProjectDialog(self, self.adopt).open()

    def browse(self) -> None:
        if folder := choosing.folder(self, "Choose a project folder"):
            self.open_project(folder)

    def open_demo(self) -> None:
        folder = preferences.data_folder() / "Demo"
        self._open(folder, lambda: demo.open_at(folder))

    def open_project(self, folder: Path, password: str | None = None) -> None:
        def open_it() -> Project:
            project = Project(folder, password)
            if password:
                project.remember_password()
            return project

        self._open(folder, open_it)

    def open_files(self, locations: Sequence[str], *, merge: bool = True) -> None:
        """Whatever was dropped on the window, or named when the program was started."""
        if not locations:
            return
        first = Path(locations[0])
        is_inside = first.suffix == ".db" or first.name in (settings.FILE, servers.FILE)
        if is_project(folder := first.parent if is_inside else first):
            self.open_project(folder)
        elif first.suffix == _BUNDLE and self.workspace and merge:
            bundles.merge(self.workspace, self.workspace.session, locations)
        elif first.suffix == _BUNDLE:
            NewProjectDialog(self, self.adopt, first).open()
        elif self.workspace:
            self.workspace.import_files(locations)
        else:
            NewProjectDialog(
                self, lambda project: self.adopt(project).import_files(locations)
            ).open()

    def adopt(self, project: Project) -> Workspace:
        self.close_project()
        self.workspace = Workspace(project)
        self.stack.addWidget(self.workspace)
        self.stack.setCurrentWidget(self.workspace)
        self.setWindowTitle(f"{project.name} – FinLabel")
        preferences.remember_project(project.folder)
        self.menus.update()
        return self.workspace

    def close_project(self) -> None:
        if workspace := self.workspace:
            self.workspace = None
            workspace.close_project()
            self._closing = workspace.session.closing
            self.stack.removeWidget(workspace)
            workspace.deleteLater()
            self.setWindowTitle("FinLabel")
            self.menus.update()

    def offer_backups(self, folder: Path) -> None:
        def restore(backup: Backup) -> None:
            self.close_project()
            self._open(folder, lambda: Project(backups.restore(folder, backup)))

        BackupsDialog(self, folder, restore).open()

    def show_error(self, error: BaseException) -> None:
        if not isinstance(error, UserError):
            raise error
        message(self, "FinLabel", str(error)).open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        preferences.put("geometry", self.saveGeometry())
        self.hide()  # at once, while the last backup is written
        self.tasks.close()
        self.close_project()
        self._wait_until_closed()

    def _wait_until_closed(self) -> None:
        if self._closing:
            self._closing.join()

    def _open(self, folder: Path, open_it: Callable[[], Project]) -> None:
        """Off this thread: a project may need migrating or clearing up, and a server may be
        slow."""
        if self.tasks.running:
            return

        def work(_: object) -> Project:
            self._wait_until_closed()
            return open_it()

        self.stack.setEnabled(False)
        task = self.tasks.start(work, self.adopt, lambda error: self._not_opened(folder, error))
        task.ended.connect(lambda: self.stack.setEnabled(True))

    def _not_opened(self, folder: Path, error: BaseException) -> None:
        if not isinstance(error, UserError):
            raise error
        if isinstance(error, WrongPassword):
            prompt = having(
                QInputDialog(self),
                windowTitle="Team server",
                labelText="The password for this project’s database:",
            )
            prompt.setTextEchoMode(QLineEdit.EchoMode.Password)
            prompt.textValueSelected.connect(lambda password: self.open_project(folder, password))
            prompt.open()
            return
        box = message(self, "The project was not opened", str(error))
        if backups.available(folder):
            box.addButton("Restore a backup…", QMessageBox.ButtonRole.ActionRole).clicked.connect(
                lambda: self.offer_backups(folder)
            )
        box.open()
