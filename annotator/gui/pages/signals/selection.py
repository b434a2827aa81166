"""Holding the tickers with the best sentiment, month by month."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from annotator.core.embeddings import tuning
from annotator.core.learning import models
from annotator.core.signals import backtests, news
from annotator.formats.entries import Remarks
from annotator.gui.dialogs import choosing
from annotator.gui.pages.signals.inputs import InputBar
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, ElidedLabel, button, hint, label, literal, spin
from annotator.gui.widgets.layouts import card, column, fix_width, form, holding, row, tab
from annotator.gui.widgets.page import MARGIN, Placeholder
from annotator.gui.widgets.plot import Plot
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.gui.wording import capital
from annotator.worker.server import Priority
from model_core.embeddings.polarity import has_axis
from model_core.markets.news import Scored
from model_core.markets.selection import Backtest, Period, Rules
from model_core.markets.timing import Close
from model_core.progress import Report


class SelectionTab(QWidget):
    def __init__(self, session: Session, inputs: InputBar) -> None:
        super().__init__()
        self.session, self.inputs = session, inputs
        self.found: Backtest | None = None
        self.words: Path | None = None
        self._remarks = Remarks()
        self._scored: tuple[object, Scored] | None = None  # so that other rules need no new scores
        methods = {method: capital(title) for method, title in news.METHODS.items()}
        self.method = Choice("Score with", methods, self._show_settings)
        self.choose_words = button("Choose a word list…", self._choose_words)
        self.top, self.cost = spin(1, 100, 100 * Rules.top, "%"), spin(0, 1000, 10, " bp")
        self.start = button("Run the backtest", self._start, "primary")
        self.figures = {title: label("–", "heading") for title, _ in backtests.FIGURES.values()}
        lines = (row(ElidedLabel(k, "muted"), None, value) for k, value in self.figures.items())
        figures = column(*lines, spacing=6)
        self.settings = card(
            "Score with",
            self.method,
            self.choose_words,
            form({"Hold the top": self.top, "Trading cost": self.cost}),
            self.start,
        )
        self.numbers = card("", figures)
        left = holding(column(self.settings, self.numbers, None, spacing=12))
        fix_width(left, 270)
        self.headline, self.detail = label(role="title"), hint()
        saving = (
            button("Save tables…", self._save_tables),
            button("Save report…", self._save_report),
        )
        self.placeholder = Placeholder(
            column(
                row(self.headline, None, *saving), self.detail, (self._build_views(), 1), spacing=4
            )
        )
        self.setLayout(row(left, (self.placeholder, 1), spacing=MARGIN))
        inputs.prices_changed.connect(self._show_settings)
        self._show_settings()

    def _build_views(self) -> QTabWidget:
        self.excess, self.quantiles, self.against = Plot(), Plot(), Plot()
        self.ticker = Choice("Ticker", {}, self._show_ticker)
        self.months = TableView[Period](
            "Months",
            Column("Month to", lambda p: p.end, 10),
            number_column("Portfolio", lambda p: f"{p.portfolio:+.1%}", 7),
            number_column("Universe", lambda p: f"{p.universe:+.1%}", 7),
            number_column("Excess", lambda p: f"{p.excess:+.1%}", 7),
            Column("Trained on", backtests.trained_on, 8),
            Column("Holdings", lambda p: " ".join(p.holdings)),
        )
        self.views = QTabWidget()
        self.views.addTab(tab(column(card("", self.excess))), "Excess return")
        self.views.addTab(tab(column(card("", self.quantiles))), "By quantile")
        self.views.addTab(
            tab(column(card("", row(self.ticker, None), (self.against, 1)))), "Sentiment and price"
        )
        self.views.addTab(tab(column(self.months)), "Months")
        return self.views

    def _show_settings(self) -> None:
        self.choose_words.setVisible(self.method.value in ("words", "blend"))
        self.numbers.setVisible(self.found is not None)
        self.start.setEnabled(self.inputs.prices is not None)
        if self.found is None:
            self.placeholder.empty(
                "Does your sentiment pick stocks?",
                "Each month, hold the tickers whose text scored best, and compare with holding "
                "them all. It takes text with dates and tickers, and daily prices.",
                None if self.inputs.prices else ("Choose price files…", self.inputs.choose_prices),
            )

    def _choose_words(self) -> None:
        if chosen := choosing.files_to_read(self):
            self.words = Path(chosen[0])
            self.choose_words.setText(literal(self.words.name[:28]))

    def _start(self) -> None:
        session = self.session
        inputs = self.inputs.chosen
        remarks = Remarks(notices=[*self.inputs.notes.notices])
        close = Close.parse(inputs.close) if inputs.close else None
        rules = Rules(self.top.value() / 100, self.cost.value(), close=close)
        encoder = next(filter(has_axis, tuning.kept(session.project)), None)
        scorer = news.Scorer(self.method.value, self.words, str(encoder) if encoder else None)

        def work(report: Report) -> Backtest:
            documents = inputs.documents(session, remarks)
            given = documents, scorer, models.active_model(session.project).key
            if not self._scored or self._scored[0] != given or scorer.method in ("words", "blend"):
                run = session.runner(report, Priority.LONG)
                self._scored = given, news.score(session.project, documents, scorer, run)
            return backtests.run(self._scored[1], inputs.prices, rules, remarks)

        session.begin("Backtest", work, partial(self._adopt, remarks), self.settings)

    def _adopt(self, remarks: Remarks, found: Backtest) -> None:
        self.found, self._remarks = found, remarks
        headline, detail = backtests.verdict(found)
        self.headline.setText(headline)
        self.detail.setText(" ".join([detail, *remarks.notices[:2]]))
        for title, value in backtests.figures(found).items():
            self.figures[title].setText(value)
        self.excess.show_chart(backtests.excess_chart(found))
        self.quantiles.show_chart(backtests.quantile_chart(found))
        self.ticker.offer({name: name for name in backtests.covered(found)})
        self._show_ticker()
        self.months.show_items(found.periods)
        self._show_settings()
        self.placeholder.fill()
        self.session.tell_remarks(remarks)

    def _show_ticker(self) -> None:
        if self.found:
            self.against.show_chart(backtests.ticker_chart(self.found, self.ticker.value))

    def _save_tables(self) -> None:
        if (found := self.found) and (path := choosing.new_folder(self, "backtest")):
            choosing.save(self.session, path, lambda: backtests.export_tables(found, path))

    def _save_report(self) -> None:
        if (found := self.found) and (
            path := choosing.file_to_save(self, "backtest", {"Web page": ".html"})
        ):
            choosing.save(
                self.session,
                path,
                lambda: backtests.export_report(found, self._remarks, path, overwrite=True),
            )
