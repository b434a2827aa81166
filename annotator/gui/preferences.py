"""What this user prefers, whichever project is open."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

_RECENT = 8


def get(name: str, default: Any) -> Any:
    return QSettings().value(name, default, type(default))


def put(name: str, value: Any) -> None:
    QSettings().setValue(name, value)


def recent_projects() -> list[Path]:
    return [Path(each) for each in get("recent", [])]


def remember_project(folder: Path) -> None:
    put("recent", [*dict.fromkeys(map(str, [folder, *recent_projects()]))][:_RECENT])


def data_folder() -> Path:
    return Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    )


def documents_folder() -> Path:
    folder = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    )
    return folder if folder.is_dir() else Path.home()
