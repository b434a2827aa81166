"""The background loop: download the base, then run each step that the scheduler gives."""

import copy
import logging
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from annotator.core.learning import gpu_check, models
from annotator.core.learning.ranking import Ranking
from annotator.core.learning.rounds import Round
from annotator.core.learning.scheduler import Scheduler, Step
from annotator.core.project import Project
from annotator.gui import preferences
from annotator.gui.qt import timer
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import BackgroundTask
from annotator.store.records import Change
from annotator.worker.runner import Runner
from annotator.worker.server import Priority
from model_core import hub
from model_core.errors import UserError
from model_core.progress import Progress, Report

_CHECK_MS = 1000
_PAINT_MS = 30  # a refit lets the next sentence be painted first


class Loop(QObject):
    changed = Signal()
    progressed = Signal(Progress)
    model_wanted = Signal()  # the user asked to choose another base

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.project = session.project
        self.step: Step | None = None
        self.task: BackgroundTask | None = None
        self.held = False  # a running round is paused
        self.losses: list[float] = []  # of the running round
        self.scheduler = Scheduler(session.project)
        self._card_checked = False
        self._deciding: BackgroundTask | None = None
        self._refitting: BackgroundTask | None = None
        self._download: BackgroundTask | None = None
        self._is_stale = True
        self._timer = timer(self, _CHECK_MS, self._decide, repeat=True)
        self._refit_soon = timer(self, _PAINT_MS, self._refit)
        session.changed.connect(self._note_act)
        session.configured.connect(self.wake)
        session.base_changed.connect(lambda: self.fetch())
        session.reloaded.connect(self.scheduler.note_reload)
        session.reloaded.connect(self.wake)

    def start(self) -> None:
        self._timer.start()
        self.fetch()
        self._decide()

    def stop(self) -> None:
        self._timer.stop()
        self._refit_soon.stop()

    @property
    def is_paused(self) -> bool:
        return self.held if self.step == "train" else not self.project.settings.automatic_rounds

    def wake(self) -> None:
        self._is_stale = True

    def retrain(self) -> None:
        if self.step != "train":
            try:
                self.scheduler.request_round(self.session.tally)
            except UserError as error:
                self.session.show_error(error)
                return
            if self.task:
                self.task.cancel()
        self._tell("")
        self._hold(False)
        self._decide()

    def toggle_pause(self) -> None:
        pausing = not self.is_paused
        self.session.configure(automatic_rounds=not pausing)
        self._hold(pausing and self.step == "train")

    def cancel(self) -> None:
        if self.task and self.step == "train":
            self.scheduler.postpone_rounds()
            self.task.cancel()
            self._hold(False)

    def fetch(self, how: Callable[[Project, Runner], None] = models.fetch_base) -> None:
        """Labelling and word counts go on meanwhile."""
        if self._download:
            self._download.cancel()
        self._tell("", topic="base")

        def work(report: Report) -> None:
            how(self.project, self.session.runner(report))

        self._download = self.session.tasks.start(
            work, self._fetched, self._not_fetched, "Downloading"
        )
        self.session.began.emit(self._download)

    def _fetched(self, _: None) -> None:
        self.scheduler.note_new_base()
        self.wake()
        self.session.reloaded.emit()
        if self.project.settings.stand_in:
            self._offer_another(models.stand_in_notice(self.project), is_problem=False)

    def _not_fetched(self, error: BaseException) -> None:
        logging.warning("The base model is not available: %s", error)
        name = self.project.settings.model or hub.DEFAULT_MODEL
        if self.project.settings.stand_in and models.base(self.project):
            self._offer_another(models.stand_in_notice(self.project), is_problem=False)
        else:
            is_offline = isinstance(error, hub.Unavailable)
            cause = f"{name} could not be downloaded." if is_offline else str(error)
            self._offer_another(
                f"{cause} You can go on labelling: word counts pick the sentences.", is_problem=True
            )

    def _offer_another(self, text: str, *, is_problem: bool) -> None:
        how = models.retry_default if self.project.settings.stand_in else models.fetch_base
        actions = {
            "Retry": lambda: self.fetch(how),
            "Choose model…": lambda: self.model_wanted.emit(),
        }
        self.session.noticed.emit(Notice(text, actions, is_problem, "base"))

    def _note_act(self, _: Change) -> None:
        self.scheduler.note_act()
        self.wake()
        if self._timer.isActive():
            self._refit_soon.start()

    def _refit(self) -> None:
        """Beside the steps: in the worker it goes ahead of a running round."""
        session = self.session
        if self.scheduler.is_refit_due and self._refitting not in session.tasks.running:
            self._refitting = session.tasks.start(
                lambda report: self.scheduler.refit(session.runner(report, Priority.USER)),
                self._refitted,
                self._failed,
            )

    def _refitted(self, refitted: Ranking | None) -> None:
        if refitted:
            self.session.feed.follow(refitted)
            self.changed.emit()
        self._refit()

    def _decide(self) -> None:
        session, scheduler = self.session, self.scheduler
        self._refit()
        if self.task or self._deciding in session.tasks.running:
            return
        if scheduler.is_round_requested:
            self._begin("train")
        elif self._is_stale or scheduler.is_round_due:
            self._is_stale = False
            ask = partial(scheduler.next_step, copy.deepcopy(session.tally), session.queue)
            self._deciding = session.tasks.start(lambda _: ask(), self._decided, self._failed)

    def _decided(self, step: Step | None) -> None:
        if step := "train" if self.scheduler.is_round_requested else step:
            self._begin(step)
        self._refit()
        self.changed.emit()

    def _begin(self, step: Step) -> None:
        self.step, self.losses = step, []

        def work(report: Report) -> Round | None:
            return self.scheduler.run(step, self.session.runner(report, Priority.BACKGROUND))

        self.task = self.session.tasks.start(work, self._finished, self._failed, step)
        self.task.progressed.connect(self._progress)
        self.task.ended.connect(self._ended)
        self.changed.emit()

    def _progress(self, progress: Progress) -> None:
        if progress.loss is not None:
            self.losses.append(progress.loss)
        self.progressed.emit(progress)

    def _ended(self) -> None:
        self.step = self.task = None
        self._hold(False)
        self.wake()

    def _finished(self, trained: Round | None) -> None:
        self.session.read_rounds()
        self._tell("")
        if trained and not trained.promoted:
            self.session.tell(
                f"Round {trained.number} scored clearly worse, so the earlier model stays active."
            )
        if trained:
            self._check_graphics_card()
        self._decide()

    def _check_graphics_card(self) -> None:
        def tell(advice: str | None) -> None:
            def silence() -> None:
                preferences.put("card_advice", advice)
                self._tell("", topic="card")

            if advice and advice != preferences.get("card_advice", ""):
                self.session.noticed.emit(
                    Notice(advice, {"Don’t show again": silence}, topic="card")
                )

        if not self._card_checked:
            self._card_checked = True
            self.session.tasks.start(
                lambda report: gpu_check.advice(self.session.runner(report)), tell
            )

    def _failed(self, error: BaseException) -> None:
        logging.error("Background work failed", exc_info=error)
        self.scheduler.postpone_everything()
        self._tell(f"The model could not be updated. {error}", {"Retrain": self.retrain})

    def _hold(self, held: bool) -> None:
        self.held = held
        self.session.model_worker.pause(held)
        self.changed.emit()

    def _tell(
        self, text: str, actions: dict[str, Callable[[], object]] | None = None, topic: str = "loop"
    ) -> None:
        self.session.noticed.emit(Notice(text, actions or {}, True, topic))
