"""An open project: the sidebar, its pages, and the strips around them."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from annotator.core import rounds
from annotator.core.project import Project
from annotator.gui import preferences
from annotator.gui.loop import Loop
from annotator.gui.qt import having, timer
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import Task
from annotator.gui.widgets.basics import column, fix_width, row
from annotator.gui.widgets.page import Frame
from annotator.gui.widgets.strips import Activity, Notices, StatusStrip

PAGES = ("Label", "Data", "Model", "Errors", "Team", "Studies", "Score", "Embeddings", "Signals")
_SETTLE_MS = 150  # after the first paint, before anything else is started


def dialogs(name: str) -> Any:
    """Dialogs and pages are imported when first used, so that the window opens sooner."""
    return import_module(f"annotator.gui.dialogs.{name}")


def _module_of(page: str) -> Any:
    return import_module(f"annotator.gui.pages.{page.lower()}")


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
        for place in range(len(PAGES)):
            self.sidebar.item(place).setSizeHint(QSize(0, 38))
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
        self.loop.model_wanted.connect(self._choose_model)
        self.notices.post(Notice(project.notice, topic="project"))
        self.notices.post(Notice(" ".join(rounds.faults(project)), is_problem=True, topic="rounds"))
        self._remembered = f"page/{project.id}"
        last = preferences.get(self._remembered, "")
        self.show_page(last if last in PAGES else "Label")
        self._starting = timer(self, _SETTLE_MS, self._start)
        self._starting.start()

    def show_page(self, name: str) -> Any:
        if name not in self.pages:
            self.pages[name] = self._build(name)
            self._frames[name] = Frame(self.pages[name])
            self.stack.addWidget(self._frames[name])
        self.stack.setCurrentWidget(self._frames[name])
        self.sidebar.setCurrentRow(PAGES.index(name))
        self.pages[name].setFocus()
        return self.pages[name]

    def import_files(self, locations: Sequence[str] | None = None) -> None:
        chosen = dialogs("choosing").files_to_read(self) if locations is None else locations
        dialogs("imports").ask(self, self.loop, chosen)

    def import_folder(self) -> None:
        if folder := dialogs("choosing").folder(self, "Choose a folder"):
            self.import_files([str(folder)])

    def close_project(self) -> None:
        self.setFocus()  # which saves a note that is being typed
        preferences.put(self._remembered, PAGES[self.sidebar.currentRow()])
        self._starting.stop()
        self.loop.stop()
        self.session.close()

    def _build(self, name: str) -> QWidget:
        extras: dict[str, tuple[object, ...]] = {
            "Label": (self.import_files,),
            "Data": (self.import_files,),
            "Model": (self.loop,),
            "Studies": (self.loop,),
            "Embeddings": (self.loop,),
        }
        return getattr(_module_of(name), f"{name}Page")(self.session, *extras.get(name, ()))

    def _start(self) -> None:
        self.loop.start()
        self.session.tasks.start(lambda _: [_module_of(name) for name in PAGES])  # ahead of need

    def _watch(self, task: Task) -> None:
        self._activities.addWidget(Activity(task))

    def _label_next(self, ids: Sequence[int], reason: str, most: int) -> None:
        shown_from = PAGES[self.sidebar.currentRow()]
        label = self.show_page("Label")  # first, or it would take a chosen one as it catches up

        def chosen(count: int) -> None:
            if count:
                label.pass_over()
            else:
                self.show_page(shown_from)
                self.session.tell(
                    "None of those is waiting for your label, except as a held-out sentence."
                )

        self.session.feed.choose(ids, reason, most, chosen)

    def _choose_model(self) -> None:
        dialogs("base_model").for_base(self, self.loop).open()
