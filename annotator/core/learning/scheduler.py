"""When to train, refit, rank and sweep. The window and `simulate` both follow this."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple

lazy import psutil  # not needed before the window is up

from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import models, quick, ranking, rounds, training
from annotator.core.learning.ranking import Ranking
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.store import sentences
from annotator.store.records import Tally
from annotator.worker.runner import Runner
from model_core import pacing
from model_core.examples import require_variety
from model_core.recipe import MIN_LABELS

Step = Literal["train", "rank", "sweep"]

_RUNNING_LOW = 20  # ranked sentences left
_WORDS_EVERY = 10  # labels between rankings while there is no round


class Due(NamedTuple):
    """What the next automatic round is waiting for."""

    labels_to_go: int
    rested_at: float
    needs_variety: bool


def on_battery() -> bool:
    battery = psutil.sensors_battery()
    return battery is not None and battery.power_plugged is False


class Scheduler:
    """Tell it of each act, ask it for the next step, and have it run that."""

    def __init__(
        self,
        project: Project,
        seed: int = 0,
        clock: Callable[[], float] = time.time,
        on_battery: Callable[[], bool] = on_battery,
    ) -> None:
        self.project, self._seed = project, seed
        self._clock, self._on_battery = clock, on_battery
        self.due: Due | None = None  # as of the last `next_step`
        self.is_round_requested = False
        self._quick: quick.QuickLearner | None = None  # while it is in use
        self._refitted_at: tuple[object, ...] = ()
        self._acts = self._acts_at_ranking = 0
        self._train_after = self._rank_after = 0  # counts of acts

    def note_act(self) -> None:
        self._acts += 1

    def request_round(self, tally: Tally) -> None:
        require_variety(tally.values("train"), self.project.scheme)
        self.is_round_requested = True

    def postpone_rounds(self) -> None:
        self._train_after = self._acts + MIN_LABELS

    def postpone_everything(self) -> None:
        """Whatever broke may well break again, so it waits until there is more to learn."""
        self._train_after = self._rank_after = self._acts + MIN_LABELS

    def note_reload(self) -> None:
        """Anything may have changed."""
        self._refitted_at = ()

    def note_new_base(self) -> None:
        self._rank_after = 0

    @property
    def is_refit_due(self) -> bool:
        """A refit is no step, since it also runs during a round."""
        is_allowed = self._quick is not None and self._acts >= self._rank_after
        return is_allowed and self._refitted_at != self._state()

    def refit(self, run: Runner) -> Ranking | None:
        learner, self._refitted_at = self._quick, self._state()
        return learner.refit(run, self._seed) if learner and quick.encoder(self.project) else None

    @property
    def is_round_due(self) -> bool:
        """It can become so with time alone, and costs nothing to ask."""
        if self.due is None or self.due.labels_to_go or self.due.needs_variety:
            return False
        is_allowed = self.project.settings.automatic_rounds and self._acts >= self._train_after
        return is_allowed and self._clock() >= self.due.rested_at

    def next_step(self, tally: Tally, queue: LabelQueue) -> Step | None:
        project, on_battery = self.project, self._on_battery()
        self.due = self._due(tally, on_battery)
        is_quick = bool(tally.sentences) and quick.is_in_use(project, tally)
        self._quick = (self._quick or quick.QuickLearner(project)) if is_quick else None
        if self.is_round_requested or (self.is_round_due and models.base(project)):
            return "train"
        if not tally.sentences or self._acts < self._rank_after:
            return None
        if quick.orders_the_queue(project, tally):
            return None
        current, new_acts = queue.ranking, self._acts - self._acts_at_ranking
        has_more = len(current.picks) < len(current.shortlist)
        is_low = queue.ranked_left < _RUNNING_LOW and has_more and new_acts > 0
        has_learned = not current.is_neural and new_acts >= _WORDS_EVERY
        is_outdated = current.is_quick or not current.is_by(models.active_model(project), project)
        if is_low or has_learned or is_outdated:
            return "rank"
        may_sweep = project.settings.automatic_rounds and not on_battery
        is_early = is_quick and not current.round  # the quick learner is about to take over
        is_useful = current.is_neural and current.strategy != "random" and not current.swept
        return "sweep" if may_sweep and is_useful and not is_early else None

    def run(self, step: Step, run: Runner) -> Round | None:
        """Returns the round, if that was the step. The new ranking is stored."""
        trained = None
        if step == "sweep":
            ranking.sweep(self.project, run)
            return None
        if step == "train":
            self.is_round_requested = False
            trained = training.train(self.project, run, self._seed)
        else:
            ranking.rank(self.project, run, self._seed)
        self._acts_at_ranking, self._refitted_at = self._acts, ()  # for a new estimate
        return trained

    def _state(self) -> tuple[object, ...]:
        return self._acts, self.project.settings, self.project.prompt

    def _due(self, tally: Tally, on_battery: bool) -> Due:
        labeled = min(tally.labeled("train"), models.MAX_LABELS["train"])
        needs_variety = len(tally.values("train")) < 2
        if not (history := rounds.every(self.project)):
            return Due(pacing.labels_until_round(labeled, 0), 0, needs_variety)
        last = history[-1]
        changed = sentences.count_changed(self.project.database, "train", last.started_at)
        changed = max(changed, abs(labeled - last.labels))
        to_go = pacing.labels_until_round(changed, last.labels, on_battery=on_battery)
        rest = pacing.rest_seconds(last.seconds, on_battery=on_battery)
        return Due(to_go, last.started_at + last.seconds + rest, needs_variety)
