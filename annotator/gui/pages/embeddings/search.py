"""Search by meaning, to hunt for a rare class."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox

from annotator.core.embeddings import similar
from annotator.core.embeddings.similar import Match
from annotator.gui import semantic_search
from annotator.gui.qt import timer
from annotator.gui.session import Session
from annotator.gui.tasks import BackgroundTask, LatestRequest
from annotator.gui.widgets.browser import Browser
from annotator.gui.widgets.controls import button, search_box
from annotator.gui.widgets.layouts import column, row
from annotator.gui.widgets.page import Page, Placeholder
from annotator.gui.widgets.table import number_column
from annotator.worker.server import Priority

_FOUND, _QUEUED = 200, 20


class SearchTab(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._cosines: dict[int, float] = {}
        self._read: tuple[str, int] | None = None  # the encoder, and how many sentences there were
        self._reading: BackgroundTask | None = None
        self.query = search_box("Search by meaning", "Describe what you are looking for")
        self.unlabeled = QCheckBox("Not labelled yet")
        self.queue = button(f"Label the top {_QUEUED} next", self._label_next, "primary")
        self.browser = Browser(
            session,
            "Matches",
            number_column("Match", lambda s: f"{self._cosines.get(s.id, 0):.2f}", 5),
        )
        top = row((self.query, 1), self.unlabeled, self.queue, spacing=12)
        self.placeholder = Placeholder(column(top, (self.browser, 1), spacing=12))
        self.setLayout(column(self.placeholder))
        self._asking = LatestRequest[list[Match]](session.tasks, self._show)
        pause = timer(self, 200, self._ask)
        self.query.textChanged.connect(lambda: pause.start())
        self.query.returnPressed.connect(self.browser.setFocus)
        self.unlabeled.toggled.connect(self._ask)
        session.reloaded.connect(self.invalidate)
        session.encoder_changed.connect(self.invalidate)

    def refresh(self) -> None:
        session = self.session
        if not session.tally.sentences:
            self.placeholder.empty(
                "No sentences yet", "Import a file, and search it here by meaning."
            )
        elif not similar.is_ready(session.project):
            self.placeholder.empty(*semantic_search.invitation(session))
        else:
            self.placeholder.fill()
            state = session.project.settings.search_encoder, session.tally.sentences
            if state != self._read and self._reading not in session.tasks.running:
                self._reading = session.begin(
                    "Reading sentences",
                    lambda report: semantic_search.finder(
                        session, report, Priority.LONG
                    ).read_all(),
                    lambda _: self._have_read(state),
                )
                self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self.invalidate()  # so that a reading that failed or was cancelled resumes on return

    def _have_read(self, state: tuple[str, int]) -> None:
        self._read = state
        self._ask()
        self.invalidate()

    def _ask(self) -> None:
        query, unlabeled = self.query.text().strip(), self.unlabeled.isChecked()
        self.queue.setEnabled(False)
        if not query:
            self._asking.drop()
            advice = (
                "Try “losing a big customer”. The words need not match. Held-out sentences are "
                "left out, so that they stay a fair sample."
            )
            self.browser.placeholder.empty("Search by meaning", advice)
            return
        if self.browser.placeholder.is_empty:
            self.browser.placeholder.empty("Searching…", "")
        self._asking.ask(
            lambda report: semantic_search.finder(self.session, report, Priority.INSTANT).search(
                query, _FOUND, unlabeled=unlabeled, held_out=False
            )
        )

    def _show(self, found: list[Match]) -> None:
        self._cosines = {each.sentence.id: each.cosine for each in found}
        self.browser.show_ids(list(self._cosines))
        self.queue.setEnabled(bool(found))
        if not found and self._reading in self.session.tasks.running:
            self.browser.placeholder.empty(
                "Still reading", "Matches appear once the sentences have been read."
            )
        elif not found:
            self.browser.placeholder.empty(
                "Nothing matches", "Every sentence that was read has a label."
            )

    def _label_next(self) -> None:
        self.session.picked.emit(
            list(self._cosines), f"like “{self.query.text().strip()[:30]}”", _QUEUED
        )
