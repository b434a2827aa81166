"""Which training choices matter on this project's own data."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QListWidget

from annotator.core.studies import adapting, runs
from annotator.core.studies.jobs import Outcome
from annotator.core.studies.plans import STUDIES
from annotator.gui.dialogs import choosing
from annotator.gui.loop import Loop
from annotator.gui.qt import having
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import BackgroundTask, LatestRequest
from annotator.gui.widgets.controls import ElidedLabel, button, hint
from annotator.gui.widgets.layouts import card, column, fix_width, row
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.plot import Plot
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.worker.server import Priority
from model_core.errors import UserError
from model_core.metrics import TITLES


class StudiesPage(Page):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.run: runs.StudyRun | None = None
        self._lexicon: Path | None = None
        self._task: BackgroundTask | None = None
        self._steps_shown = 0
        self.names = having(QListWidget(), accessibleName="Studies")
        self.names.addItems([each.title for each in STUDIES.values()])
        self.names.setCurrentRow(0)
        self.question, self.state = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.start = button("Run", self._start, "primary")
        self.words = button("Word list…", self._choose_words)
        self.plot = Plot()
        headline = session.scheme.headline
        other = session.scheme.group_metric
        self.results = TableView[Outcome](
            "Results",
            Column(
                "Variant",
                lambda each: (
                    f"{each.name}, {each.x:.0f} labels" if each.seconds is None else each.name
                ),
            ),
            Column(TITLES[other], lambda each: str(each.scores[other]), 17),
            Column(TITLES[headline], lambda each: str(each.scores[headline]), 17),
            number_column(
                "Seconds", lambda each: "" if each.seconds is None else f"{each.seconds:.0f}", 7
            ),
        )
        self.apply = button("", self._apply)
        saving = row(
            self.apply,
            None,
            button("Save table…", self._save_table),
            button("Save plot…", self._save_plot),
        )
        self.placeholder = Placeholder(
            column((card("", self.plot), 3), (self.results, 2), saving, spacing=10)
        )
        adapt = card(
            "Adapt to my documents",
            hint("Let the base model read your text before it learns your labels."),
            button("This project’s text", lambda: self._adapt([])),
            button("Add other files…", self._adapt_to_files),
        )
        for part in (self.names, adapt):
            fix_width(part, 220)
        top = row(column(self.question, self.state, spacing=2), None, self.words, self.start)
        left = column((self.names, 1), adapt, spacing=12)
        right = column(top, (self.placeholder, 1), spacing=12)
        self.setLayout(row(left, (right, 1), spacing=MARGIN, margin=MARGIN))
        self.setFocusProxy(self.names)
        self._preparing = LatestRequest[runs.StudyRun](session.tasks, self._adopt, self._refuse)
        self.names.currentRowChanged.connect(self.invalidate)
        session.changed.connect(self.invalidate)
        session.reloaded.connect(self.invalidate)

    @property
    def name(self) -> str:
        return list(STUDIES)[self.names.currentRow()]

    def refresh(self) -> None:
        if self._task:
            return
        name, project = self.name, self.session.project
        lexicon = self._lexicon if name == "baselines" else None
        self.question.setText(STUDIES[name].question)
        self.words.setVisible(name == "baselines")
        self.start.setEnabled(False)
        self._preparing.ask(lambda _: runs.StudyRun(project, name, lexicon))

    def _refuse(self, error: BaseException) -> None:
        if not isinstance(error, UserError):
            raise error
        self.run = self._lexicon = None
        self.state.clear()
        self.placeholder.empty("Not yet", str(error))

    def _adopt(self, run: runs.StudyRun) -> None:
        self.run, seconds = run, run.seconds_left
        state = f"Scored on {run.validation_labels:,} validation sentences, with 95% intervals."
        if run.is_outdated:
            state = "The labels or settings have changed since these results."
        self.state.setText(
            state + f" About {max(round(seconds / 60), 1)} min to run." * bool(seconds)
        )
        self.start.setText("Resume" if run.done and seconds and not run.is_outdated else "Run")
        self.start.setEnabled(bool(seconds) and self._task is None)
        self._steps_shown = len(run.done)
        if not run.done:
            self.placeholder.empty(
                "Running…" if self._task else "Not run yet",
                "You can go on labelling meanwhile. A cancelled study resumes where it stopped.",
            )
            return
        self.results.show_items(run.outcomes)
        self.apply.setVisible(run.best is not None)
        self.apply.setText(f"Apply “{run.best.name}”" if run.best else "")
        self.plot.show_chart(run.chart())
        self.placeholder.fill()

    def _start(self) -> None:
        if run := self.run:
            self._task = self.session.begin(
                run.study.title,
                lambda report: run.finish(self.session.runner(report, Priority.LONG)),
                lambda _: None,
            )
            self._task.progressed.connect(self._follow)
            self._task.ended.connect(self._ended)
            self.names.setEnabled(False)
            self._adopt(run)

    def _follow(self) -> None:
        if self.run and len(self.run.done) != self._steps_shown:
            self._adopt(self.run)

    def _ended(self) -> None:
        self._task = None
        self.names.setEnabled(True)
        self.invalidate()

    def _choose_words(self) -> None:
        if chosen := choosing.files_to_read(self):
            self._lexicon = Path(chosen[0])
            self.invalidate()

    def _apply(self) -> None:
        if (run := self.run) and (best := run.best):
            text = f"“{best.name}” applies from the next round."
            self.session.change(
                lambda _: run.apply(), partial(self.session.tell, text, Retrain=self.loop.retrain)
            )

    def _save_table(self) -> None:
        if self.run:
            choosing.save_table(self, self.session, self.name, self.run.table())

    def _save_plot(self) -> None:
        if path := choosing.file_to_save(self, self.name, {"PNG image": ".png"}):
            self.plot.save(path)
            choosing.announce(self.session, path)

    def _adapt_to_files(self) -> None:
        if corpus := choosing.files_to_read(self):
            self._adapt(corpus)

    def _adapt(self, corpus: list[str]) -> None:
        session = self.session

        def offer(adapted: adapting.Adapted) -> None:
            use = {"Use it as the base": partial(self.session.use_base, str(adapted.folder))}
            session.noticed.emit(Notice(str(adapted.perplexity), use, topic="base"))
            session.tell_remarks(adapted.remarks)

        session.begin(
            "Adapting",
            lambda report: adapting.adapt(
                session.project, session.runner(report, Priority.LONG), corpus
            ),
            offer,
        )
