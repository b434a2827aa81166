"""A text box for a path, with a button to browse for its folder."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from annotator.gui.dialogs import choosing
from annotator.gui.qt import having
from annotator.gui.widgets.controls import button
from annotator.gui.widgets.layouts import row
from model_core.errors import UserError


class FolderBox(QWidget):
    def __init__(self, start: Path) -> None:
        super().__init__()
        self.edit = having(QLineEdit(str(start)), accessibleName="Folder")
        self.setLayout(row((self.edit, 1), button("Browse…", self._browse)))

    def path(self, name: str | None = None) -> Path:
        """The folder, or the place for something called `name` in it."""
        folder = Path(self.edit.text().strip()).expanduser()
        if not folder.is_absolute():
            raise UserError("Choose a folder with Browse.")
        if name is not None and (not name.strip(" .") or set(name) & set('/\\:*?"<>|')):
            raise UserError('Give a name without any of / \\ : * ? " < > |')
        return folder / name.strip() if name else folder

    def _browse(self) -> None:
        if chosen := choosing.folder(self, "Choose a folder"):
            self.edit.setText(str(chosen))
