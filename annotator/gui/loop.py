"""The background loop: download the base, then train, rank and sweep as each falls due."""

import copy
import logging
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from annotator.core import graphics, models, schedule
from annotator.core.rounds import Round
from annotator.core.schedule import Situation, Step
from annotator.core.training import Due
from annotator.gui import preferences
from annotator.gui.qt import timer
from annotator.gui.session import Notice, Session
from annotator.gui.tasks import Task
from annotator.store.records import Change
from annotator.worker import downloads
from annotator.worker.serving import Priority
from model_core import hub
from model_core.errors import UserError
from model_core.examples import require_variety
from model_core.progress import Progress, Report
from model_core.recipe import FEWEST_LABELS

_CHECK_MS = 1000


class Loop(QObject):
    changed = Signal()
    progressed = Signal(Progress)
    model_wanted = Signal()  # the user asked to choose another base

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.project = session.project
        self.step: Step | None = None
        self._last_step: Step | None = None
        self.task: Task | None = None
        self.due: Due | None = None
        self.held = False  # a running round is paused
        self.losses: list[float] = []  # of the running round
        self._wanted = self._card_checked = False
        self._deciding: Task | None = None
        self._download: Task | None = None
        self._is_stale = True
        self._acts = self._acts_at_ranking = 0
        self._train_after = self._rank_after = 0  # counts of acts, after a failure or Cancel
        self._timer = timer(self, _CHECK_MS, self._decide, repeat=True)
        session.changed.connect(self._count)
        session.reloaded.connect(self.wake)

    def start(self) -> None:
        self._timer.start()
        self.fetch()
        self._decide()

    def stop(self) -> None:
        self._timer.stop()

    @property
    def is_paused(self) -> bool:
        return self.held if self.step == "train" else not self.project.desk.automatic_rounds

    def wake(self) -> None:
        self._is_stale = True

    def retrain(self) -> None:
        labels = self.session.tally.labels
        try:
            require_variety(
                (v for (split, v), n in labels.items() if split == "train" and n),
                self.project.scheme,
            )
        except UserError as error:
            self.session.show_error(error)
            return
        self._tell("")
        self._wanted = self.step != "train"
        self._hold(False)
        if self.task and self.step != "train":
            self.task.cancel()
        elif not self.task:
            self._decide()

    def toggle_pause(self) -> None:
        pausing = not self.is_paused
        self.project.configure(automatic_rounds=not pausing)
        self._hold(pausing and self.step == "train")
        self.wake()

    def cancel(self) -> None:
        if self.task and self.step == "train":
            self._train_after = self._acts + FEWEST_LABELS
            self.task.cancel()
            self._hold(False)

    def use_base(self, name: str | None) -> None:
        models.choose_base(self.project, name)
        self.fetch()

    def fetch(self, how: Callable[..., None] = models.fetch_base) -> None:
        """Labelling and word counts go on meanwhile."""
        if self._download:
            self._download.cancel()
        self._tell("", topic="base")

        def work(report: Report) -> None:
            how(self.project, partial(downloads.fetch, report=report))

        self._download = self.session.tasks.start(
            work, self._fetched, self._not_fetched, "Downloading"
        )
        self.session.began.emit(self._download)

    def _fetched(self, _: None) -> None:
        self._rank_after = 0
        self.wake()
        self.session.reloaded.emit()
        if self.project.desk.stand_in:
            self._offer_another(models.STAND_IN_NOTICE, is_problem=False)

    def _not_fetched(self, error: BaseException) -> None:
        logging.warning("The base model is not available: %s", error)
        name = hub.DEFAULT_MODEL if self.project.desk.model is None else self.project.desk.model
        if self.project.desk.stand_in and models.base(self.project):
            self._offer_another(models.STAND_IN_NOTICE, is_problem=False)
        else:
            cause = (
                f"{name} could not be downloaded."
                if isinstance(error, hub.Unavailable)
                else str(error)
            )
            self._offer_another(
                f"{cause} You can go on labelling: word counts pick the sentences.", is_problem=True
            )

    def _offer_another(self, text: str, *, is_problem: bool) -> None:
        how = models.retry_default if self.project.desk.stand_in else models.fetch_base
        actions = {
            "Retry": lambda: self.fetch(how),
            "Choose model…": lambda: self.model_wanted.emit(),
        }
        self.session.noticed.emit(Notice(text, actions, is_problem, "base"))

    def _count(self, _: Change) -> None:
        self._acts += 1
        self.wake()

    def _decide(self) -> None:
        if self.task or self._deciding in self.session.tasks.running:
            return
        if self._wanted:
            self._begin("train")
        elif self._is_stale or self._is_rested():
            self._is_stale = False
            offers = self.session.offers
            now = Situation(
                copy.deepcopy(self.session.tally),
                offers.ranking,
                offers.ranked_left,
                self._acts - self._acts_at_ranking,
                may_train=self._acts >= self._train_after,
            )
            self._deciding = self.session.tasks.start(
                lambda _: schedule.next_step(self.project, now), self._decided, self._failed
            )

    def _is_rested(self) -> bool:
        """Whether a round that was only waiting for its pause to pass may now start."""
        is_allowed = self.project.desk.automatic_rounds and self._acts >= self._train_after
        return bool(is_allowed and self.due and self.due.now)

    def _decided(self, decision: tuple[Step | None, Due]) -> None:
        step, self.due = decision
        if self._wanted or step == "train":
            self._begin("train")
        elif step and self._acts >= self._rank_after:
            self._begin(step)
        self.changed.emit()

    def _begin(self, step: Step) -> None:
        self._wanted, self.step, self.losses = False, step, []

        def work(report: Report) -> object:
            return schedule.STEPS[step](
                self.project, self.session.runner(report, Priority.BACKGROUND)
            )

        self.task = self.session.tasks.start(work, self._finished, self._failed, step)
        self.task.progressed.connect(self._progress)
        self.task.ended.connect(self._ended)
        self.changed.emit()

    def _progress(self, progress: Progress) -> None:
        if progress.loss is not None:
            self.losses.append(progress.loss)
        self.progressed.emit(progress)

    def _ended(self) -> None:
        self._last_step, self.step, self.task = self.step, None, None
        self._hold(False)
        self.wake()

    def _finished(self, result: object) -> None:
        if self._last_step != "sweep":
            self._acts_at_ranking = self._acts
        self.session.read_rounds()
        self._tell("")
        if isinstance(result, Round) and not result.promoted:
            self.session.tell(
                f"Round {result.number} scored clearly worse, so the earlier model stays active."
            )
        if isinstance(result, Round):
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
                lambda report: graphics.advice(self.session.runner(report)), tell
            )

    def _failed(self, error: BaseException) -> None:
        """Whatever broke may well break again, so it is not retried until there is more to
        learn."""
        logging.error("Background work failed", exc_info=error)
        self._train_after = self._rank_after = self._acts + FEWEST_LABELS
        cause = str(error).partition("\n")[0]
        self._tell(f"The model could not be updated. {cause}", {"Retrain": self.retrain})

    def _hold(self, held: bool) -> None:
        self.held = held
        self.session.model_worker.pause(held)
        self.changed.emit()

    def _tell(
        self, text: str, actions: dict[str, Callable[[], object]] | None = None, topic: str = "loop"
    ) -> None:
        self.session.noticed.emit(Notice(text, actions or {}, True, topic))
