"""Short ways to lay widgets out."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QFrame, QLayout, QScrollArea, QWidget

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import label, styled

Part = QWidget | QLayout | None  # None is stretchy space
LayoutItem = Part | tuple[QWidget | QLayout, int]  # with how much of the spare room it takes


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
