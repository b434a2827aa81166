"""Search, filter, sort and correct."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut

from annotator.core.labeling.browsing import Filter
from annotator.gui.qt import timer
from annotator.gui.session import Session
from annotator.gui.widgets.browser import Browser
from annotator.gui.widgets.controls import Choice, label, search_box
from annotator.gui.widgets.layouts import column, row
from annotator.gui.widgets.page import MARGIN, Page
from annotator.gui.wording import capital, counted
from model_core.agreement import LEVELS
from model_core.texts import SPLITS

_STATES = {
    None: "All sentences",
    "labeled": "Labelled",
    "unlabeled": "Not labelled",
    "skipped": "Skipped",
    "flagged": "Flagged",
    "noted": "With a note",
    "disputed": "Disputed",
    "tied": "Tied",
    "boilerplate": "Boilerplate",
}


class DataPage(Page):
    def __init__(self, session: Session, import_files: Callable[[], object]) -> None:
        super().__init__()
        self.session = session
        self._import_files = import_files
        scheme = session.scheme
        labels = {scheme.band_limits(n): capital(name) for n, name in enumerate(scheme.classes)}
        self.search = search_box("Search", "Search")
        self.state = Choice("Show", _STATES, self._find)
        self.label = Choice("Label", {None: "Any label", **labels}, self._find)
        self.split = Choice(
            "Split", {None: "Any split"} | {s: capital(s) for s in SPLITS}, self._find
        )
        levels = {level: f"{level}%{' or more' * (level < 100)}" for level in LEVELS}
        self.agreement = Choice("Agreement", {None: "Any agreement", **levels}, self._find)
        self.count = label(role="muted")
        self.browser = Browser(session, "Sentences")
        filters = row(
            (self.search, 1), self.state, self.label, self.agreement, self.split, self.count
        )
        self.setLayout(column(filters, (self.browser, 1), spacing=12, margin=MARGIN))
        self.setFocusProxy(self.browser)
        pause = timer(self, 150, self._find)
        self.search.textChanged.connect(lambda: pause.start())
        self.search.returnPressed.connect(self.browser.setFocus)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        self.browser.found.connect(self._count)
        session.reloaded.connect(self.invalidate)
        session.changed.connect(self.invalidate_if_hidden)

    def refresh(self) -> None:
        self._find(keep_place=True)

    def _find(self, *, keep_place: bool = False) -> None:
        where = Filter(
            self.search.text(),
            self.state.value,
            self.label.value,
            self.split.value,
            self.agreement.value,
        )
        self.browser.search(where, keep_place=keep_place)

    def _count(self, found: int) -> None:
        self.count.setText(counted(found, "sentence"))
        if not self.session.tally.sentences:
            self.browser.placeholder.empty(
                "No sentences yet",
                "Import a file, and its sentences will be listed here.",
                ("Import…", self._import_files),
            )
        elif not found:
            self.browser.placeholder.empty("Nothing matches", "Try fewer words, or wider filters.")
