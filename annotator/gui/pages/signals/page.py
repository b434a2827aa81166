"""Does the sentiment predict returns? The text and the prices that both answers start from."""

from PySide6.QtWidgets import QTabWidget, QWidget

from annotator.gui.pages.signals.forecast import ForecastTab
from annotator.gui.pages.signals.inputs import InputBar
from annotator.gui.pages.signals.selection import SelectionTab
from annotator.gui.session import Session
from annotator.gui.widgets.layouts import column, tab
from annotator.gui.widgets.page import MARGIN


class SignalsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.inputs = InputBar(session)
        self.selection = SelectionTab(session, self.inputs)
        self.forecast = ForecastTab(session, self.inputs)
        self.tabs = QTabWidget()
        self.tabs.addTab(tab(column(self.selection)), "Stock selection")
        self.tabs.addTab(tab(column(self.forecast)), "Price forecast")
        self.setLayout(column(self.inputs, (self.tabs, 1), spacing=6, margin=MARGIN))
