"""Editing the guidelines. Earlier versions are kept, since labels refer to them."""

from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from annotator.core.project import Project
from annotator.gui.dialogs.base import Dialog
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, label


class GuidelinesDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Guidelines", "Save", 620)
        self.session = session
        self.editor = having(
            QPlainTextEdit(session.project.guideline.text),
            tabChangesFocus=True,
            accessibleName="Guidelines",
            minimumHeight=300,
        )
        titles = {
            each: (
                f"{each.id}, by {each.author} on "
                f"{datetime.fromtimestamp(each.created_at):%Y-%m-%d %H:%M}"
            )
            for each in session.project.guidelines[::-1]
        }
        self.versions = Choice(
            "Version", titles, lambda: self.editor.setPlainText(self.versions.value.text)
        )
        self.lay_out(
            (self.editor, 1),
            self.versions,
            label("Each label records the version that it was given under.", "muted"),
        )

    def perform(self) -> None:
        text = self.editor.toPlainText().replace("\0", "")
        # The dialog stays open until the text is saved, so that none is lost with the link.
        self.setEnabled(False)
        self.session.change(
            partial(Project.revise_guidelines, text=text), self.accept, self._not_saved
        )

    def _not_saved(self, error: BaseException) -> None:
        self.setEnabled(True)
        self.complain(str(error))
