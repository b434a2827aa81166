"""Line charts in the theme's colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from annotator.gui import theme
from annotator.gui.qt import having
from annotator.gui.widgets.basics import column

_HUES = ("accent", "negative", "positive", "muted", "problem", "text")
_SYMBOLS = "ostd+x"  # so that colour is not the only cue


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""
    band: tuple[Sequence[float], Sequence[float]] | None = None
    points: bool = True
    is_guide: bool = False  # a dashed line to compare with


class Plot(QWidget):
    def __init__(self, x_title: str, y_title: str) -> None:
        super().__init__()
        having(self, accessibleName=f"{y_title} against {x_title}")
        self.titles = x_title, y_title
        self.series: Sequence[Series] = ()
        self.ticks: list[tuple[float, str]] | None = None  # names in place of the numbers below
        self._message = ""
        self._view = pyqtgraph.PlotWidget(enableMenu=False)
        self._view.setMouseEnabled(False, False)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.hideButtons()
        self._legend = self._view.addLegend(offset=(-8, -8))
        self.setMinimumHeight(130)
        self.setLayout(column(self._view))
        theme.state.changed.connect(self._draw)
        self._draw()

    def show_series(self, series: Sequence[Series], otherwise: str = "") -> None:
        self.series, self._message = [each for each in series if len(each.x)], otherwise
        self._draw()

    def _draw(self) -> None:
        view, muted = self._view, theme.color("muted")
        view.clear()
        view.setBackground(theme.color("surface"))
        self._legend.setLabelTextColor(theme.color("text"))
        for side, title in zip(("bottom", "left"), self.titles, strict=True):
            axis = view.getAxis(side)
            axis.setPen(theme.color("edge"))
            axis.setTextPen(muted)
            axis.setStyle(maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(escape(title), color=muted.name())
            view.showAxis(side, bool(self.series))
        view.getAxis("bottom").setTicks([self.ticks] if self.ticks else None)
        view.getAxis("bottom").setHeight(3 * self.fontMetrics().height() if self.ticks else None)
        view.showGrid(y=True, alpha=0.35)
        view.enableAutoRange()
        for place, series in enumerate(self.series):
            look = place % len(_HUES) if series.name else 0
            self._add(
                series, muted if series.is_guide else theme.color(_HUES[look]), _SYMBOLS[look]
            )
        if self.ticks:
            view.setXRange(0.5, len(self.ticks) + 0.5)
        elif len({x for each in self.series for x in each.x}) == 1:
            view.setXRange(0, 2 * self.series[0].x[0])
        if not self.series:
            view.addItem(pyqtgraph.TextItem(self._message, muted, anchor=(0.5, 0.5)))
            view.setRange(xRange=(-1, 1), yRange=(-1, 1))

    def _add(self, series: Series, color: QColor, symbol: str) -> None:
        x = list(series.x)
        if series.band and len(x) == 1:
            low, high = series.band
            self._view.plot(
                x * 2, [low[0], high[0]], pen=pyqtgraph.mkPen(color, width=1), antialias=True
            )
        elif series.band:
            shade = QColor(color)
            shade.setAlphaF(0.16)
            edges = [pyqtgraph.PlotCurveItem(x, list(edge), pen=None) for edge in series.band]
            for edge in edges:
                self._view.addItem(edge)
            self._view.addItem(pyqtgraph.FillBetweenItem(*edges, brush=shade))
        style = Qt.PenStyle.DashLine if series.is_guide else Qt.PenStyle.SolidLine
        self._view.plot(
            x,
            list(series.y),
            pen=pyqtgraph.mkPen(color, width=1 if series.is_guide else 2, style=style),
            name=escape(series.name) or None,
            symbol=symbol if series.points and not series.is_guide else None,
            symbolBrush=color,
            symbolPen=None,
            symbolSize=7,
            antialias=True,
        )
