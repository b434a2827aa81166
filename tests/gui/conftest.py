import threading

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from annotator.core.project import Project
from annotator.gui import preferences, theme
from annotator.gui.window import MainWindow
from tests.gui.driving import activate, pause, until


@pytest.fixture
def window(qtbot, tmp_path, monkeypatch):
    """qtbot fails a test if any slot raises."""
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    monkeypatch.setattr(preferences, "QSettings", lambda: settings)
    monkeypatch.setattr(preferences, "data_folder", lambda: tmp_path / "data")
    QApplication.setStyle("Fusion")
    theme.apply()
    threads = set(threading.enumerate())
    made = MainWindow()
    activate(made)
    yield made
    made.close()
    made.deleteLater()
    until(
        lambda: (
            not [
                t for t in set(threading.enumerate()) - threads if "tqdm" not in type(t).__module__
            ]
        ),
        10,
    )
    pause(0.02)


@pytest.fixture
def opened(window):
    def open_(project, *, automatic=False):
        project.configure(automatic_rounds=automatic)
        workspace = window.adopt(Project(project.folder, project.database.engine.url.password))
        pause(0.02)
        return workspace

    return open_
