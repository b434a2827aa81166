"""Encoders side by side, on tasks from the labels, from files or from the Hub."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem

from annotator.core.embeddings import comparing, tuning
from annotator.core.embeddings.comparing import BAG_OF_WORDS, ROUND, Standing
from annotator.formats.entries import Remarks
from annotator.formats.readers import HUB_PREFIX
from annotator.formats.tasks import task_files
from annotator.gui import semantic_search
from annotator.gui.dialogs import choosing
from annotator.gui.dialogs.base_model import ModelDialog
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.widgets.controls import Choice, button, hint, label
from annotator.gui.widgets.layouts import card, column, fix_width, row
from annotator.gui.widgets.model_box import ENCODERS, ModelBox
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.table import Column, TableView, number_column
from annotator.gui.wording import capital
from annotator.worker.server import Priority
from model_core.embeddings.tasks import METRICS, TITLES, TaskKind
from model_core.errors import UserError
from model_core.progress import Report

_NAME = Qt.ItemDataRole.UserRole
_SOURCES = {
    "labels": "This project’s labels",
    "file": "A file…",
    "folder": "A folder…",
    "hub": "A Hugging Face data set",
}
_KINDS: dict[TaskKind | None, str] = {
    kind: capital(kind.replace("-", " ").replace("iza", "isa")) for kind in METRICS
}


class CompareTab(Page):
    _scored = Signal(object)  # from the task's thread, as each score arrives

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.standings: dict[tuple[str, TaskKind, str], Standing] = {}
        self.source = Choice("Task from", _SOURCES, self._choose_source)
        self.location = having(QLineEdit(), accessibleName="Where the task is", visible=False)
        self.kind = Choice("Kind of task", {None: "Every kind that labels allow"} | _KINDS)
        self.encoders = having(
            QListWidget(),
            accessibleName="Encoders to compare",
            textElideMode=Qt.TextElideMode.ElideMiddle,
        )
        self.encoders.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.start = button("Compare", self._start, "primary")
        settings = card(
            "Task",
            self.source,
            self.location,
            self.kind,
            label("Encoders", "heading"),
            (self.encoders, 1),
            row(button("Add…", self._ask_for_another), button("Use for search", self._use), None),
            self.start,
        )
        fix_width(settings, 280)
        self.results = TableView[Standing](
            "Scores",
            Column("Task", lambda s: f"{_KINDS[s.task.kind]} · {s.task.name}"),
            Column("Encoder", lambda s: _short(s.encoder), 21),
            Column("Metric", lambda s: TITLES[METRICS[s.task.kind]], 16),
            number_column("Score", lambda s: f"{'★ ' * self._is_best(s)}{s.score:.3f}", 7),
        )
        self.about = hint()
        self.placeholder = Placeholder(
            column((self.results, 1), row((self.about, 1), button("Save table…", self._save)))
        )
        self.setLayout(row(settings, (self.placeholder, 1), spacing=MARGIN))
        self.placeholder.empty(
            "Choose an encoder on evidence",
            "A general ranking says little about finance, where plain word counts sometimes win. "
            "Encoders that are not on this computer are downloaded.",
        )
        for index, name in enumerate(
            (BAG_OF_WORDS, session.project.settings.search_encoder, *ENCODERS)
        ):
            self.add(name, is_checked=index < 2)
        self._scored.connect(self._adopt)
        self.results.selected.connect(self._explain)
        session.rounds_changed.connect(self.invalidate)
        session.encoder_changed.connect(self.invalidate)

    def refresh(self) -> None:
        for folder in tuning.kept(self.session.project):
            self.add(str(folder), is_checked=False)
        if active := self.session.active_round:
            self.add(f"{ROUND}{active.number}", is_checked=False)

    def add(self, name: str, *, is_checked: bool = True) -> None:
        if name not in (item.data(_NAME) for item in self._items()):
            item = QListWidgetItem(_short(name), self.encoders)
            item.setData(_NAME, name)
            item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)

    def _items(self) -> list[QListWidgetItem]:
        return [self.encoders.item(index) for index in range(self.encoders.count())]

    def _ask_for_another(self) -> None:
        advice = (
            "Any sentence encoder, by its name on Hugging Face or from a folder; or round:3 for "
            "a round."
        )
        ModelDialog(
            self, ModelBox("Encoder", ENCODERS), advice, "Add", lambda box: self.add(box.name)
        ).open()

    def _use(self) -> None:
        name = (item := self.encoders.currentItem()) and item.data(_NAME)
        if not name or name == BAG_OF_WORDS or name.startswith(ROUND):
            raise UserError(
                "Select a sentence encoder in the list. Word counts and rounds cannot search."
            )
        semantic_search.use_encoder(self.session, name)

    def _choose_source(self) -> None:
        source = self.source.value
        chosen = choosing.files_to_read(self)[:1] if source == "file" else []
        if source == "folder" and (folder := choosing.folder(self, "Choose a task’s folder")):
            chosen = [str(folder)]
        self.location.setText(chosen[0] if chosen else "")
        self.location.setPlaceholderText("Such as FinanceMTEB/FinSTS" * (source == "hub"))
        self.location.setVisible(source != "labels")
        self.kind.offer(
            {None: "Every kind that labels allow"} | _KINDS if source == "labels" else _KINDS
        )

    def _start(self) -> None:
        session, kind, source = self.session, self.kind.value, self.source.value
        location = self.location.text().strip()
        names = [i.data(_NAME) for i in self._items() if i.checkState() == Qt.CheckState.Checked]
        if not names or (source != "labels" and not location):
            raise UserError("Say where the task is, and tick at least one encoder.")

        def work(report: Report) -> Remarks:
            remarks = Remarks()
            if source == "labels":
                kinds = [kind] if kind else [each for each in METRICS if each != "summarization"]
                tasks = [comparing.from_labels(session.project, each) for each in kinds]
            else:
                where = (
                    HUB_PREFIX + location.removeprefix(HUB_PREFIX) if source == "hub" else location
                )
                task, remarks = session.file_worker.run(
                    partial(task_files.with_remarks, where, kind), report
                )
                tasks = [task]
            run = session.runner(report, Priority.LONG)
            for each in comparing.compare(tasks, names, session.project, run):
                self._scored.emit(each)
            return remarks

        session.begin("Comparing encoders", work, session.tell_remarks, self.start)

    def _adopt(self, standing: Standing) -> None:
        self.standings[standing.task.name, standing.task.kind, standing.encoder] = standing
        ordered = sorted(
            self.standings.values(), key=lambda s: (s.task.name, s.task.kind, -s.score)
        )
        self.results.show_items(ordered, self.results.currentIndex().row())
        self.placeholder.fill()

    def _is_best(self, standing: Standing) -> bool:
        task = standing.task.name, standing.task.kind
        return all(
            s.score <= standing.score for key, s in self.standings.items() if key[:2] == task
        )

    def _explain(self) -> None:
        if each := self.results.current:
            accuracy = (
                f" Accuracy {each.scores['accuracy']:.3f}." if "accuracy" in each.scores else ""
            )
            self.about.setText(f"Scored on {each.task.size:,} items.{accuracy} {each.task.derived}")

    def _save(self) -> None:
        choosing.save_table(self, self.session, "encoders", comparing.table(self.results.items))


def _short(name: str) -> str:
    return "Word counts" if name == BAG_OF_WORDS else Path(name).name.replace(ROUND, "Round ")
