"""Predictions as bars: one for each class, and one for each layer."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.controls import ElidedLabel, hint, label
from annotator.gui.widgets.layouts import column, row
from model_core.arrays import Floats
from model_core.predictions import settled_at
from model_core.schemes import Scheme

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

# Its name, the (share, polarity) of each part, and its figure.
Bar = tuple[str, Sequence[tuple[float, float | None]], str]


class Bars(QWidget):
    def __init__(self, name: str, *, compact: bool = False) -> None:
        super().__init__()
        having(self, accessibleName=name)
        self.bars: Sequence[Bar] = []
        self._pitch = 0.95 if compact else 1.4  # in lines of text
        if compact:
            self.setStyleSheet("font-size: 8pt")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        if len(bars) != len(self.bars):
            self.updateGeometry()
        self.bars = bars
        self.setAccessibleDescription("; ".join(f"{name} {figure}" for name, _, figure in bars))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(180, round(len(self.bars) * self._row_height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        metrics, height = self.fontMetrics(), self._row_height()
        left = (
            min(max(metrics.horizontalAdvance(bar[0]) for bar in self.bars), self.width() // 2) + 10
        )
        figures = ["100%", *(figure for _, _, figure in self.bars)]
        right = max(map(metrics.horizontalAdvance, figures)) + 8
        length, thickness = self.width() - left - right, min(10.0, height - 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (name, parts, figure) in enumerate(self.bars):
                line = QRectF(0, index * height, self.width(), height)
                painter.setPen(theme.color("muted"))
                painter.drawText(
                    line, _LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideRight, left - 6)
                )
                painter.drawText(line, _RIGHT, figure)
                track = QRectF(left, line.center().y() - thickness / 2, length, thickness)
                _fill(painter, track, theme.color("hover"))
                for share, polarity in parts:
                    track.setWidth(max(share, 0) * length)
                    color = theme.color("accent") if polarity is None else theme.tone(polarity)
                    _fill(painter, track.adjusted(0, 0, -1, 0), color)
                    track.moveLeft(track.right())

    def _row_height(self) -> float:
        return self.fontMetrics().height() * self._pitch


def _fill(painter: QPainter, box: QRectF, color: QColor) -> None:
    if box.width() > 0.5:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(box, 2, 2)


class PredictionView(QWidget):
    """One model's answer for one sentence, and every layer's."""

    def __init__(self, scheme: Scheme) -> None:
        super().__init__()
        self.scheme = scheme
        self.model_name = ElidedLabel(role="muted")
        self.model_name.setAlignment(_RIGHT)
        self.message = hint()
        self.classes = Bars("Probability of each class")
        self.by_layer = label("By layer", "heading")
        self.layers = Bars("Prediction of each layer", compact=True)
        self.remark = hint()
        heading = row(label("Model’s view", "heading"), (self.model_name, 1))
        self._parts = self.message, self.classes, self.by_layer, self.layers, self.remark
        self.setLayout(column(heading, *self._parts, None, spacing=6))

    @property
    def is_showing(self) -> bool:
        return not self.classes.isHidden()

    def show_message(self, text: str) -> None:
        self.model_name.clear()
        self.message.setText(text)
        self._reveal(self.message)

    def show_layers(self, model_name: str, layers: Floats, cut_short: bool) -> None:
        """`layers`: [depth, width], the last being the model's own answer."""
        scheme, depth = self.scheme, len(layers)
        shares = scheme.probabilities(layers)
        values = scheme.values(layers)
        polarity = scheme.polarity.tolist()
        self.model_name.setText(f"{model_name}: {scheme.show(values[-1])}")
        top = zip(scheme.classes, shares[-1].tolist(), polarity, strict=True)
        self.classes.show_bars(
            [(name, [(share, tone)], f"{share:.0%}") for name, share, tone in top][::-1]
        )
        bars: list[Bar] = []
        for number, (its_shares, value) in enumerate(zip(shares, values, strict=True), 1):
            parts = list(zip(its_shares.tolist(), polarity, strict=True))
            bars.insert(0, (str(number), parts, scheme.show(value)))
        self.layers.show_bars(bars)
        settled = f"Settles at layer {settled_at(scheme, layers)}." if depth > 1 else ""
        self.remark.setText(f"{settled} {'Cut short: it read only the start.' * cut_short}".strip())
        self._reveal(
            self.classes, self.remark, *([self.by_layer, self.layers] if depth > 1 else [])
        )

    def _reveal(self, *shown: QWidget) -> None:
        for part in self._parts:
            part.setVisible(part in shown)
