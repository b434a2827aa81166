"""Line charts in the theme's colours."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from annotator.files import published
from annotator.formats import svg
from annotator.formats.charts import Chart, Series
from annotator.gui import theme
from model_core.errors import UserError


class Plot(QWidget):
    def __init__(self, x_title: str = "", y_title: str = "") -> None:
        super().__init__()
        self.chart = Chart(x_title, y_title)
        self._message = ""
        self.setMinimumHeight(130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_series(self, series: Sequence[Series], otherwise: str = "") -> None:
        self._message = otherwise
        self.show_chart(replace(self.chart, series=[each for each in series if len(each.x)]))

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self.setAccessibleName(f"{chart.y_title} against {chart.x_title}")
        self.update()

    def save(self, path: Path, *, overwrite: bool = True) -> None:
        with published(path, replace=overwrite) as draft:
            if not self.grab().save(str(draft), "PNG"):
                raise UserError(f"{path.name} could not be written.")

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, font = theme.state.colors, self.fontInfo()
        hues = colors.accent, colors.negative, colors.positive, colors.problem, colors.text
        style = svg.Style(hues, colors.muted, colors.line, font.family(), font.pixelSize())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("surface"))
            if self.chart.series:
                drawn = svg.draw(self.chart, self.width(), self.height(), style)
                QSvgRenderer(drawn.encode()).render(painter)
            else:
                painter.setPen(theme.color("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._message)


def save_chart(chart: Chart, path: Path, *, overwrite: bool) -> None:
    """For a process that has no window."""
    _app = QApplication.instance() or QApplication([])
    plot = Plot()
    plot.resize(960, 540)
    plot.show_chart(chart)
    plot.save(path, overwrite=overwrite)
