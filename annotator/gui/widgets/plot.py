"""Line charts in the theme's colours."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QSizePolicy

from annotator.files import published
from annotator.formats.charts import Chart, Series
from annotator.gui import theme
from annotator.gui.widgets.basics import column
from annotator.gui.widgets.page import Page
from model_core.errors import UserError

_HUES = ("accent", "negative", "positive", "muted", "problem", "text")
_SYMBOLS = "ostd+x"  # so that colour is not the only cue


class Plot(Page):
    """It is drawn only when it is seen."""

    def __init__(self, x_title: str = "", y_title: str = "") -> None:
        super().__init__()
        self.chart = Chart(x_title, y_title)
        self._message = ""
        self._box = column()
        self.setMinimumHeight(130)
        self.setLayout(self._box)
        theme.state.changed.connect(self.invalidate)

    @cached_property
    def _view(self) -> Any:
        view = pyqtgraph.PlotWidget(enableMenu=False)
        view.setMouseEnabled(False, False)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.hideButtons()
        plot = view.getPlotItem()
        for side in ("bottom", "left"):
            plot.getAxis(side).autoSIPrefix = False  # or 0.85 would be shown as 850
        plot.legend = pyqtgraph.LegendItem()
        plot.layout.addItem(plot.legend, 4, 1)  # below, where it hides nothing
        self._box.addWidget(view)
        return view

    def show_series(self, series: Sequence[Series], otherwise: str = "") -> None:
        self._message = otherwise
        self.show_chart(replace(self.chart, series=[each for each in series if len(each.x)]))

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.invalidate()

    def save(self, path: Path, *, overwrite: bool = True) -> None:
        self.refresh()
        with published(path, replace=overwrite) as draft:
            if not self.grab().save(str(draft), "PNG"):
                raise UserError(f"{path.name} could not be written.")

    def refresh(self) -> None:
        view, muted, chart = self._view, theme.color("muted"), self.chart
        self.setAccessibleName(f"{chart.y_title} against {chart.x_title}")
        legend = view.getPlotItem().legend
        view.clear()
        view.setBackground(theme.color("surface"))
        legend.setLabelTextColor(theme.color("text"))
        legend.setColumnCount(max(len(chart.series), 1))
        legend.setVisible(any(each.name for each in chart.series))
        for side, title in (("bottom", chart.x_title), ("left", chart.y_title)):
            axis = view.getAxis(side)
            axis.setPen(theme.color("edge"))
            axis.setTextPen(muted)
            axis.setStyle(maxTickLevel=0)
            axis.setLabel(escape(title), color=muted.name())
            view.showAxis(side, bool(chart.series))
        below = view.getAxis("bottom")
        below.setTicks([list(chart.ticks)] if chart.ticks else None)
        is_tall = any("\n" in name for _, name in chart.ticks)
        below.setHeight(3 * self.fontMetrics().height() if is_tall else None)
        view.showGrid(y=True, alpha=0.35)
        view.enableAutoRange()
        for place, series in enumerate(chart.series):
            look = place % len(_HUES) if series.name else 0
            color = muted if series.is_guide else theme.color(_HUES[look])
            self._add(series, color, _SYMBOLS[look])
        places = {x for each in chart.series for x in each.x}
        if not places:
            view.addItem(pyqtgraph.TextItem(self._message, muted, anchor=(0.5, 0.5)))
            view.setRange(xRange=(-1, 1), yRange=(-1, 1))
        elif len(chart.ticks) == len(places):  # names, each of which needs room on both sides
            view.setXRange(min(places) - 0.5, max(places) + 0.5)
        elif len(places) == 1:
            view.setXRange(0, 2 * max(places))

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
        pen = pyqtgraph.mkPen(
            color, width=(1 if series.is_guide else 2) * self.devicePixelRatio(), style=style
        )
        self._view.plot(
            x,
            list(series.y),
            pen=pen if series.joined else None,
            name=escape(series.name) or None,
            symbol=symbol if series.points and not series.is_guide else None,
            symbolBrush=color,
            symbolPen=None,
            symbolSize=7,
            antialias=True,
        )


def save_chart(chart: Chart, path: Path, *, overwrite: bool) -> None:
    """For a process that has no window."""
    app = QApplication.instance() or QApplication([])
    plot = Plot()
    plot.resize(960, 540)
    plot.show_chart(chart)
    plot.show()
    app.processEvents()  # which lays it out
    plot.save(path, overwrite=overwrite)
    plot.close()
