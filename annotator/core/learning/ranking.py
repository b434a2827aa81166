"""The ranked queue, and the shortlist that keeps it quick in a pool of any size.

A ranking scores only the shortlist: the sentences that were most in doubt last time, topped up with
fresh ones. In idle time a sweep walks the rest of the pool and adds the doubtful ones.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

import msgspec

from annotator.core.learning import jobs, models
from annotator.core.learning.jobs import Pick, Ranked, Shortlist
from annotator.core.learning.models import ActiveModel
from annotator.core.project import Project, stored
from annotator.files import write_json
from annotator.store.records import Sentence
from annotator.store.sentences import pages
from annotator.worker.runner import Runner
from model_core.estimation import ExpectedAccuracy

SHORTLIST = 3000
_FRESH = 300  # of the shortlist, each time
_FIRST_SHORTLIST = 500  # so that the very first ranking comes in seconds
_SWEPT, _SHORTLISTED = 1000, 50
_CURVE_STEP = 1.15


@dataclass(frozen=True)
class Ranking:
    model: str = ""  # its title
    model_key: str = ""
    round: str | None = None
    strategy: str = ""
    picks: list[Pick] = field(default_factory=list)
    shortlist: list[int] = field(default_factory=list)
    cursor: int = -1  # the id that fresh sentences are taken after
    swept: bool = False  # the cursor has been through the whole pool
    is_neural: bool = False
    is_quick: bool = False  # the quick learner ordered it, and made the estimate
    labels: int = 0  # that it had
    estimate: ExpectedAccuracy | None = None  # of the active model
    earlier: list[tuple[int, ExpectedAccuracy]] = field(default_factory=list)  # by count of labels

    def is_by(self, model: ActiveModel, project: Project) -> bool:
        return (self.model_key, self.strategy) == (model.key, project.settings.strategy)

    def estimated(self, labels: int, estimate: ExpectedAccuracy | None) -> Ranking:
        """With a new estimate. One in every few labels is kept, for the learning curve."""
        earlier = [point for point in self.earlier if point[0] <= labels]
        if estimate and (not earlier or labels >= _CURVE_STEP * earlier[-1][0]):
            earlier.append((labels, estimate))
        return replace(self, labels=labels, estimate=estimate, earlier=earlier)


def load(project: Project) -> Ranking:
    with suppress(*stored.FAULTS):  # it is only a cache
        return msgspec.json.decode((project.cache / "ranking.json").read_bytes(), type=Ranking)
    return Ranking()


def rank(project: Project, run: Runner, seed: int = 0) -> Ranking:
    model = models.active_model(project)
    previous = load(project)
    size = SHORTLIST if previous.shortlist else _FIRST_SHORTLIST
    listed, previous = shortlist(project, previous, seed, size)
    labels = models.word_count_labels(project, model)
    ranked = run(partial(jobs.rank, project.scheme, model.spec, labels, listed))
    return adopt(project, previous, ranked, model, listed.strategy)


def shortlist(
    project: Project, previous: Ranking, seed: int, size: int = SHORTLIST
) -> tuple[Shortlist, Ranking]:
    """The sentences to score now, and `previous` with its cursor moved past the fresh ones."""
    pool = project.pool()
    if project.settings.strategy == "random":  # any sample will do, except the doubtful one
        size = _FIRST_SHORTLIST
        previous = replace(previous, shortlist=[], cursor=Random(seed).getrandbits(63))
    still_open: dict[int, Sentence] = {}
    for page in pages(previous.shortlist):
        still_open |= pool.among(page)
    kept = [still_open[id_] for id_ in previous.shortlist if id_ in still_open]
    kept = [each for each in kept if each.split == "train"][: size - _FRESH]
    fresh, previous = _advance(project, previous, size - len(kept))
    chosen = {each.id: each.input for each in kept + fresh if not each.votes}
    return Shortlist(list(chosen), list(chosen.values()), project.settings.strategy, seed), previous


def adopt(
    project: Project, previous: Ranking, ranked: Ranked, model: ActiveModel, strategy: str
) -> Ranking:
    adopted = replace(
        previous,
        model=model.title(ranked.by),
        model_key=model.key,
        round=model.round.id if model.round else None,
        strategy=strategy,
        picks=ranked.picks,
        shortlist=ranked.by_doubt,
        is_neural=ranked.by == "model",
        is_quick=False,
        estimate=None,
    )
    return save(project, adopted)


def sweep(project: Project, run: Runner) -> Ranking:
    """Score one more stretch of the pool. The queue is left as it is until the next ranking."""
    spec = models.active_model(project).spec
    fresh, moved = _advance(project, load(project), _SWEPT, wrap=False)
    listed = set(moved.shortlist)
    fresh = [each for each in fresh if each.id not in listed]
    indices = (
        run(partial(jobs.sweep, spec, [each.input for each in fresh])) if spec and fresh else []
    )
    doubtful = [fresh[index].id for index in indices[:_SHORTLISTED]]
    latest = load(project)  # a command may have ranked meanwhile
    shortlist = (doubtful + latest.shortlist)[:SHORTLIST]
    return save(
        project, replace(latest, shortlist=shortlist, cursor=moved.cursor, swept=moved.swept)
    )


def invalidate(project: Project) -> None:
    """After an import: the queue may miss better sentences, and the sweep has new ground."""
    save(project, replace(load(project), strategy="", cursor=-1, swept=False))


def _advance(
    project: Project, ranking: Ranking, count: int, *, wrap: bool = True
) -> tuple[list[Sentence], Ranking]:
    pool = project.pool()
    found = pool.after(ranking.cursor, "train", count)
    at_end = len(found) < count
    if at_end and wrap:
        found += pool.after(-1, "train", count - len(found), stop=ranking.cursor)
    cursor = found[-1].id if found else ranking.cursor
    return found, replace(ranking, cursor=cursor, swept=ranking.swept or at_end)


def save(project: Project, ranking: Ranking) -> Ranking:
    write_json(project.cache / "ranking.json", vars(ranking), indent=None)
    return ranking
