"""Beside the sentence: the model's view, the guidelines, similar sentences and recent misses."""

from collections import deque
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from annotator.core.labeling.queue import Candidate
from annotator.core.learning import evaluation
from annotator.core.learning.evaluation import View
from annotator.gui import preferences
from annotator.gui.pages.label.similar import SimilarPanel
from annotator.gui.qt import having
from annotator.gui.session import Session
from annotator.gui.tasks import LatestRequest
from annotator.gui.widgets.bars import PredictionView
from annotator.gui.widgets.controls import button, hint, label
from annotator.gui.widgets.layouts import card, column, fix_width, row, scrolling, tab
from annotator.gui.wording import clipped
from annotator.store.records import Sentence
from annotator.worker.server import Priority
lazy from annotator.gui.dialogs.guidelines import GuidelinesDialog

_MISSES = 8


class SidePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.candidate: Candidate | None = None
        self.was_seen = False  # the prediction for this sentence has been on screen
        self._misses: deque[str] = deque(maxlen=_MISSES)
        self._asking = LatestRequest[View | None](
            session.tasks,
            self._adopt,
            lambda error: self.prediction.show_message("The model is not available."),
        )
        self.prediction = PredictionView(session.scheme)
        self.blind = having(
            QCheckBox("Blind mode"),
            checked=session.project.settings.blind,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        self.blind.setToolTip(
            "Hide the prediction until you have answered. Suggestions shift people’s labels."
        )
        self.blind.toggled.connect(self._set_blind)
        self.guidelines = label(wrap=True)
        self.misses = hint("When your label differs from the model’s, it shows here.")
        self.tabs = having(QTabWidget(), focusPolicy=Qt.FocusPolicy.NoFocus)
        edit = row(button("Edit…", self.edit_guidelines, "quiet"), None)
        self.tabs.addTab(tab(column(scrolling(column(self.guidelines, edit, None)))), "Guidelines")
        self.similar = SimilarPanel(session)
        self.tabs.addTab(tab(column(self.similar)), "Similar")
        self.tabs.addTab(tab(column(scrolling(column(self.misses, None)))), "Misses")
        self.tabs.setCurrentIndex(preferences.get("side_tab", 0))
        self.tabs.currentChanged.connect(lambda index: preferences.put("side_tab", index))
        top = card("", (self.prediction, 1), self.blind)
        # Tall enough for twelve layers whether or not they show, so that nothing jumps between
        # sentences.
        top.setMinimumHeight(
            round(self.fontMetrics().height() * (17.5 + 1.4 * len(session.scheme.classes)))
        )
        self.setLayout(column(top, (self.tabs, 1), spacing=6))
        fix_width(self, 300)
        session.rounds_changed.connect(self.catch_up)
        self.catch_up()

    def show_candidate(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.was_seen = self.similar.was_seen = False
        self._asking.drop()
        self.catch_up()

    def adopt(self, sentence: Sentence) -> None:
        """The sentence on screen as it is now: it may have become held-out, or shared."""
        if self.candidate:
            is_shared = self.session.project.overlap.covers(sentence.id)
            self.candidate = replace(self.candidate, sentence=sentence, is_shared=is_shared)
        self.catch_up()

    def catch_up(self) -> None:
        session, candidate = self.session, self.candidate
        self.guidelines.setText(session.project.guideline.text.strip())
        if candidate is None:
            return
        is_open = candidate.may_show_prediction and not self.blind.isChecked()
        self.similar.show_sentence(candidate.sentence if is_open else None)
        if not candidate.may_show_prediction:
            self.prediction.show_message(_why_hidden(candidate))
        elif self.blind.isChecked():
            self.prediction.show_message("Hidden until you have answered.")
        elif candidate.layers:
            self.prediction.show_layers(
                candidate.model, np.array(candidate.layers), candidate.cut_short
            )
            self.was_seen = True
        elif session.active_round or session.queue.ranking.is_neural:
            self.prediction.show_message("Reading…")
            self._asking.ask(
                lambda report: evaluation.view(
                    session.project,
                    session.runner(report, Priority.INSTANT),
                    candidate.sentence.input,
                )
            )
        else:
            self.prediction.show_message(
                "No prediction yet. The model starts to learn from your first labels."
            )

    def compare(self, candidate: Candidate, value: float) -> str:
        """What the model had said of a sentence that was just labelled."""
        scheme = self.session.scheme
        if not (candidate.layers and candidate.may_show_prediction):
            return ""
        predicted = float(scheme.values(np.array(candidate.layers[-1])))
        if scheme.band(predicted) == scheme.band(value):
            return "The model agreed."
        text = candidate.sentence.text
        self._misses.appendleft(
            f"{clipped(text, 110)}\nYou: {scheme.show(value)}. Model: {scheme.show(predicted)}."
        )
        self.misses.setText("\n\n".join(self._misses))
        return f"The model said {scheme.show(predicted)}."

    def edit_guidelines(self) -> None:
        GuidelinesDialog(self, self.session).open()

    def _set_blind(self, blind: bool) -> None:
        self.session.configure(blind=blind)
        self.catch_up()

    def _adopt(self, view: View | None) -> None:
        if view is None:
            self.prediction.show_message("No prediction yet.")
        elif self.candidate:
            layers = view.layers.astype(float).round(4).tolist()
            self.candidate = replace(
                self.candidate,
                model=view.model,
                round=view.round,
                layers=layers,
                cut_short=view.cut_short,
            )
            self.catch_up()


def _why_hidden(candidate: Candidate) -> str:
    if candidate.sentence.split != "train":
        return "This sentence is held out to score the model, so its view stays hidden."
    if candidate.is_shared:
        return "Several people label this sentence, each without the model’s view."
    return "Hidden: this sentence has been labelled before."
