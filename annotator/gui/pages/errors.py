"""Where the model and the labels disagree, and which of the two is wrong."""

from dataclasses import dataclass

from PySide6.QtWidgets import QTabWidget

from annotator.core.embeddings import similar
from annotator.core.learning import evaluation
from annotator.core.learning.evaluation import Evaluation, Group, Origin
from annotator.formats.charts import Series
from annotator.gui import semantic_search
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.class_buttons import ClassButtons
from annotator.gui.widgets.controls import Choice, ElidedLabel, button, label
from annotator.gui.widgets.inspector import Inspector
from annotator.gui.widgets.layouts import card, column, fix_width, holding, row, scrolling, tab
from annotator.gui.widgets.matrix import Matrix
from annotator.gui.widgets.page import MARGIN, Page, Placeholder
from annotator.gui.widgets.plot import Plot
from annotator.gui.widgets.table import Column, TableView, label_column, number_column
from annotator.gui.wording import counted
from annotator.store.records import Change
from model_core import metrics
from model_core.metrics import MIN_TO_SCORE, TITLES
from model_core.progress import Report
from model_core.texts import Text

_ORIGINS: dict[Origin, tuple[str, str]] = {
    "validation": (
        "Validation sentences",
        "They are mixed in as you label, and scored once a round has been trained.",
    ),
    "offered": (
        "Predictions made before you labelled",
        "Label some sentences once there is a model, and its misses appear here.",
    ),
    "out-of-fold": (
        "Likely wrong labels",
        "This needs 20 training labels, and the base model on this computer.",
    ),
    "twins": (
        "Alike, but labelled differently",
        "No two labelled sentences are nearly the same and carry different labels.",
    ),
    "test": (
        "Test sentences (read-only)",
        "They are mixed in as you label, and scored once a round has been trained.",
    ),
}


@dataclass(frozen=True)
class _Result:
    found: Evaluation
    groups: list[Group]
    other: Evaluation | None  # the round that it is compared with


class ErrorsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.result: _Result | None = None
        scheme = session.scheme
        self.origin = Choice(
            "Predictions", {name: texts[0] for name, texts in _ORIGINS.items()}, self._choose
        )
        self.against = Choice("Compare with", {}, self.refresh)
        self.summary = ElidedLabel(role="muted")
        self.matrix = Matrix(scheme, "Label", "Predicted")
        self.scores = label(wrap=True)
        self.groups = TableView[Group](
            "Scores by group",
            Column(
                "Group",
                lambda g: g.name if g.by in ("Class", "Hard cases") else f"{g.by}: {g.name}",
            ),
            number_column("n", lambda g: f"{len(g.indices):,}", 3),
            Column(TITLES[scheme.group_metric], lambda g: str(g.score or "too few"), 15),
        )
        self.calibration = Plot("Confidence", "Accuracy")
        self.details = QTabWidget()
        self.details.addTab(tab(column(self.groups)), "By group")
        if scheme.has_probabilities:
            self.details.addTab(tab(column(card("", self.calibration))), "Calibration")
        self.cases = TableView[int](
            "Error cases",
            Column("Sentence", lambda index: self._found.sentences[index].text),
            label_column("Label", scheme, lambda index: self._found.truth[index]),
            label_column("Predicted", scheme, lambda index: self._found.predicted[index]),
            number_column("Sure", self._sureness, 4),
            Column("", self._change, 5),
        )
        self.showing = ElidedLabel(role="heading")
        self.everything = button("Show all mistakes", self._clear_filter, "quiet")
        self.inspector = Inspector(session)
        self.classes = ClassButtons(scheme, self._relabel, self)
        self.hint = ElidedLabel(role="muted")
        self.inspector.beneath.addWidget(self.hint)
        self.inspector.beneath.addWidget(self.classes)

        self.twin = label(role="passage", wrap=True)
        self.twin_card = card("Its twin", (scrolling(column(self.twin, None)), 1))
        left = holding(
            column(card("", self.matrix, self.scores), (self.details, 1), (self.twin_card, 1))
        )
        fix_width(left, 410)
        self.twin_card.hide()
        right = column(
            row((self.showing, 1), self.everything), (self.cases, 1), card("", self.inspector)
        )
        self.inspector.setMinimumHeight(
            round(self.fontMetrics().height() * (14 + 1.4 * len(scheme.classes)))
        )
        self.placeholder = Placeholder(row(left, (right, 1), spacing=MARGIN))
        top = row(self.origin, self.against, (self.summary, 1), spacing=12)
        self.setLayout(column(top, (self.placeholder, 1), spacing=10, margin=MARGIN))
        self.setFocusProxy(self.cases)

        self._asking = LatestRequest[_Result | None](
            session.tasks,
            self._adopt,
            lambda error: self.placeholder.empty("No scores", str(error)),
        )
        self.matrix.chosen.connect(self._filter_by_cell)
        self.groups.selected.connect(self._filter_by_group)
        self.cases.selected.connect(self._inspect)
        session.rounds_changed.connect(self._follow_round)
        session.reloaded.connect(self.invalidate_if_hidden)
        session.encoder_changed.connect(self.invalidate)
        session.changed.connect(self._follow)
        if not session.tally.labeled("validation"):
            self.origin.value = "offered"

    @property
    def _found(self) -> Evaluation:
        assert self.result
        return self.result.found

    def refresh(self) -> None:
        session, origin = self.session, self.origin.value
        if origin == "twins" and not similar.is_ready(session.project):
            self._asking.drop()
            self._adopt(None)
            self.placeholder.empty(*semantic_search.invitation(session))
            return
        others = [each for each in session.rounds[::-1] if each != session.active_round]
        self.against.offer(
            {None: "Compare with…"} | {r.number: f"Against round {r.number}" for r in others}
        )
        self.against.setVisible(bool(others) and origin in ("validation", "test"))
        other = next(
            (r for r in others if r.number == self.against.value and not self.against.isHidden()),
            None,
        )

        def work(report: Report) -> _Result | None:
            run = session.runner(report)
            found = evaluation.evaluate(session.project, run, origin)
            if found is None or not found.sentences:
                return None
            earlier = evaluation.held_out(session.project, run, origin, other) if other else None
            return _Result(found, evaluation.groups(session.project, found), earlier)

        session.watch("Scoring", self._asking.ask(work))
        if self.result is None or self.result.found.origin != origin:
            self.summary.clear()
            self.placeholder.empty(
                "Scoring…", "The first time, the model takes a few seconds to load."
            )

    def _choose(self) -> None:
        self.matrix.clear_selection()
        self.refresh()

    def _follow_round(self) -> None:
        """The list is not rebuilt under someone who is working through it."""
        if self.isVisible() and self.result:
            self.session.tell(
                "A newer round is ready. These errors are the earlier one’s.", Update=self.refresh
            )
        else:
            self.invalidate()

    def _adopt(self, result: _Result | None) -> None:
        self.cases.show_items([])
        self.result = result
        if result is None:
            self.summary.clear()
            self.placeholder.empty("Nothing to review yet", _ORIGINS[self.origin.value][1])
            return
        is_test = result.found.origin == "test"
        self.classes.setEnabled(not is_test)
        self.hint.setText(
            "Read-only: correcting test labels towards the model would inflate its score."
            if is_test
            else "If the label is wrong, correct it:"
        )
        self.details.setVisible(result.found.origin != "twins")
        self.twin_card.setVisible(result.found.origin == "twins")
        self.groups.show_items(result.groups)
        self._show_scores()
        self._list()
        self.placeholder.fill()
        self.cases.setFocus()

    def _show_scores(self) -> None:
        assert self.result
        found, scheme = self._found, self.session.scheme
        self.matrix.show_counts(metrics.confusion(scheme, found.truth, found.predicted))
        summary = f"{counted(len(found.truth), 'sentence')}, predicted by {found.model}."
        if self.result.other:
            fixed, broke = evaluation.changes(found, self.result.other)
            summary += f" It fixed {len(fixed):,} and broke {len(broke):,}."
        self.summary.setText(summary)
        if found.origin not in ("validation", "test"):
            self.scores.setText(
                "These sentences were picked for being hard, so they give no fair score."
            )
        elif len(found.truth) < MIN_TO_SCORE:
            self.scores.setText(f"Too few to score: that takes {MIN_TO_SCORE}. {found.omission}")
        else:
            lines = [f"{TITLES[name]} {score}" for name, score in found.scores.items()]
            lines += filter(None, (found.omission, evaluation.caveat(self.session.project)))
            self.scores.setText("\n".join(lines))
        if scheme.has_probabilities:
            sure, right, _ = metrics.reliability(found.truth, found.outputs)
            ends = [1 / scheme.width, 1]
            self.calibration.show_series(
                [Series(sure.tolist(), right.tolist()), Series(ends, ends, is_guide=True)]
            )

    def _list(self, select: int = 0) -> None:
        if self.result is None:
            return
        found, scheme, group = self._found, self.session.scheme, self.groups.current
        indices, title = found.wrong.tolist(), "Mistakes, the most confident first"
        if cell := self.matrix.selection:
            ordered = indices if cell[0] != cell[1] else range(len(found.truth))
            truth, predicted = scheme.bands(found.truth), scheme.bands(found.predicted)
            indices = [index for index in ordered if (truth[index], predicted[index]) == cell]
            title = f"Labelled {scheme.classes[cell[0]]}, predicted {scheme.classes[cell[1]]}"
        elif group:
            members = set(group.indices)
            indices, title = [p for p in indices if p in members], f"Mistakes in “{group.name}”"
        elif self.result.other:
            fixed, broke = evaluation.changes(found, self.result.other)
            indices, title = broke + fixed, f"Broken and fixed since {self.result.other.model}"
        elif found.origin == "out-of-fold":
            title = "Labels that the other labels contradict most"
        elif found.origin == "twins":
            title = "Two by two, the most alike first"
        indices = [
            p for p in indices if not self.session.project.reader.is_awaited(found.sentences[p])
        ]
        self.showing.setText(f"{title} ({len(indices):,})")
        self.everything.setEnabled(bool(cell or group))
        self.cases.setColumnHidden(2, found.origin == "twins")
        self.cases.setColumnHidden(3, found.origin == "twins" or not scheme.has_probabilities)
        self.cases.setColumnHidden(4, self.result.other is None)
        self.cases.show_items(indices, select)

    def _sureness(self, index: int) -> str:
        return f"{self._found.outputs[index].max():.0%}"

    def _change(self, index: int) -> str:
        return "broken" if index in self._found.wrong else "fixed"

    def _filter_by_cell(self) -> None:
        self.groups.show_items(self.groups.items)
        self.cases.setFocus()

    def _filter_by_group(self) -> None:
        if self.groups.current:
            self.matrix.clear_selection()
        self._list()

    def _clear_filter(self) -> None:
        self.matrix.clear_selection()
        self._filter_by_cell()

    def _inspect(self) -> None:
        index = self.cases.current
        self.inspector.inspect(Text("") if index is None else self._found.sentences[index].input)
        self.twin.clear()
        if index is not None and self._found.twins:
            twin = self._found.twins[index]
            self.twin.setText(
                f"{twin.text}\n\nLabelled {self.session.scheme.show(twin.value or 0)}."
            )

    def _relabel(self, value: float) -> None:
        index = self.cases.current
        if index is not None and not self.placeholder.is_empty and self._found.origin != "test":
            sentence = self._found.sentences[index]
            self.session.act(lambda who: who.correct(sentence, value, prediction_visible=True))

    def _follow(self, change: Change) -> None:
        if not (self.isVisible() and self.result and change.after.value is not None):
            self.invalidate()
            return
        row_, listed = self.cases.currentIndex().row(), len(self.cases.items)
        self.result = _Result(
            self._found.relabeled(change.after), self.result.groups, self.result.other
        )
        self._show_scores()
        self._list(row_)
        is_still_a_case = len(self.cases.items) == listed
        if is_still_a_case and change.annotation.undoes is None:
            self._list(row_ + 1)
