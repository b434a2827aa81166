"""Starting an import, its report, and undoing one."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from annotator.core.transfer import importing
from annotator.core.transfer.importing import ImportResult
from annotator.formats.readers import HUB_PREFIX
from annotator.formats.sources import Source
from annotator.gui.dialogs.base import Dialog
from annotator.gui.dialogs.documents import DocumentsDialog
from annotator.gui.dialogs.sources import SourcesDialog
from annotator.gui.qt import having
from annotator.gui.session import Notice, Session
from annotator.gui.widgets.controls import hint, label, text_box
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.store.records import Import
from model_core import hub
from model_core.errors import UserError


def ask(parent: QWidget, session: Session, locations: Sequence[str]) -> None:
    if locations:
        SourcesDialog(parent, session, locations, partial(start, parent, session)).open()


def start(parent: QWidget, session: Session, chosen: list[Source]) -> None:
    job = partial(importing.import_files, session.project, chosen)
    session.begin_change("Importing", session.on_files(job), partial(_report, parent, session))


def undo(session: Session, number: int) -> None:
    session.tell("")
    job = partial(importing.undo_import, session.project, number)
    session.begin_change("Undoing the import", session.on_files(job), session.tell)


def _report(parent: QWidget, session: Session, outcome: ImportResult) -> None:
    remarks = outcome.remarks
    actions: dict[str, Callable[[], object]] = {}
    if remarks.counts:
        actions["Details…"] = lambda: ReportDialog(parent, outcome).open()
    if outcome.documents:
        actions["Documents…"] = lambda: DocumentsDialog(parent, session).open()
    if outcome.number is not None:
        actions["Undo import"] = partial(undo, session, outcome.number)
    session.noticed.emit(Notice(str(outcome), actions, is_problem=bool(remarks.set_aside)))
    if outcome.unreadable_script:
        text = (
            f"This text is mostly {outcome.unreadable_script}, which "
            f"{session.project.settings.base} cannot read."
        )
        switch = partial(session.use_base, hub.MULTILINGUAL_MODEL)
        session.base_changed.emit()  # which fetches a quick learner that can read it
        session.noticed.emit(Notice(text, {"Use a multilingual model": switch}, True, "script"))


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, outcome: ImportResult) -> None:
        super().__init__(parent, "Import report", None, 760)
        remarks = outcome.remarks
        sections = {"Set aside": remarks.set_aside, "Notes": remarks.notices}
        text = "\n\n".join(
            "\n".join([f"{title}:", *lines]) for title, lines in sections.items() if lines
        )
        if (unlisted := remarks.counts.total() - len(remarks.set_aside) - len(remarks.notices)) > 0:
            text += f"\n\n…and {unlisted:,} more."
        self.lay_out(
            label(str(outcome), wrap=True),
            (having(QPlainTextEdit(text), readOnly=True, accessibleName="Details"), 1),
        )


class ImportsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Imports", "Undo this import", 640)
        self.session = session
        self.table = TableView[Import](
            "Imports",
            Column("Files", lambda each: each.name),
            number_column("Rows", lambda each: f"{each.rows:,}", 9),
            Column(
                "When", lambda each: f"{datetime.fromtimestamp(each.created_at):%Y-%m-%d %H:%M}", 15
            ),
        )
        self.table.selected.connect(lambda: self.go.setEnabled(self.table.current is not None))
        self.table.show_items(session.project.imports[::-1])
        advice = (
            "Undoing an import takes back what it alone did, after a backup. What you have "
            "labelled since, and what another import also gave, is kept."
        )
        self.lay_out((self.table, 1), hint(advice))

    def perform(self) -> None:
        if chosen := self.table.current:
            undo(self.session, chosen.id)


class PasteDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Import pasted text", "Preview…", 640)
        self._parent, self.session = parent, session
        self.editor = having(
            QPlainTextEdit(),
            placeholderText="Paste an article, a list of sentences, or cells from a spreadsheet",
            minimumHeight=260,
            accessibleName="Text",
        )
        self.lay_out((self.editor, 1))

    def perform(self) -> None:
        if not self.editor.toPlainText().strip():
            raise UserError("Paste some text first.")
        ask(
            self._parent,
            self.session,
            [importing.pasted(self.session.project, self.editor.toPlainText())],
        )


class HubDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Import from Hugging Face", "Download")
        self._parent, self.session = parent, session
        self.name = text_box("Data set", "owner/name, or owner/name:configuration")
        self.lay_out(label("The name of a data set on the Hugging Face Hub:"), self.name)

    def perform(self) -> None:
        if not self.name.text().strip():
            raise UserError("Type a name first.")
        ask(self._parent, self.session, [HUB_PREFIX + self.name.text().strip()])
