"""Search by meaning, the map of the pool, and choosing and tuning an encoder."""

from functools import cached_property

from PySide6.QtWidgets import QTabWidget, QWidget

from annotator.gui.loop import Loop
from annotator.gui.pages.embeddings.compare import CompareTab
from annotator.gui.pages.embeddings.map import MapTab
from annotator.gui.pages.embeddings.search import SearchTab
from annotator.gui.pages.embeddings.tune import TuneTab
from annotator.gui.session import Session
from annotator.gui.widgets.layouts import column, tab
from annotator.gui.widgets.page import MARGIN

_TABS = {"search": "Search", "map": "Map", "compare": "Compare encoders", "tune": "Tune an encoder"}


class EmbeddingsPage(QWidget):
    """Each tab is built when it is first wanted: all four at once would hold the window up."""

    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.tabs = QTabWidget()
        self._layouts = {name: column() for name in _TABS}
        for name, title in _TABS.items():
            self.tabs.addTab(tab(self._layouts[name]), title)
        self.tabs.currentChanged.connect(self._build)
        self.setLayout(column(self.tabs, margin=MARGIN))
        self._build(0)
        self.setFocusProxy(self.search.query)

    @cached_property
    def search(self) -> SearchTab:
        return SearchTab(self.session)

    @cached_property
    def map(self) -> MapTab:
        return MapTab(self.session)

    @cached_property
    def compare(self) -> CompareTab:
        return CompareTab(self.session)

    @cached_property
    def tune(self) -> TuneTab:
        return TuneTab(self.session, self.loop)

    def _build(self, index: int) -> None:
        name = list(_TABS)[index]
        if not self._layouts[name].count():
            self._layouts[name].addWidget(part := getattr(self, name))
            part.show()
