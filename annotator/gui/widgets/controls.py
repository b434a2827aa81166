"""Short ways to build labels, buttons and lists, in which users' text stays text."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLabel, QLineEdit, QPushButton, QWidget

from annotator.gui.qt import having


def styled[W: QWidget](widget: W, role: str) -> W:
    widget.setProperty("role", role)
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Left to itself, QLabel would read `Agilent <A> fell` as HTML."""
    return styled(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap), role)


def hint(text: str = "") -> QLabel:
    return label(text, "muted", wrap=True)


def text_box(name: str, prompt: str) -> QLineEdit:
    return having(QLineEdit(), accessibleName=name, placeholderText=prompt, maxLength=5000)


def search_box(name: str, prompt: str) -> QLineEdit:
    return having(text_box(name, prompt), clearButtonEnabled=True, maxLength=500)


class ElidedLabel(QLabel):
    """One line that gives way with an ellipsis instead of widening the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        styled(self, role)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance(self.text()[:300]) + 4, self.fontMetrics().height()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            " ".join(self.text().split()), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def literal(text: str) -> str:
    """For buttons, tabs and menus, which would eat the & of M&A."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f"<p>{escape(text[:2000])}</p>"


def button(text: str, act: Callable[[], object], role: str = "") -> QPushButton:
    made = styled(QPushButton(literal(text)), role)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must not take the keys from the page
    made.clicked.connect(lambda: act())
    return made


def spin(low: float, high: float, value: float, suffix: str) -> QDoubleSpinBox:
    """For a whole number with its unit."""
    return QDoubleSpinBox(decimals=0, minimum=low, maximum=high, value=value, suffix=suffix)


class Choice(QComboBox):
    """A drop-down of values by their titles."""

    def __init__(
        self, name: str, options: Mapping[Any, str], chosen: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        having(self, accessibleName=name, maxVisibleItems=20)
        self._values: list[Any] = []
        self.offer(options)
        if chosen:
            self.activated.connect(lambda: chosen())

    def offer(self, options: Mapping[Any, str]) -> None:
        """Keeps the current value if it is still there."""
        current = self.value if self.count() else next(iter(options), None)
        self.clear()
        self._values = list(options)
        self.addItems(list(options.values()))
        self.value = current

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.count() else None

    @value.setter
    def value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)
