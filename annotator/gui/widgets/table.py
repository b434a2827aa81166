"""A read-only table over any sequence, which is asked only for the rows on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QHeaderView, QTableView

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import tooltip
from model_core.schemes import Scheme

_ModelIndex = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


@dataclass(frozen=True)
class Column[T]:
    title: str
    text: Callable[[T], str]
    width: int = 0  # in characters; 0 takes the room that is left
    polarity: Callable[[T], float | None] = lambda item: None  # for a coloured dot
    is_number: bool = False


def number_column[T](title: str, text: Callable[[T], str], width: int) -> Column[T]:
    return Column(title, text, width, is_number=True)


def label_column[T](
    title: str,
    scheme: Scheme,
    value: Callable[[T], float | None],
    otherwise: Callable[[T], str] = lambda item: "",
) -> Column[T]:
    def text(item: T) -> str:
        return otherwise(item) if (found := value(item)) is None else scheme.show(found)

    def polarity(item: T) -> float | None:
        return (
            None if (found := value(item)) is None else float(scheme.polarity[scheme.band(found)])
        )

    widest = max(len(title), *(min(len(scheme.show(choice)), 20) for choice in scheme.choices))
    return Column(title, text, widest + 3, polarity)


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column[Any]] = ()
        self.items: Sequence[Any] = ()

    def rowCount(self, parent: _ModelIndex = _ROOT) -> int:
        return len(self.items)

    def columnCount(self, parent: _ModelIndex = _ROOT) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.columns):
            column = self.columns[section]
            return column.title if role == _Role.DisplayRole else _alignment(column, role)
        return None

    def data(self, index: _ModelIndex, role: int = _Role.DisplayRole) -> Any:
        column = self.columns[index.column()]
        if role == _Role.DisplayRole:
            return " ".join(column.text(self.items[index.row()])[:400].split())
        if role == _Role.ToolTipRole and not column.width:
            return tooltip(column.text(self.items[index.row()]))
        if role == _Role.DecorationRole:
            polarity = column.polarity(self.items[index.row()])
            return None if polarity is None else _dot(polarity)
        return _alignment(column, role)


def _alignment(column: Column[Any], role: int) -> Any:
    side = Qt.AlignmentFlag.AlignRight if column.is_number else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter if role == _Role.TextAlignmentRole else None


def _dot(polarity: float) -> QPixmap:
    dot = QPixmap(27, 27)
    dot.fill(Qt.GlobalColor.transparent)
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.tone(polarity))
        painter.drawEllipse(dot.rect())
    dot.setDevicePixelRatio(3)
    return dot


class TableView[T](QTableView):
    selected = Signal()

    def __init__(self, name: str, *columns: Column[T], lines: int = 1) -> None:
        super().__init__()
        having(
            self, accessibleName=name, showGrid=False, wordWrap=lines > 1, tabKeyNavigation=False
        )
        self._lines = lines
        self._model = _Model()
        self.setModel(self._model)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.selectionModel().currentRowChanged.connect(self.selected)
        self.set_columns(columns)
        theme.state.changed.connect(self._fit)

    @property
    def items(self) -> Sequence[T]:
        return self._model.items

    @property
    def current(self) -> T | None:
        index = self.currentIndex().row()
        return self.items[index] if 0 <= index < len(self.items) else None

    def set_columns(self, columns: Sequence[Column[T]]) -> None:
        self._model.beginResetModel()
        self._model.columns, self._model.items = columns, ()
        self._model.endResetModel()
        self._fit()

    def set_lines(self, lines: int) -> None:
        """Of text in each row."""
        self._lines = lines
        self.setWordWrap(lines > 1)
        self._fit()

    def show_items(self, items: Sequence[T], select: int | None = None) -> None:
        scrolled = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.items = items
        self._model.endResetModel()
        if select is not None and len(items):
            self.verticalScrollBar().setValue(scrolled)
            self.setCurrentIndex(self._model.index(min(max(select, 0), len(items) - 1), 0))
        else:
            self.selected.emit()

    def keyboardSearch(self, search: str) -> None:
        """Off: it would read a million rows to answer a stray key."""

    def _fit(self) -> None:
        metrics, header = self.fontMetrics(), self.horizontalHeader()
        self.verticalHeader().setDefaultSectionSize(self._lines * metrics.lineSpacing() + 12)
        for index, column in enumerate(self._model.columns):
            mode = QHeaderView.ResizeMode
            header.setSectionResizeMode(index, mode.Interactive if column.width else mode.Stretch)
            if column.width:
                widest = max(
                    metrics.horizontalAdvance("0") * column.width,
                    metrics.horizontalAdvance(column.title),
                )
                header.resizeSection(index, widest + 22)
