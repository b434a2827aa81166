"""Thousands of points with named regions, on which a rectangle can be dragged."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import tooltip
from model_core.arrays import Floats, Ints

_MARGIN = 16
_REACH = 8  # pixels, within which the pointer is on a point


class Scatter(QWidget):
    dragged = Signal(object)  # the indices of the points inside

    def __init__(self, name: str, describe: Callable[[int], str]) -> None:
        super().__init__()
        having(self, accessibleName=name, mouseTracking=True, cursor=Qt.CursorShape.CrossCursor)
        self._describe = describe
        self._points: Floats = np.zeros((0, 2))
        self._names: Sequence[tuple[Floats, str]] = ()
        self._layers: Sequence[tuple[Ints, QColor]] = ()
        self._selected: Ints = np.zeros(0, int)
        self._corners: list[QPointF] = []
        self._picture: QPixmap | None = None

    def show_points(self, points: Floats, names: Sequence[tuple[Floats, str]]) -> None:
        """Within the unit square."""
        self._points, self._names, self._layers = points, names, ()
        self.select(np.zeros(0, int))

    def color(self, layers: Sequence[tuple[Ints, QColor]]) -> None:
        """Groups of points, each drawn over the one before."""
        self._layers, self._picture = layers, None
        self.update()

    def select(self, indices: Ints) -> None:
        self._selected, self._picture = indices, None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._picture = None

    def paintEvent(self, event: QPaintEvent) -> None:
        self._picture = self._picture or self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self._corners:
                painter.setPen(QPen(theme.color("accent"), 1.5, Qt.PenStyle.DashLine))
                painter.drawRect(QRectF(*self._corners))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._corners = [event.position(), event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._corners:
            self._corners[1] = event.position()
            self.update()
        elif len(self._points):
            distances = np.hypot(*(self._pixels(self._points) - event.position().toTuple()).T)
            text = tooltip(self._describe(int(distances.argmin()))) * bool(distances.min() < _REACH)
            QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._corners:
            low, high = np.sort([self._corners[0].toTuple(), event.position().toTuple()], axis=0)
            pixels, self._corners = self._pixels(self._points), []
            self.dragged.emit(np.flatnonzero(((low <= pixels) & (pixels <= high)).all(1)))

    def _pixels(self, points: Floats) -> Floats:
        return _MARGIN + points * (self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN)

    def _drawn(self) -> QPixmap:
        picture = QPixmap(self.size() * self.devicePixelRatio())
        picture.setDevicePixelRatio(self.devicePixelRatio())
        picture.fill(Qt.GlobalColor.transparent)
        pixels, size = self._pixels(self._points), 5 if len(self._points) > 1500 else 8
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for members, color in self._layers:
                is_lit = np.isin(members, self._selected) | (not len(self._selected))
                faded = theme.blend(theme.color("surface"), color, 0.25)
                for some, shade in ((members[~is_lit], faded), (members[is_lit], color)):
                    painter.setPen(QPen(shade, size, c=Qt.PenCapStyle.RoundCap))
                    painter.drawPoints([QPointF(x, y) for x, y in pixels[some].tolist()])
            self._write_names(painter)
        return picture

    def _write_names(self, painter: QPainter) -> None:
        backing, taken = theme.color("surface"), list[QRectF]()
        backing.setAlphaF(0.85)
        painter.setFont(self.font())
        for point, name in self._names:
            box = QRectF(self.fontMetrics().boundingRect(name)).adjusted(-5, -1, 5, 1)
            box.moveCenter(QPointF(*self._pixels(point)))
            box.moveLeft(min(max(box.left(), 0), self.width() - box.width()))
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(backing)
                painter.drawRoundedRect(box, 4, 4)
                painter.setPen(theme.color("text"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
