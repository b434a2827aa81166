"""The screen before a project is open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from annotator import assets
from annotator.gui import preferences
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import column, fix_width, holding, row
from annotator.gui.widgets.table import Column, TableView


class Welcome(QWidget):
    def __init__(
        self,
        new: Callable[[], object],
        browse: Callable[[], object],
        demo: Callable[[], object],
        reopen: Callable[[Path], object],
    ) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(QIcon(str(assets.path("icon.svg"))).pixmap(52))
        self.new, self.demo = button("New project…", new, "primary"), button("Try the demo", demo)
        self.heading = label("Recent projects", "heading")
        self.recent = TableView[Path](
            "Recent projects", Column("", lambda p: p.name, 22), Column("", lambda p: str(p.parent))
        )
        self.recent.horizontalHeader().hide()
        for signal in (self.recent.clicked, self.recent.activated):
            signal.connect(
                lambda index: self.isEnabled() and reopen(self.recent.items[index.row()])
            )
        pitch = (
            "Label financial sentences while FinBERT learns from you. Your text never leaves "
            "this computer unless you send it."
        )
        body = holding(
            column(
                row(icon, label("FinLabel", "hero"), None, spacing=14),
                hint(pitch),
                row(self.new, button("Open project…", browse), self.demo, None),
                label(),
                self.heading,
                self.recent,
                spacing=14,
            )
        )
        fix_width(body, 560)
        self.setLayout(column(None, row(None, body, None), None))

    def showEvent(self, event: QShowEvent) -> None:
        folders = [folder for folder in preferences.recent_projects() if folder.is_dir()]
        self.recent.show_items(folders)
        self.recent.setFixedHeight(
            len(folders) * self.recent.verticalHeader().defaultSectionSize() + 4
        )
        for part in (self.heading, self.recent):
            part.setVisible(bool(folders))
        self.new.setFocus()
