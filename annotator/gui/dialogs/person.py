"""Who labels at this desktop. A new name may be a new person, or the same one renamed."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QRadioButton, QWidget

from annotator.core.project import Project
from annotator.core.project.people import tidy
from annotator.gui.dialogs.base import Dialog
from annotator.gui.session import Session
from annotator.gui.widgets.controls import hint, literal
from annotator.gui.widgets.layouts import column, form
from model_core.errors import UserError


class PersonDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Your name", "Save")
        self.session = session
        self.name = QLineEdit(session.project.me.name, maxLength=80)
        self.name.selectAll()
        self.same = QRadioButton("It is still me: my labels take the new name")
        self.other = QRadioButton("Someone else is labelling on this computer now")
        self.known = QRadioButton()
        self.same.setChecked(True)
        choices = column(self.same, self.other, self.known, spacing=6)
        advice = "That name is in use here. Unless it is you, this will be a second person with it."
        self.namesake = hint(advice)
        self.lay_out(form({"Name": self.name}), choices, self.namesake)
        self.name.textChanged.connect(self._offer_known)
        self._offer_known()

    def perform(self) -> None:
        project = self.session.project
        if not (name := tidy(self.name.text())):
            raise UserError("Type a name.")
        if self.known.isChecked():
            self.session.change(partial(Project.become, person=project.people.known_as(name)))
        elif self.other.isChecked():
            self.session.change(partial(Project.configure, annotator=name))
        elif name != project.me.name:
            self.session.change(partial(Project.rename, name=name))

    def _offer_known(self) -> None:
        project, name = self.session.project, tidy(self.name.text())
        is_known = name in project.people.by_name and name != project.my_name
        self.known.setEnabled(is_known)
        self.namesake.setVisible(is_known)
        who = f"the {name}" if is_known else "someone"
        self.known.setText(literal(f"I am {who} who already has labels in this project"))
        if self.known.isChecked() and not is_known:
            self.same.setChecked(True)
