"""Creating a project: from nothing, on a team's server, or from a colleague's bundle."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from annotator.core.labeling import merging
from annotator.core.project import Project
from annotator.gui import preferences
from annotator.gui.dialogs.base import Dialog
from annotator.gui.dialogs.folder_box import FolderBox
from annotator.gui.widgets.controls import Choice, hint, label
from annotator.gui.widgets.layouts import form
from annotator.gui.widgets.model_box import BASES, ModelBox
from model_core.schemes import FIVE_CLASS, SCORE, SENTIMENT, Scheme

_SCHEMES = {
    SENTIMENT: "Negative, neutral, positive",
    FIVE_CLASS: "Five classes, very negative to very positive",
    SCORE: "A score from -1 to 1",
    None: "My own classes",
}


class NewProjectDialog(Dialog):
    def __init__(
        self, parent: QWidget, created: Callable[[Project], object], bundle: Path | None = None
    ) -> None:
        super().__init__(parent, "New project", "Create", 600)
        self._created, self._bundle = created, bundle
        self.name = QLineEdit(bundle.stem if bundle else "", placeholderText="Q3 earnings calls")
        self.folder = FolderBox(preferences.documents_folder())
        self.scheme = Choice("Labels", _SCHEMES, self._show_classes)
        self.classes = QLineEdit(
            placeholderText="hawkish, neutral, dovish (in order, the most negative first)"
        )
        self.model = ModelBox("Base model", BASES)
        self.server = QLineEdit(
            placeholderText="Optional: postgresql://name:password@host/database"
        )
        self.server.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        fields: dict[str, QWidget] = {"Name": self.name, "Save in": self.folder}
        if bundle:
            self.lay_out(
                label(f"{bundle.name} will become a project of your own.", wrap=True), form(fields)
            )
            return
        fields |= {"Labels": self.scheme, "Classes": self.classes, "Base model": self.model}
        self._form = form(fields | {"Team server": self.server})
        note = hint(
            "Two models are downloaded once, about 940 MB in all. Your sentences are not uploaded."
        )
        self.lay_out(self._form, note)
        self._show_classes()

    def perform(self) -> None:
        folder = self.folder.path(self.name.text())
        if self._bundle:
            self.finish_with(partial(merging.start_from, self._bundle, folder), self._created)
            return
        scheme = self.scheme.value or Scheme.of(self.classes.text().split(","))
        server = self.server.text().strip() or None
        # Left at the default, the labels of a project that is on the server already are accepted.
        wanted, model = None if scheme == SENTIMENT else scheme, self.model.unless_default
        self.finish_with(
            partial(Project.create, folder, wanted, model=model, server=server), self._created
        )

    def _show_classes(self) -> None:
        self._form.setRowVisible(self.classes, self.scheme.value is None)
