"""The strips above and below the pages: notices, running work, and the state of the loop."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from annotator.gui.loop import Loop
from annotator.gui.qt import having
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import BackgroundTask
from annotator.gui.widgets.controls import ElidedLabel, button, label, styled, tooltip
from annotator.gui.widgets.layouts import column, fix_width, holding, row
from annotator.gui.wording import counted
from model_core.metrics import TITLES

ESTIMATE_NOTE = (
    "An estimate for text like yours, from how sure the quick learner is and from the held-out "
    "labels so far. The range should hold the truth nine times in ten."
)
_GRACE_MS = 400  # work that ends sooner is never shown
_LIFETIME = 10  # labels


class Notices(QWidget):
    """Messages that never take the keyboard from the analyst."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, tuple[Notice, QFrame]] = {}
        self._age = 0
        self._stack = column(spacing=0)
        self.setLayout(self._stack)

    def post(self, notice: Notice) -> None:
        self._withdraw(notice.topic)
        if not notice.text:
            return
        dismiss = button("✕", partial(self._withdraw, notice.topic), "quiet")
        dismiss.setAccessibleName("Dismiss")
        actions = [button(title, act) for title, act in notice.actions.items()]
        line = row((label(notice.text[:600], wrap=True), 1), *actions, dismiss)
        line.setContentsMargins(18, 4, 8, 4)
        frame = holding(line, "alert" if notice.is_problem else "banner")
        self.shown[notice.topic] = notice, frame
        self._stack.addWidget(frame)
        if notice.topic == "general":
            self._age = 0

    def age(self) -> None:
        """News that someone has worked on past goes by itself. A problem stays."""
        self._age += 1
        if (
            self._age == _LIFETIME
            and "general" in self.shown
            and not self.shown["general"][0].is_problem
        ):
            self._withdraw("general")

    def _withdraw(self, topic: str) -> None:
        if topic in self.shown:
            frame = self.shown.pop(topic)[1]
            frame.hide()
            frame.deleteLater()


class Gauge(QWidget):
    """A task's bar, and the time that it has left."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = having(QProgressBar(), textVisible=False, accessibleName="Progress")
        fix_width(self.bar, 130)
        self.left = label(role="muted")
        self.setLayout(row(self.bar, self.left))

    def follow(self, task: BackgroundTask) -> None:
        progress, seconds = task.latest, task.seconds_left
        self.bar.setMaximum(1000 if progress.total else 0)
        self.bar.setValue(int(1000 * progress.done / progress.total) if progress.total else 0)
        self.left.setText(
            "" if seconds is None else "{}:{:02d} left".format(*divmod(max(round(seconds), 0), 60))
        )


class Activity(QFrame):
    def __init__(self, task: BackgroundTask) -> None:
        super().__init__()
        self.task = task
        self.stage, self.gauge = ElidedLabel(task.title), Gauge()
        line = row((self.stage, 1), self.gauge, button("Cancel", self._cancel, "quiet"))
        line.setContentsMargins(18, 3, 10, 3)
        styled(self, "footer").setLayout(line)
        self.hide()
        QTimer.singleShot(_GRACE_MS, self, self.show)
        task.progressed.connect(self._update)
        task.ended.connect(self.deleteLater)
        self._update()

    def _cancel(self) -> None:
        self.task.cancel()
        self._update()

    def _update(self) -> None:
        title, stage = self.task.title, self.task.latest.stage
        shown = stage if stage.startswith(title) else f"{title} · {stage}"
        self.stage.setText("Cancelling…" if self.task.cancelled else shown)
        self.gauge.follow(self.task)


class StatusStrip(QFrame):
    def __init__(self, session: Session, loop: Loop) -> None:
        super().__init__()
        self.session, self.loop = session, loop
        self.count = label(role="heading")
        self.state = ElidedLabel(role="muted")
        self.score = label(role="muted")
        self.gauge = Gauge()
        self.pause = button("Pause", loop.toggle_pause, "quiet")
        self.cancel = button("Cancel", loop.cancel, "quiet")
        self.retrain = button("Retrain", loop.retrain, "primary")
        left = self.count, self.state, self.gauge
        line = row(*left, None, self.score, self.pause, self.cancel, self.retrain, spacing=12)
        line.setContentsMargins(18, 7, 12, 7)
        styled(self, "footer").setLayout(line)
        for signal in (
            session.changed,
            session.reloaded,
            session.rounds_changed,
            loop.changed,
            loop.progressed,
        ):
            signal.connect(self._update)
        self._update()

    def _update(self) -> None:
        loop, tally, active = self.loop, self.session.tally, self.session.active_round
        is_training, headline = loop.step == "train", self.session.scheme.headline
        self.count.setText(f"{tally.labeled():,} of {tally.sentences:,} labelled")
        self.state.setText(describe(self.session, loop))
        self.gauge.setVisible(is_training and not loop.held)
        if loop.task:
            self.gauge.follow(loop.task)
        estimate = self.session.queue.ranking.estimate
        self.score.setToolTip(tooltip(ESTIMATE_NOTE) if estimate else "")
        if estimate:
            self.score.setText(f"The model is {estimate}")
        elif active and active.scores:
            self.score.setText(
                f"Round {active.number}: {TITLES[headline]} {active.scores[headline]}, n = "
                f"{active.validation_labels:,}"
            )
        else:
            self.score.setText(f"Round {active.number}: too few to score" if active else "")
        self.pause.setText("Resume" if loop.is_paused else "Pause")
        self.cancel.setVisible(is_training)
        self.retrain.setEnabled(not is_training)


def describe(session: Session, loop: Loop) -> str:
    if loop.step == "train" and loop.task:
        progress = loop.task.latest
        name = f"Round {session.rounds[-1].number + 1 if session.rounds else 1}"
        if loop.held:
            return f"{name} is paused"
        if progress.thawed is None:
            return f"{name}: {progress.stage.lower()}"
        return (
            f"{name}: training "
            f"{'the top ' + counted(progress.thawed, 'layer') if progress.thawed else 'the head'}"
        )
    if loop.is_paused:
        return "Automatic rounds are paused"
    if loop.step:
        return (
            "Ranking sentences" if loop.step == "rank" else "Looking through the rest of the pool"
        )
    if (due := loop.scheduler.due) is None or not session.tally.sentences:
        return ""
    if due.labels_to_go:
        return f"Next round in {counted(due.labels_to_go, 'training label')}"
    return "A round needs two different labels" if due.needs_variety else "A round is due"
