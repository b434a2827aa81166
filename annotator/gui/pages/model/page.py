"""How training is going: the layers, the loss, the rounds and the learning curve."""

from dataclasses import astuple
from datetime import datetime
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QTabWidget, QWidget

from annotator.core.labeling import history
from annotator.core.learning import advice, training
from annotator.core.learning.rounds import Round
from annotator.formats.charts import Chart, Series
from annotator.gui.dialogs import choosing
from annotator.gui.loop import Loop
from annotator.gui.pages.model.settings import SettingsTab
from annotator.gui.qt import having, timer
from annotator.gui.session import Session
from annotator.gui.widgets import strips
from annotator.gui.widgets.bars import Bars
from annotator.gui.widgets.controls import ElidedLabel, button, hint, label, tooltip
from annotator.gui.widgets.inspector import Inspector
from annotator.gui.widgets.layouts import card, column, fix_width, holding, row, tab
from annotator.gui.widgets.page import MARGIN, Page
from annotator.gui.widgets.plot import Plot
from annotator.gui.widgets.table import Column, TableView, number_column
from model_core.metrics import MIN_TO_SCORE, TITLES
from model_core.recipe import MIN_LABELS


class LayerStrip(QWidget):
    """A box for each layer and one for the head, lit while it learns."""

    def __init__(self) -> None:
        super().__init__()
        having(self, accessibleName="Thawed layers")
        self.boxes: list[QLabel] = []
        self._line = row(spacing=3)
        self.setLayout(self._line)

    def show_thawed(self, depth: int, thawed: int | None) -> None:
        while len(self.boxes) <= depth:
            self.boxes.append(label(role="layer"))
            self.boxes[-1].setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._line.addWidget(self.boxes[-1], 1)
        for index, box in enumerate(self.boxes):
            box.setVisible(index <= depth)
            box.setText("head" if index == depth else str(index + 1))
            box.setEnabled(thawed is not None and index >= depth - thawed)
        self.setAccessibleDescription(f"{thawed or 0} of {depth} layers")


class ModelPage(Page):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.tabs = QTabWidget()
        self.tabs.addTab(self._training_tab(), "Training")
        self.tabs.addTab(self._layers_tab(), "Layers")
        self.settings = SettingsTab(session, loop)
        self.tabs.addTab(self.settings, "Settings")
        self.setLayout(column(self.tabs, margin=MARGIN))
        session.rounds_changed.connect(self.invalidate)
        loop.changed.connect(self._show_live)
        self._redraw = timer(self, 250, self._show_live)
        loop.progressed.connect(self._show_soon)

    def _training_tab(self) -> QWidget:
        headline = self.session.scheme.headline
        self.state, self.strip = ElidedLabel(role="muted"), LayerStrip()
        self.loss = Plot("Step", "Loss")
        self.curve = Plot()
        self.verdict, self.advice = label(role="heading"), hint()
        self.rival = label(wrap=True)
        self.switch = button("Switch and retrain", self._switch_base, "primary")
        self.offer = holding(row((self.rival, 1), self.switch, margin=10), "card")
        self.rounds = TableView[Round](
            "Rounds",
            Column(
                "Round",
                lambda r: f"{r.number}{'  ·  active' * (r == self.session.active_round)}",
                10,
            ),
            number_column("Labels", lambda r: f"{r.labels:,}", 6),
            number_column("Taught", lambda r: f"{r.taught:,}" if r.taught else "", 6),
            Column("Layers", lambda r: f"top {r.recipe.layers}", 6),
            Column(
                f"Validation {TITLES[headline]}",
                lambda r: (
                    f"{r.scores.get(headline, 'too few to score')}, n = {r.validation_labels:,}"
                ),
                24,
            ),
            number_column("Seconds", lambda r: f"{r.seconds:.0f}", 7),
            Column("Started", lambda r: f"{datetime.fromtimestamp(r.started_at):%d %b %H:%M}", 11),
            Column("Base model", lambda r: r.base.name + " (stand-in)" * r.base.stand_in),
        )
        self.activate = button("Make active", self._activate)
        self.learned = button("Export its labels…", self._export_labels)
        self.rounds.selected.connect(self._show_live)
        live = card(
            "",
            row(label("Layers and loss", "heading"), (self.state, 1)),
            self.strip,
            (self.loss, 1),
        )
        quality = card("", self.verdict, self.advice, (self.curve, 1))
        top, actions = (
            row((quality, 1), (live, 1), spacing=14),
            row(self.activate, self.learned, None),
        )
        return tab(column(self.offer, (top, 3), (self.rounds, 2), actions, spacing=12))

    def _layers_tab(self) -> QWidget:
        self.inspector = Inspector(self.session)
        self.accuracy = Bars("Held-out score of each layer")
        self.accuracy_note = hint()
        title = f"{TITLES[self.session.scheme.layer_metric]} of each layer"
        scores = card(title, self.accuracy, self.accuracy_note, None)
        fix_width(scores, 300)
        return tab(row((card("Try a sentence", (self.inspector, 1)), 1), scores, spacing=14))

    def refresh(self) -> None:
        rounds = self.session.rounds
        active = self.session.active_round
        self.rounds.show_items(rounds[::-1], 0)
        scores = active.layer_scores if active else []
        self.accuracy.show_bars(
            [(str(n), [(score, None)], f"{score:.2f}") for n, score in enumerate(scores, 1)][::-1]
        )
        self.accuracy_note.setText(
            f"Round {active.number}, on {active.validation_labels:,} validation sentences. Each "
            "lower layer is read by a probe that was trained to give the model’s answer."
            if active and scores
            else f"Too few to score: this needs a round with {MIN_TO_SCORE} validation labels."
        )
        self._show_live()

    def _show_advice(self) -> None:
        session = self.session
        estimate = session.queue.ranking.estimate
        self.verdict.setText(f"The model is {estimate}" if estimate else "Learning curve")
        self.verdict.setToolTip(tooltip(strips.ESTIMATE_NOTE) if estimate else "")
        self.advice.setText(
            advice.when_to_stop(session.project, session.rounds, session.tally, estimate)
        )
        better = advice.better_base(session.project, session.rounds)
        self.rival.setText(advice.on_switching(better) if better else "")
        self.offer.setVisible(bool(better))
        self.switch.setEnabled(self.loop.step != "train")

    def _show_curve(self) -> None:
        """The estimates while there are any, and else the rounds' validation scores."""
        ranking, headline = self.session.queue.ranking, self.session.scheme.headline
        title = f"Validation {TITLES[headline]}"
        scores = {r.labels: astuple(r.scores[headline]) for r in self.session.rounds if r.scores}
        if ranking.estimate:
            title = "Estimated accuracy"
            points = [*ranking.earlier, (ranking.labels, ranking.estimate)]
            scores = {labels: estimate[:3] for labels, estimate in points}
        counts = sorted(scores)
        values, low, high = ([scores[count][n] for count in counts] for n in range(3))
        self.curve.chart = Chart("Training labels", title)
        self.curve.show_series([Series(counts, values, band=(low, high))], "Too few labels yet")

    def _show_soon(self) -> None:
        if not self._redraw.isActive():
            self._redraw.start()

    def _show_live(self) -> None:
        if not self.isVisible():
            return
        loop, chosen = self.loop, self.rounds.current
        self._show_advice()
        self._show_curve()
        self.activate.setEnabled(chosen not in (None, self.session.active_round))
        self.learned.setEnabled(chosen is not None)
        if loop.step == "train" and loop.task:
            losses, thawed = loop.losses, loop.task.latest.thawed
            self.state.setText(strips.describe(self.session, loop))
        else:
            losses, thawed = (chosen.losses, chosen.recipe.layers) if chosen else ([], None)
            self.state.setText(f"Round {chosen.number} trained the lit layers" if chosen else "")
        self.strip.show_thawed(chosen.depth if chosen else 12, thawed)
        span = max(1, min(len(losses) // 8, 20))
        smooth = np.convolve(losses, np.ones(span) / span, "valid").tolist() if losses else []
        waiting = f"The first round starts at {MIN_LABELS} training labels"
        idle = "Starting…" if loop.step == "train" else waiting
        self.loss.show_series([Series(range(span, span + len(smooth)), smooth, points=False)], idle)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_live()

    def _activate(self) -> None:
        session = self.session
        if chosen := self.rounds.current:
            session.begin_change(
                f"Restoring round {chosen.number}",
                lambda report: training.activate(session.project, session.runner(report), chosen),
            )

    def _switch_base(self) -> None:
        if better := advice.better_base(self.session.project, self.session.rounds):
            self.session.use_base(better)
            self.loop.retrain()

    def _export_labels(self) -> None:
        session = self.session
        if (chosen := self.rounds.current) and (
            path := choosing.table_to_save(self, f"round-{chosen.number}-labels")
        ):
            write = partial(
                history.export_round_labels, session.project, chosen, path, overwrite=True
            )
            choosing.save(session, path, write)
