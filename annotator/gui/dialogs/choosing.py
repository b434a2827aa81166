"""The system's own file dialogs, starting where the user last was."""

import os
import sys
from collections.abc import Callable, Mapping
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from annotator import files
from annotator.core.project import outputs
from annotator.formats.readers import SUFFIXES
from annotator.formats.writers import write_tables
from annotator.formats.writers.sheet import Sheet
from annotator.gui import preferences
from annotator.gui.session import Notice, Session

_TABLES = {"Excel workbook": ".xlsx", "CSV": ".csv", "JSON Lines": ".jsonl", "Parquet": ".parquet"}
_chosen_to_read: set[str] = set()  # since the program started; no result is saved over one of them


def last_folder() -> Path:
    return Path(preferences.get("folder", str(preferences.documents_folder())))


def files_to_read(parent: QWidget, kinds: str = "") -> list[str]:
    kinds = kinds or f"Tables and documents ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})"
    names, _ = QFileDialog.getOpenFileNames(
        parent, "Choose files", str(last_folder()), f"{kinds};;All files (*)"
    )
    if names:
        preferences.put("folder", str(Path(names[0]).parent))
        _chosen_to_read.update(names)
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


def new_folder(parent: QWidget, name: str) -> Path | None:
    """A name that is still free, inside a folder of the user's choice."""
    if (chosen := folder(parent, "Choose where to save it")) is None:
        return None
    names = chain([name], (f"{name} {number}" for number in count(2)))
    return next(chosen / each for each in names if not (chosen / each).exists())


def save(session: Session, path: Path, write: Callable[[], object]) -> None:
    outputs.check([path], session.project, _chosen_to_read)
    session.begin("Saving", lambda _: write(), lambda _: announce(session, path))


def save_table(parent: QWidget, session: Session, name: str, sheet: Sheet) -> None:
    if path := table_to_save(parent, name):
        save(session, path, lambda: write_tables({path: sheet}, overwrite=True))


def copy_folder(parent: QWidget, session: Session, source: Path) -> None:
    if path := new_folder(parent, source.name):
        save(session, path, lambda: files.copy_folder(source, path))


def reveal(path: Path) -> None:
    # A Linux bundle's own libraries must not reach the file manager. Its workers do need them.
    ours = os.environ.get("LD_LIBRARY_PATH") if getattr(sys, "frozen", False) else None
    if ours:
        os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
    QDesktopServices.openUrl(QUrl.fromLocalFile(path if path.is_dir() else path.parent))
    if ours:
        os.environ["LD_LIBRARY_PATH"] = ours


def announce(session: Session, path: Path, what: str = "Saved") -> None:
    session.noticed.emit(Notice(f"{what} to {path}.", {"Show": lambda: reveal(path)}))
