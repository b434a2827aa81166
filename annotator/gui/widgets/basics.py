"""Short ways to build widgets and layouts, in which users' text stays text."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QWidget,
)

from annotator.gui import theme
from annotator.gui.qt import having

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None  # None is stretchy space
LayoutItem = Part | tuple[QWidget | QLayout, int]  # with how much of the spare room it takes


def styled(widget: W, role: str) -> W:
    widget.setProperty("role", role)
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Left to itself, QLabel would read `Agilent <A> fell` as HTML."""
    return styled(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap), role)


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


class _Width(QObject):
    def __init__(self, widget: QWidget, pixels: int) -> None:
        super().__init__(widget)
        self._widget, self._pixels = widget, pixels
        theme.state.changed.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self._widget.setFixedWidth(round(self._pixels * theme.state.scale))


def fix_width(widget: QWidget, pixels: int) -> None:
    """It grows and shrinks with the size of the text."""
    _Width(widget, pixels)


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


def row(*items: LayoutItem, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing, margin)


def column(*items: LayoutItem, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing, margin)


def form(fields: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in fields.items():
        layout.addRow(label(title), field)
        if isinstance(field, QWidget) and not field.accessibleName():
            field.setAccessibleName(title)
    return layout


def holding(layout: QLayout, role: str = "") -> QFrame:
    frame = styled(QFrame(), role)
    frame.setLayout(layout)
    return frame


def card(title: str, *items: LayoutItem) -> QFrame:
    heading = [label(title, "heading")] if title else []
    return holding(column(*heading, *items, margin=14), "card")


def tab(layout: QLayout) -> QFrame:
    layout.setContentsMargins(0, 12, 0, 0)
    return holding(layout)


def scrolling(layout: QLayout) -> QScrollArea:
    area = having(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
    area.setWidget(holding(layout))
    return area


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def clipped(text: str, length: int) -> str:
    """Between words, where the script has spaces."""
    return (
        text if len(text) <= length else (text[:length].rpartition(" ")[0] or text[:length]) + "…"
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _box(
    direction: QBoxLayout.Direction, items: tuple[LayoutItem, ...], spacing: int, margin: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout
