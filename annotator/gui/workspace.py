"""An open project: the sidebar, its pages, and the strips around them."""

from collections.abc import Callable, Sequence
from typing import Literal, get_args

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from annotator.core.learning import rounds
from annotator.core.project import Project
from annotator.gui import preferences
from annotator.gui.loop import Loop
from annotator.gui.pages.label import LabelPage
from annotator.gui.qt import having, timer
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import BackgroundTask
from annotator.gui.widgets.layouts import column, fix_width, row
from annotator.gui.widgets.page import Frame
from annotator.gui.widgets.strips import Activity, Notices, StatusStrip
lazy from annotator.gui.dialogs import base_model, choosing, imports
lazy from annotator.gui.pages.data import DataPage
lazy from annotator.gui.pages.embeddings import EmbeddingsPage
lazy from annotator.gui.pages.errors import ErrorsPage
lazy from annotator.gui.pages.model import ModelPage
lazy from annotator.gui.pages.score import ScorePage
lazy from annotator.gui.pages.signals import SignalsPage
lazy from annotator.gui.pages.studies import StudiesPage
lazy from annotator.gui.pages.team import TeamPage

PageName = Literal[
    "Label", "Data", "Model", "Errors", "Team", "Studies", "Score", "Embeddings", "Signals"
]
PAGES: tuple[PageName, ...] = get_args(PageName)
_SETTLE_MS = 150  # after the first paint, before anything else is started


class Workspace(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.session = session = Session(project)
        self.loop = Loop(session)
        self.pages: dict[str, QWidget] = {}
        self._frames: dict[str, QWidget] = {}
        self.sidebar = having(
            QListWidget(),
            objectName="sidebar",
            accessibleName="Pages",
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        self.sidebar.addItems(PAGES)
        fix_width(self.sidebar, 136)
        for index in range(len(PAGES)):
            self.sidebar.item(index).setSizeHint(QSize(0, 38))
        self.stack = QStackedWidget()
        self.notices = Notices()
        self.status = StatusStrip(session, self.loop)
        self._activities = column(spacing=0)
        middle = row(self.sidebar, (column(self.notices, (self.stack, 1), spacing=0), 1), spacing=0)
        self.setLayout(column((middle, 1), self._activities, self.status, spacing=0))
        self.sidebar.currentTextChanged.connect(self.show_page)
        session.noticed.connect(self.notices.post)
        session.changed.connect(self.notices.age)
        session.began.connect(self._watch)
        session.picked.connect(self._label_next)
        self.loop.model_wanted.connect(lambda: base_model.for_base(self, session).open())
        self.notices.post(Notice(project.notice, topic="project"))
        self.notices.post(Notice(" ".join(rounds.faults(project)), is_problem=True, topic="rounds"))
        self._remembered = f"page/{project.id}"
        last = preferences.get(self._remembered, "")
        self.show_page(last if last in PAGES else "Label")
        self._starting = timer(self, _SETTLE_MS, self._start)
        self._starting.start()

    def show_page(self, name: PageName) -> QWidget:
        if name not in self.pages:
            self.pages[name] = self._build(name)
            self._frames[name] = Frame(self.pages[name])
            self.stack.addWidget(self._frames[name])
        self.stack.setCurrentWidget(self._frames[name])
        self.sidebar.setCurrentRow(PAGES.index(name))
        self.pages[name].setFocus()
        return self.pages[name]

    def import_files(self, locations: Sequence[str] | None = None) -> None:
        chosen = choosing.files_to_read(self) if locations is None else locations
        imports.ask(self, self.session, chosen)

    def import_folder(self) -> None:
        if folder := choosing.folder(self, "Choose a folder"):
            self.import_files([str(folder)])

    def close_project(self) -> None:
        self.setFocus()  # which saves a note that is being typed
        preferences.put(self._remembered, PAGES[self.sidebar.currentRow()])
        self._starting.stop()
        self.loop.stop()
        self.session.close()

    def score_files(self) -> None:
        page = self.show_page("Score")
        assert isinstance(page, ScorePage)
        page.choose()

    def _build(self, name: PageName) -> QWidget:
        session, loop = self.session, self.loop
        builders: dict[PageName, Callable[[], QWidget]] = {
            "Label": lambda: LabelPage(session, self.import_files),
            "Data": lambda: DataPage(session, self.import_files),
            "Model": lambda: ModelPage(session, loop),
            "Errors": lambda: ErrorsPage(session),
            "Team": lambda: TeamPage(session),
            "Studies": lambda: StudiesPage(session, loop),
            "Score": lambda: ScorePage(session),
            "Embeddings": lambda: EmbeddingsPage(session, loop),
            "Signals": lambda: SignalsPage(session),
        }
        return builders[name]()

    def _start(self) -> None:
        self.loop.start()
        self.session.tasks.start(lambda _: _import_pages())  # on another thread, ahead of need

    def _watch(self, task: BackgroundTask) -> None:
        self._activities.addWidget(Activity(task))

    def _label_next(self, ids: Sequence[int], reason: str, most: int) -> None:
        shown_from = PAGES[self.sidebar.currentRow()]
        page = self.show_page("Label")  # first, or it would take a chosen one as it catches up
        assert isinstance(page, LabelPage)

        def chosen(count: int) -> None:
            if count:
                page.pass_over()
            else:
                self.show_page(shown_from)
                self.session.tell(
                    "None of those is waiting for your label, except as a held-out sentence."
                )

        self.session.feed.choose(ids, reason, most, chosen)


def _import_pages() -> tuple[type[QWidget], ...]:
    """Naming a lazy import is what loads it."""
    usual = DataPage, ModelPage, ErrorsPage, TeamPage, ScorePage
    return *usual, StudiesPage, EmbeddingsPage, SignalsPage
