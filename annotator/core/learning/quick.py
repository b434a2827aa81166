"""The quick learner: a frozen encoder under a linear head, which follows every label.

It orders the queue, estimates how good the active model is, and teaches the rounds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from annotator.core.learning import leaks, models, quick_jobs, ranking, rounds
from annotator.core.learning.jobs import Shortlist
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.learning.quick_jobs import QuickSpec, Teaching
from annotator.core.learning.ranking import Ranking
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.store.records import Sentence, Tally
from annotator.worker.runner import Runner
from model_core import hub, metrics
from model_core.errors import UserError
from model_core.examples import Examples
from model_core.learned import Learned

TITLE = "quick learner"
MAX_LABELS = 2000  # from here a round is the better model, and ranks the queue itself
_MIN_LABELS = 10
# It reads the pool a little at a time, so that no refit takes long.
_FIRST_POOL, _POOL_PER_LABEL, _MAX_POOL = 400, 50, 3000
_MIN_LESSONS = 200
_REREAD_EVERY = 50  # labels


class QuickLearner:
    """Keeps its pool from one refit to the next."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._pool: list[Sentence] = []
        self._read_at: tuple[object, ...] = ()

    def refit(self, run: Runner, seed: int = 0) -> Ranking | None:
        """The new ranking, which is stored. None while there are too few labels."""
        project, (quick, ids) = self.project, self._spec()
        if not _can_fit(quick.labels):
            run(partial(quick_jobs.read_ahead, quick))
            return None
        model, strategy = models.active_model(project), project.settings.strategy
        known = Learned.of([each.text for each in quick.labels.texts])
        validation = leaks.fair(project, "validation", known, project.settings.base)
        listed = Shortlist(ids, [], strategy, 1_000_003 * seed + len(quick.labels))
        job = partial(quick_jobs.refit, quick, listed, model.spec, models.as_examples(validation))
        trusted = is_trusted(rounds.every(project))
        picks, estimate, has_model = run(partial(job, is_trusted=trusted))
        refitted = ranking.load(project).estimated(len(quick.labels), estimate)
        if trusted:
            refitted = replace(
                refitted,
                model=model.title() if has_model else TITLE,
                model_key=model.key,
                round=model.round.id if model.round else None,
                strategy=strategy,
                picks=picks,
                is_neural=has_model,
                is_quick=True,
            )
        return ranking.save(project, refitted)

    def teach(self, run: Runner, base: ModelSpec) -> Teaching:
        """For a round from this base."""
        quick, _ = self._spec()
        if not _can_fit(quick.labels) or len(quick.pool) < _MIN_LESSONS:
            return Teaching(None, 0)
        return run(partial(quick_jobs.teach, quick, base))

    def scores(self, run: Runner, tested: Sequence[Sentence]) -> dict[str, float] | None:
        quick, _ = self._spec()
        if not _can_fit(quick.labels):
            return None
        given = models.as_examples(tested)
        outputs = run(partial(quick_jobs.predict, quick, given.texts))
        scores = metrics.measure(quick.scheme, given.values, quick.scheme.values(outputs))
        return {name: round(score, 4) for name, score in scores.items()}

    def _spec(self) -> tuple[QuickSpec, list[int]]:
        """With the ids of its pool, which never holds a held-out sentence."""
        project, labeled = self.project, models.labeled(self.project, "train")
        if (now := (project.imports, len(labeled) // _REREAD_EVERY)) != self._read_at:
            self._pool, self._read_at = project.pool().after(-1, "train", _MAX_POOL), now
        done = {each.id for each in labeled}
        pool = [each for each in self._pool if each.id not in done and not each.votes]
        unlabeled = len(pool)
        if len(self._pool) == _MAX_POOL:  # ids are spread evenly, so the last says how many follow
            unlabeled = int(unlabeled * 2**63 / self._pool[-1].id)
        pool = pool[: _FIRST_POOL + _POOL_PER_LABEL * len(labeled)]
        if (model := encoder(project)) is None:
            raise UserError(f"{models.quick_encoder(project)} has not been downloaded yet.")
        labels, texts = models.as_examples(labeled), [each.input for each in pool]
        quick = QuickSpec(project.scheme, model, project.prompt, labels, texts, unlabeled)
        return quick, [each.id for each in pool]


def encoder(project: Project) -> ModelSpec | None:
    """None where it is not wanted, or not on this machine."""
    folder = (name := models.quick_encoder(project)) and hub.on_disk(name)
    return ModelSpec(project.scheme, folder, project.cache) if folder else None


def is_in_use(project: Project, tally: Tally) -> bool:
    return tally.labeled("train") < MAX_LABELS and encoder(project) is not None


def is_trusted(history: Sequence[Round]) -> bool:
    """Where it twice running had nothing to teach, a round knows better which labels it needs."""
    return len(history) < 2 or any(each.taught for each in history[-2:])


def orders_the_queue(project: Project, tally: Tally) -> bool:
    can_fit = tally.labeled("train") >= _MIN_LABELS and len(tally.values("train")) > 1
    return can_fit and is_in_use(project, tally) and is_trusted(rounds.every(project))


def current_ranking(project: Project, run: Runner, wanted: int) -> Ranking:
    """For a caller with no background loop. No model is loaded while the stored one is fresh."""
    stored, pool, tally = ranking.load(project), project.pool(), project.tally()
    is_quick = orders_the_queue(project, tally)
    is_fresh = stored.is_quick == is_quick and (
        not is_quick or stored.labels == tally.labeled("train")
    )
    if is_fresh and stored.is_by(models.active_model(project), project):
        left = len(pool.among([pick.id for pick in stored.picks]))
        if left >= wanted or is_quick or len(stored.picks) == len(stored.shortlist):
            return stored
    if not pool.after(-1, "train", 1):
        return stored
    try:
        models.fetch_base(project, run)
    except hub.Unavailable as error:
        run.tell(f"{error} Word counts stand in.")
    if orders_the_queue(project, tally):
        return QuickLearner(project).refit(run) or stored
    return ranking.rank(project, run)


def _can_fit(labels: Examples) -> bool:
    return len(labels) >= _MIN_LABELS and len(set(labels.values)) > 1
