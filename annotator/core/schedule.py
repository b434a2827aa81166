"""What the background loop should do next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from annotator.core import models, rounds, training
from annotator.core.project import Project
from annotator.core.ranking import Ranking, rank, sweep
from annotator.core.training import Due
from annotator.store.records import Tally
from annotator.worker.orders import Runner

Step = Literal["train", "rank", "sweep"]

STEPS: dict[Step, Callable[[Project, Runner], object]] = {
    "train": training.train,
    "rank": rank,
    "sweep": sweep,
}

_RUNNING_LOW = 20  # ranked sentences left
_WORDS_EVERY = 10  # labels between rankings while there is no round


@dataclass(frozen=True)
class Situation:
    tally: Tally
    ranking: Ranking
    ranked_left: int
    labels_since_ranking: int
    may_train: bool  # False for a while after a round was cancelled or failed


def next_step(project: Project, now: Situation) -> tuple[Step | None, Due]:
    battery, history = on_battery(), rounds.every(project)
    due = training.due(project, now.tally, history[-1] if history else None, on_battery=battery)
    if not now.tally.sentences:
        return None, due
    speaker, ranking = models.speaker(project), now.ranking
    automatic = project.desk.automatic_rounds
    if automatic and now.may_train and due.now and models.base(project):
        return "train", due
    has_more = len(ranking.picks) < len(ranking.shortlist)
    is_low = now.ranked_left < _RUNNING_LOW and has_more and now.labels_since_ranking > 0
    has_learned = not ranking.is_neural and now.labels_since_ranking >= _WORDS_EVERY
    if is_low or has_learned or not ranking.is_by(speaker, project):
        return "rank", due
    sweeps = automatic and not battery and ranking.is_neural and project.desk.strategy != "random"
    return "sweep" if sweeps and not ranking.swept else None, due


def on_battery() -> bool:
    import psutil  # not needed before the window is up

    battery = psutil.sensors_battery()
    return battery is not None and battery.power_plugged is False
