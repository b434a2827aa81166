"""Tuning an encoder for finance, and what to do with the result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from annotator.core.embeddings import tuning
from annotator.core.embeddings.tuning import Plan, Tuned
from annotator.formats.entries import Remarks
from annotator.gui import semantic_search
from annotator.gui.dialogs import choosing
from annotator.gui.loop import Loop
from annotator.gui.session import Session
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import card, column, fix_width, form, holding, row
from annotator.gui.widgets.model_box import ENCODERS, ModelBox
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.table import Column, TableView
from annotator.worker.runner import Runner
from annotator.worker.server import Priority
from model_core import hub
from model_core.progress import Report

_WRITERS = (hub.INSTRUCTION_MODEL, "HuggingFaceTB/SmolLM2-360M-Instruct")
_Work = Callable[[Remarks, Plan, Runner], Tuned]


class TuneTab(Page):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.base = ModelBox("Encoder to tune", ENCODERS)
        self.writer = ModelBox("Instruction model", _WRITERS)
        self.by_polarity = button("Tune on my labels", self._tune_by_polarity, "primary")
        polarity = card(
            "By polarity",
            hint(
                "Sentences with the same sentiment move together, and opposite ones apart. The "
                "result gives a sentiment score for Signals. It finds topics less well "
                "afterwards."
            ),
            row(self.by_polarity, None),
        )
        retrieval = card(
            "For retrieval",
            hint(
                "Questions learn to find their passages. Bring a table of queries and passages, "
                "or have a model on this computer write the questions."
            ),
            row(button("Queries from a file…", self._choose_queries), None),
            form({"Written by": self.writer}),
            row(
                button("Write for my sentences", partial(self.tune_on_written, [])),
                button("Write for other files…", self._choose_passages),
                None,
            ),
        )
        self.settings = holding(
            column(form({"Start from": self.base}), polarity, retrieval, None, spacing=12)
        )
        fix_width(self.settings, 470)
        self.kept = TableView[Path](
            "Tuned encoders", Column("Tuned encoders", lambda folder: folder.name)
        )
        self.summary = label(wrap=True)
        uses = row(
            button(
                "Use for search",
                lambda: semantic_search.use_encoder(session, str(self.kept.current)),
            ),
            button("Use as base model", self._use_as_base),
            button("Export…", self._export),
            None,
        )
        self.placeholder = Placeholder(
            column((self.kept, 1), card("", self.summary, uses), spacing=12)
        )
        self.setLayout(row(self.settings, (self.placeholder, 1), spacing=MARGIN))
        self.kept.selected.connect(self._describe)

    def refresh(self) -> None:
        self.kept.show_items(found := tuning.kept(self.session.project), 0)
        if found:
            self.placeholder.fill()
        else:
            self.placeholder.empty(
                "Nothing tuned yet", "Each result is listed here, with its score before and after."
            )

    def tune_on_queries(self, location: str) -> None:
        self._start(
            "retrieval",
            lambda remarks, *rest: tuning.for_retrieval(
                tuning.file_searches(location, remarks), *rest
            ),
        )

    def tune_on_written(self, locations: list[str]) -> None:
        project, writer = self.session.project, self.writer.name

        def work(remarks: Remarks, plan: Plan, run: Runner) -> Tuned:
            passages = (
                tuning.file_passages(locations, remarks)
                if locations
                else tuning.project_passages(project)
            )
            return tuning.for_retrieval(passages, plan, run, writer)

        self._start("retrieval", work)

    def _tune_by_polarity(self) -> None:
        project = self.session.project
        self._start(
            "polarity",
            lambda _, *rest: tuning.by_polarity(
                tuning.project_labels(project), project.scheme, *rest
            ),
        )

    def _choose_queries(self) -> None:
        if chosen := choosing.files_to_read(self):
            self.tune_on_queries(chosen[0])

    def _choose_passages(self) -> None:
        if chosen := choosing.files_to_read(self):
            self.tune_on_written(chosen)

    def _start(self, aim: str, tune: _Work) -> None:
        session, remarks = self.session, Remarks()
        plan = Plan(session.project.new_base(aim), self.base.name)

        def work(report: Report) -> Tuned:
            return tune(remarks, plan, session.runner(report, Priority.LONG))

        def finish(tuned: Tuned) -> None:
            self.invalidate()
            session.encoder_changed.emit()
            session.tell_remarks(remarks)
            if not self.isVisible():
                session.tell(" ".join(str(tuned).splitlines()))

        session.begin("Tuning", work, finish, self.settings)

    def _describe(self) -> None:
        self.summary.setText(tuning.account_of(folder) if (folder := self.kept.current) else "")

    def _use_as_base(self) -> None:
        self.session.use_base(str(self.kept.current))
        self.session.tell("It is the base model from the next round.", Retrain=self.loop.retrain)

    def _export(self) -> None:
        if folder := self.kept.current:
            choosing.copy_folder(self, self.session, folder)
