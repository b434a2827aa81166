"""Exporting the labels, the model and the history."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from annotator.core.labeling import browsing, history
from annotator.core.project import outputs
from annotator.core.transfer import exporting
from annotator.formats.writers import FORMATS
from annotator.gui import preferences
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base import Dialog
from annotator.gui.dialogs.folder_box import FolderBox
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.controls import Choice, label
from annotator.gui.widgets.layouts import form
from annotator.gui.wording import capital, counted
from model_core.agreement import LEVELS
from model_core.errors import UserError
from model_core.texts import SPLITS

_EVERYONE: dict[str | None, str] = {None: "Everyone’s, combined"}


class _ExportDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, title: str, name: str) -> None:
        super().__init__(parent, title, "Export", 560)
        self.session = session
        self.name, self.folder = QLineEdit(name), FolderBox(choosing.last_folder())
        self.replace = having(QCheckBox("Replace it"), visible=False)
        for box in (self.name, self.folder.edit):
            box.textChanged.connect(self.ask_again)

    def ask_again(self) -> None:
        self.replace.setChecked(False)
        self.replace.hide()
        self.complain("")

    def destination(self, suffix: str = "") -> Path:
        path = self.folder.path(self.name.text().strip().removesuffix(suffix))
        path = path.with_name(path.name + suffix)
        outputs.check([path], self.session.project)
        if path.exists() and not self.replace.isChecked():
            self.replace.show()
            raise UserError(f"{path.name} already exists there.")
        preferences.put("folder", str(path.parent))
        return path


class ExportLabelsDialog(_ExportDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Export labels", f"{session.project.folder.name} labels")
        self.format = Choice(
            "Format", {name: each.title for name, each in FORMATS.items()}, self.ask_again
        )
        self.split = Choice("Split", {None: "All"} | {split: capital(split) for split in SPLITS})
        self.agreement = Choice(
            "Agreement", {None: "Any, or not stated"} | {n: f"At least {n}%" for n in LEVELS}
        )
        self.annotator = Choice("Whose labels", _EVERYONE)
        self.unlabeled = QCheckBox("Include unlabelled sentences")
        fields = {
            "Name": self.name,
            "Save in": self.folder,
            "Format": self.format,
            "Split": self.split,
        }
        fields |= {"Agreement": self.agreement, "Whose labels": self.annotator}
        self.lay_out(
            form(fields),
            self.unlabeled,
            label("A data card is written with it.", "muted"),
            self.replace,
        )
        naming = LatestRequest[list[str]](
            session.tasks, lambda names: self.annotator.offer(_EVERYONE | {n: n for n in names})
        )
        naming.ask(lambda _: browsing.annotators(session.project))
        self.finished.connect(lambda: naming.drop())

    def perform(self) -> None:
        session, path = self.session, self.destination(FORMATS[self.format.value].suffix)
        selection = exporting.Selection(
            self.unlabeled.isChecked(), self.split.value, self.agreement.value, self.annotator.value
        )
        job = partial(exporting.export_labels, session.project, path, self.format.value, selection)
        job = partial(job, overwrite=self.replace.isChecked())
        session.begin(
            "Exporting",
            session.on_files(job),
            lambda count: choosing.announce(
                session, path, f"Exported {counted(count, 'sentence')}"
            ),
        )


class ExportModelDialog(_ExportDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        active = session.active_round
        if active is None:
            raise UserError(
                "There is no trained model to export yet. Label some sentences, then press Retrain."
            )
        super().__init__(
            parent, session, "Export model", f"{session.project.folder.name} round {active.number}"
        )
        advice = (
            f"Round {active.number}, as a folder that transformers loads by itself, with a model "
            "card."
        )
        self.lay_out(
            label(advice, wrap=True),
            form({"Name": self.name, "Save in": self.folder}),
            self.replace,
        )

    def perform(self) -> None:
        session, path, overwrite = self.session, self.destination(), self.replace.isChecked()
        session.begin(
            "Exporting the model",
            lambda report: exporting.export_model(
                session.project, session.runner(report), path, overwrite=overwrite
            ),
            lambda _: choosing.announce(session, path, "Exported the model"),
        )


def export_history(parent: QWidget, session: Session) -> None:
    if path := choosing.table_to_save(parent, f"{session.project.folder.name} history"):
        job = partial(history.export_history, session.project, path, overwrite=True)
        session.begin(
            "Exporting", session.on_files(job), lambda _: choosing.announce(session, path)
        )
