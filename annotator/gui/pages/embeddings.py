"""Search by meaning, the map of the pool, and choosing and tuning an encoder."""

from PySide6.QtWidgets import QTabWidget, QWidget

from annotator.gui.loop import Loop
from annotator.gui.pages.embeddings_compare import CompareTab
from annotator.gui.pages.embeddings_map import MapTab
from annotator.gui.pages.embeddings_search import SearchTab
from annotator.gui.pages.embeddings_tune import TuneTab
from annotator.gui.session import Session
from annotator.gui.widgets.basics import column, tab
from annotator.gui.widgets.page import MARGIN


class EmbeddingsPage(QWidget):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.search, self.map = SearchTab(session), MapTab(session)
        self.compare, self.tune = CompareTab(session), TuneTab(session, loop)
        self.tabs = QTabWidget()
        parts = {
            "Search": self.search,
            "Map": self.map,
            "Compare encoders": self.compare,
            "Tune an encoder": self.tune,
        }
        for title, part in parts.items():
            self.tabs.addTab(tab(column(part)), title)
        self.setLayout(column(self.tabs, margin=MARGIN))
        self.setFocusProxy(self.search.query)
