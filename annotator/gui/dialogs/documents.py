"""The project's documents: what each is, who speaks in it, and what was left out of it."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget
from shiboken6 import isValid

from annotator.core.transfer import documents, importing
from annotator.formats.about import Document, Facts, Piece
from annotator.gui.dialogs.base import Dialog
from annotator.gui.session import Session
from annotator.gui.widgets.controls import button, hint
from annotator.gui.widgets.document import DocumentForm, sentence_columns
from annotator.gui.widgets.layouts import column, row, tab
from annotator.gui.widgets.table import Column, TableView, number_column
from model_core.errors import UserError
from model_core.progress import Report


class DocumentsDialog(Dialog):
    """Each correction is saved as it is made."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Documents", None, 1100)
        self.session, self._lane = session, session.lane()
        self._shown: str | None = None
        self.go.setDefault(False)  # Enter ends an edit, and must not close it
        self.go.setAutoDefault(False)
        self.listing = TableView[tuple[str, Facts]](
            "Documents",
            Column("Ticker", lambda each: each[1].ticker, 7),
            Column("Date", lambda each: each[1].date[:10], 11),
            Column("Period", lambda each: each[1].period, 9),
            Column("Kind", lambda each: each[1].kind, 6),
            Column("File", lambda each: each[0]),
        )
        self.listing.selected.connect(self._read)
        self.form = DocumentForm()
        self.form.edited.connect(self._save)
        self.sentences = TableView[Piece]("Sentences", lines=2)
        self.left_out = TableView[Piece](
            "Left out",
            Column("Text", lambda each: each.text),
            number_column("Page", lambda each: str(each.page or ""), 5),
        )
        self.left_out.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.bring = button("Bring back", self._bring_back)
        self.bring.setAutoDefault(False)
        self.left_out.selectionModel().selectionChanged.connect(self._enable)
        advice = hint("Headings, table rows and the like. Select any that you want to label.")
        self.tabs = QTabWidget()
        self.tabs.addTab(tab(column(self.sentences)), "Sentences")
        self.tabs.addTab(tab(column(self.left_out, row((advice, 1), self.bring))), "Left out")
        self.empty = hint("No documents yet. Import a call, a filing or an article.")
        tables = column((self.listing, 2), (self.tabs, 3), spacing=12)
        self.lay_out(self.empty, (row((tables, 1), self.form, spacing=18), 1))
        self.resize(1100, 680)
        session.reloaded.connect(self._list)
        self._show(None, Document(Facts(), []))
        self._list()

    def perform(self) -> None:
        self.form.correction().checked()  # what could not be saved keeps the dialog open

    def _list(self) -> None:
        self._lane.run(partial(documents.listed, self.session.project), self._show_list)

    def _show_list(self, found: dict[str, Facts]) -> None:
        if isValid(self):  # a server may answer after the dialog has closed
            place = list(found).index(self._shown) if self._shown in found else 0
            self.empty.setVisible(not found)
            self.listing.show_items(list(found.items()), place)

    def _read(self) -> None:
        if chosen := self.listing.current:
            read = partial(documents.read, self.session.project, chosen[0])
            self._lane.run(read, partial(self._show, chosen[0]))

    def _show(self, name: str | None, found: Document) -> None:
        if not isValid(self):
            return
        self._shown = name
        self.form.setEnabled(name is not None)
        self.form.show_document(found.facts, found.speakers)
        self.sentences.set_columns(sentence_columns(found.sentences))
        self.sentences.show_items(found.sentences)
        self.left_out.show_items(found.left_out)
        self.tabs.setTabText(0, f"Sentences ({len(found.sentences):,})")
        self.tabs.setTabText(1, f"Left out ({len(found.left_out):,})")
        self._enable()

    def _enable(self) -> None:
        self.bring.setEnabled(self.left_out.selectionModel().hasSelection())

    def _save(self) -> None:
        try:
            correction = self.form.correction().checked()
        except UserError as error:
            self.complain(str(error))
            return
        self.complain("")
        if name := self._shown:
            self.session.change(partial(documents.correct, name=name, correction=correction))

    def _bring_back(self) -> None:
        project, name = self.session.project, self._shown or ""
        numbers = [index.row() + 1 for index in self.left_out.selectionModel().selectedRows()]

        def work(report: Report) -> object:
            source = documents.left_out_as_source(project, name, numbers)
            return importing.import_files(project, [source], report)

        self.left_out.clearSelection()
        self.session.begin_change("Bringing lines back", work)
