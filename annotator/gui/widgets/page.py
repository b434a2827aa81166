"""What all pages have in common: they read lazily, and say what to do when they are empty."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QStackedWidget, QWidget

from annotator.gui.qt import timer
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import column, holding, row

MARGIN = 18


class Placeholder(QStackedWidget):
    """Either some content, or a message in its place."""

    def __init__(self, content: QLayout) -> None:
        super().__init__()
        self.title, self.advice = label(role="title"), hint()
        self._act: Callable[[], object] = lambda: None
        self.action = button("", lambda: self._act(), "primary")
        for text in (self.title, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        advice, action = row(None, (self.advice, 3), None), row(None, self.action, None)
        message = column(None, self.title, advice, action, None, spacing=12)
        self.addWidget(holding(content))
        self.addWidget(holding(message))

    def fill(self) -> None:
        self.setCurrentIndex(0)

    def empty(
        self, title: str, advice: str, action: tuple[str, Callable[[], object]] | None = None
    ) -> None:
        self.title.setText(title)
        self.advice.setText(advice)
        self.action.setVisible(action is not None)
        if action:
            self.action.setText(action[0])
            self._act = action[1]
        self.setCurrentIndex(1)

    @property
    def is_empty(self) -> bool:
        return self.currentIndex() == 1


class Frame(QScrollArea):
    """With large text or several notices, a page scrolls rather than outgrow the screen. Qt's own
    resizing would scroll as soon as the page had less room than it likes."""

    def __init__(self, page: QWidget) -> None:
        super().__init__()
        self._page = page
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(page)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._page.resize(self.viewport().size().expandedTo(self._page.minimumSizeHint()))
        return super().viewportEvent(event)


class Page(QWidget):
    """A hidden page, or part of one, does no work: it only notes that it is out of date."""

    def __init__(self) -> None:
        super().__init__()
        self._is_stale = True
        self._soon = timer(self, 0, self._catch_up)

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._is_stale = True
        self._soon.start()

    def invalidate_if_hidden(self) -> None:
        """For a change that the page, when it is in front, shows by itself."""
        self._is_stale |= not self.isVisible()

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self._is_stale and self.isVisible():
            self._is_stale = False
            self.refresh()
