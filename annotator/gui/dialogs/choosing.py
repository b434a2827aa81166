"""The system's own file dialogs, starting where the user last was."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator.gui import preferences
from annotator.gui.session import Notice, Session

_TABLES = {"Excel workbook": ".xlsx", "CSV": ".csv", "JSON Lines": ".jsonl", "Parquet": ".parquet"}


def last_folder() -> Path:
    return Path(preferences.get("folder", str(preferences.documents_folder())))


def files_to_read(parent: QWidget, kinds: str = "") -> list[str]:
    from annotator.formats.readers import READERS

    kinds = kinds or f"Tables and documents ({' '.join(f'*{suffix}' for suffix in READERS)})"
    names, _ = QFileDialog.getOpenFileNames(
        parent, "Choose files", str(last_folder()), f"{kinds};;All files (*)"
    )
    if names:
        preferences.put("folder", str(Path(names[0]).parent))
    return names


def folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(last_folder()))
    return Path(name) if name else None


def file_to_save(parent: QWidget, name: str, kinds: Mapping[str, str]) -> Path | None:
    """The dialog adds the suffix itself, and so asks before replacing the file that is really
    meant."""
    filters = {f"{title} (*{suffix})": suffix for title, suffix in kinds.items()}
    dialog = QFileDialog(parent, "Save", str(last_folder()))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.selectFile(name + next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    if not dialog.exec():
        return None
    path = Path(dialog.selectedFiles()[0])
    preferences.put("folder", str(path.parent))
    return path


def table_to_save(parent: QWidget, name: str) -> Path | None:
    return file_to_save(parent, name, _TABLES)


def reveal(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path if path.is_dir() else path.parent))


def announce(session: Session, path: Path, what: str = "Saved") -> None:
    session.noticed.emit(Notice(f"{what} to {path}.", {"Show": lambda: reveal(path)}))
