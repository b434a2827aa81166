"""Forecasting one price from news and market together."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from annotator.core.signals import forecasts
from annotator.files import remove
from annotator.formats.entries import Remarks
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base import Dialog
from annotator.gui.pages.signals.inputs import InputBar
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, button, hint, label, spin
from annotator.gui.widgets.layouts import card, column, fix_width, form, row, tab
from annotator.gui.widgets.model_box import ModelBox
from annotator.gui.widgets.page import MARGIN, Placeholder
from annotator.gui.widgets.plot import Plot
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.worker.server import Priority
from model_core import hub
from model_core.markets.forecast_results import (
    ForecastResults,
    ForecastSettings,
    LatestForecast,
    ModelErrors,
)
from model_core.progress import Report

_OWN = "This project’s active model"
_SENTIMENT = (_OWN, "cardiffnlp/twitter-roberta-base-sentiment-latest", hub.DEFAULT_MODEL)
_NLI = (hub.NLI_MODEL, "cross-encoder/nli-MiniLM2-L6-H768")


class ForecastTab(QWidget):
    def __init__(self, session: Session, inputs: InputBar) -> None:
        super().__init__()
        self.session, self.inputs = session, inputs
        self.record: ForecastResults | None = None
        self.sentiment: str | None = None  # for the project's own
        self.nli = hub.NLI_MODEL
        self._folder = session.project.cache / "forecaster"
        self.target = Choice("Asset", {})
        self.days = spin(2, 120, ForecastSettings.window, " days")
        self.horizon = spin(1, 120, ForecastSettings.horizon, " days")
        self.tolerance = spin(1, 100, 100 * ForecastSettings.tolerance, "%")
        self.hypothesis = having(
            QPlainTextEdit(ForecastSettings.hypothesis),
            tabChangesFocus=True,
            accessibleName="Hypothesis",
        )
        self.hypothesis.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 24)
        self.start = button("Test a forecast", self._start, "primary")
        self.reuse = button("Use a saved forecaster…", self._choose_saved)
        fields = {
            "Asset": self.target,
            "Look back": self.days,
            "Look ahead": self.horizon,
            "Tolerance": self.tolerance,
        }
        self.settings = card(
            "",
            form(fields),
            label("Hypothesis to judge each text by"),
            self.hypothesis,
            button("Text models…", lambda: _ModelsDialog(self).open()),
            self.start,
            None,
            self.reuse,
        )
        fix_width(self.settings, 270)
        self.headline = label(role="title")
        self.detail = hint()
        self.latest = label(wrap=True)
        self.plot = Plot()
        self.lines = TableView[ModelErrors](
            "Forecast errors",
            Column("Forecast", forecasts.title),
            number_column("Mean error", lambda e: f"{e.mae:.2%}", 9),
            number_column(
                "Right direction",
                lambda e: "–" if e.direction is None else f"{e.direction:.0%}",
                12,
            ),
            number_column("Within tolerance", lambda e: f"{e.within:.0%}", 13),
        )
        self.views = QTabWidget()
        self.views.addTab(tab(column(self.lines)), "Errors")
        self.views.addTab(tab(column(card("", self.plot))), "Day by day")
        saving = (
            button("Save table…", self._save_table),
            button("Save forecaster…", lambda: choosing.copy_folder(self, session, self._folder)),
        )
        top = row(self.headline, None, *saving)
        self.placeholder = Placeholder(
            column(top, self.detail, (self.views, 1), self.latest, spacing=6)
        )
        self.setLayout(row(self.settings, (self.placeholder, 1), spacing=MARGIN))
        inputs.prices_changed.connect(self._follow_prices)
        self._follow_prices()

    def forecast_latest(self, folder: Path) -> None:
        session, inputs = self.session, self.inputs.chosen

        def work(report: Report) -> tuple[ForecastSettings, LatestForecast, str]:
            documents, run = (
                inputs.documents(session, Remarks()),
                session.runner(report, Priority.LONG),
            )
            return forecasts.forecast_latest(folder, documents, inputs.prices, run)

        session.begin(
            "Forecasting", work, lambda found: session.tell(forecasts.in_words(*found)), self.reuse
        )

    def _follow_prices(self) -> None:
        prices = self.inputs.prices
        self.target.offer({name: name for name in (prices.tickers if prices else ())})
        for each in (self.start, self.reuse):
            each.setEnabled(prices is not None)
        if self.record is None:
            self.placeholder.empty(
                "Do news and market foretell a price?",
                "A network is tested day by day on the past alone, against forecasting no "
                "change. It takes a year of dated text and prices. The model that judges the "
                "hypothesis is downloaded once.",
                None if prices else ("Choose price files…", self.inputs.choose_prices),
            )

    def _start(self) -> None:
        session, inputs, remarks = self.session, self.inputs.chosen, Remarks()
        spans = int(self.days.value()), int(self.horizon.value())
        tolerance, hypothesis = self.tolerance.value() / 100, self.hypothesis.toPlainText()
        question = ForecastSettings(self.target.value, *spans, tolerance, hypothesis, inputs.close)
        readers = self.sentiment or str(session.project.folder), self.nli

        def work(report: Report) -> ForecastResults:
            remove(self._folder)
            documents = inputs.documents(session, remarks)
            run = session.runner(report, Priority.LONG)
            return forecasts.evaluate(
                documents, inputs.prices, question, *readers, self._folder, run
            )

        self.record = None
        self._follow_prices()
        session.begin("Forecasting", work, partial(self._adopt, remarks), self.settings)

    def _adopt(self, remarks: Remarks, record: ForecastResults) -> None:
        self.record = record
        headline, detail = forecasts.verdict(record)
        self.headline.setText(headline)
        self.detail.setText(detail)
        self.latest.setText(forecasts.in_words(record.question, record.latest, headline))
        self.lines.show_items(record.lines)
        self.plot.show_chart(forecasts.chart(record))
        self.placeholder.fill()
        self.session.tell_remarks(remarks)

    def _choose_saved(self) -> None:
        if folder := choosing.folder(self, "Choose a saved forecaster"):
            self.forecast_latest(folder)

    def _save_table(self) -> None:
        if self.record:
            choosing.save_table(self, self.session, "forecasts", forecasts.table(self.record))


class _ModelsDialog(Dialog):
    def __init__(self, tab: ForecastTab) -> None:
        super().__init__(tab, "Text models", "Use these", 600)
        self._tab = tab
        self.sentiment = ModelBox("Sentiment model", _SENTIMENT, tab.sentiment)
        self.nli = ModelBox("Inference model", _NLI, tab.nli)
        advice = (
            "One model scores each text’s sentiment, and another judges whether it supports the "
            "hypothesis. The default for that is a download of 1.6 GB; the MiniLM one is a fifth "
            "of that."
        )
        self.lay_out(
            label(advice, wrap=True), form({"Sentiment": self.sentiment, "Hypothesis": self.nli})
        )

    def perform(self) -> None:
        self._tab.sentiment, self._tab.nli = self.sentiment.unless_default, self.nli.name
