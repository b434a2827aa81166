"""Running a round: from the labels as they stand to a new model and a new queue."""

import time
from dataclasses import replace
from functools import partial

from annotator import manifests
from annotator.core.learning import advice, gpu_check, jobs, leaks, models, quick, ranking, rounds
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.learning.models import ActiveModel
from annotator.core.learning.rounds import Round
from annotator.core.project import Project
from annotator.files import PARTIAL, published, remove
from annotator.store.status import new_id
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.examples import Examples, require_variety
from model_core.learned import Learned
from model_core.metrics import MIN_TO_SCORE


def train(project: Project, run: Runner, seed: int = 0) -> Round:
    started_at, began = time.time(), time.monotonic()
    labels = models.labels(project, "train")
    require_variety((label.value for label in labels), project.scheme)
    base = models.required_base(project)
    incumbent, known = _incumbent(project)
    is_quick = quick.is_in_use(project, project.tally())
    lessons, lead = quick.QuickLearner(project).teach(run, base) if is_quick else (None, 0)
    known |= leaks.of_training(project, labels)
    known |= Learned.of([each.text for each in lessons.texts] if lessons else [])
    validation = validation_for(project, known)
    described, guideline = models.describe_base(project, base), project.guideline.id
    listed, previous = None, ranking.load(project)
    was_untaught = any(not last.taught for last in rounds.every(project)[-1:])
    if not is_quick or (was_untaught and not lessons):  # then this round ranks the queue
        listed, previous = ranking.shortlist(project, previous, 1_000_003 * seed + len(labels))
    manifests.mark_in_use(base.base, project.name)
    identity = new_id()
    draft = project.rounds / f"{PARTIAL}{identity}"
    try:
        recipe, examples = project.settings.recipe, rounds.as_examples(labels)
        job = partial(jobs.train, project.scheme, base, recipe, seed, examples, validation)
        job = partial(job, draft / rounds.WEIGHTS, lessons=lessons)
        trained = run(partial(job, shortlist=listed, incumbent=incumbent))
        record = Round(
            id=identity,
            number=0,
            started_at=started_at,
            seconds=round(time.monotonic() - began, 2),
            base=described,
            recipe=trained.recipe,
            seed=seed,
            epoch=trained.epoch,
            depth=trained.depth,
            hardware=trained.hardware,
            guideline=guideline,
            labels=len(labels),
            validation_labels=len(validation),
            scores=trained.scores,
            layer_scores=trained.layer_scores,
            losses=trained.losses,
            promoted=trained.promoted,
            taught=len(lessons.texts) if lessons else 0,
            better_base=advice.rival_base(project, base, lead, len(labels)),
        )
        record = rounds.publish(project, draft, record, labels, lessons)
    finally:
        remove(draft)
    if trained.ranked and listed:
        ranking.adopt(project, previous, trained.ranked, ActiveModel(base, record), listed.strategy)
    return record


def train_now(project: Project, run: Runner, seed: int = 0) -> Round:
    """For a caller with no background loop to have fetched the base."""
    require_variety(project.tally().values("train"), project.scheme)
    models.fetch_base(project, run)
    if remark := gpu_check.advice(run):
        run.tell(remark)
    trained, estimate = train(project, run, seed), None
    if quick.is_in_use(project, project.tally()):
        refitted = quick.QuickLearner(project).refit(run, seed)
        estimate = refitted and refitted.estimate
    if estimate:
        stopping = advice.when_to_stop(project, rounds.every(project), project.tally(), estimate)
        run.tell(f"The active model is {estimate}, by an estimate. {stopping}")
    elif not trained.scores:
        run.tell(f"A round is scored from {MIN_TO_SCORE} validation labels, and this had fewer.")
    if trained.better_base:
        run.tell(advice.on_switching(trained.better_base))
    return trained


def activate(project: Project, run: Runner, chosen: Round) -> None:
    ensure_weights(project, run, chosen)
    project.configure(active_round=chosen.id)


def ensure_weights(project: Project, run: Runner, chosen: Round) -> ModelSpec:
    """An old round that gave up its weights is trained again from its labels, lessons and seed."""
    spec = models.of_round(project, chosen)
    if not chosen.has_weights(project):
        validation = Examples.of([])
        if chosen.scores:
            validation = validation_for(project, leaks.of_round(project, chosen), chosen.base.name)
        base = replace(spec, weights=None, thawed=0)
        examples = rounds.as_examples(chosen.learned_from(project))
        job = partial(jobs.train, project.scheme, base, chosen.recipe, chosen.seed, examples)
        with published(chosen.folder(project) / rounds.WEIGHTS) as draft:
            run(partial(job, validation, draft, lessons=rounds.lessons_in(chosen.folder(project))))
    return spec


def validation_for(project: Project, known: Learned, base: str | None = None) -> Examples:
    found = leaks.fair(project, "validation", known, base or project.settings.base)
    return models.as_examples(found)


def _incumbent(project: Project) -> tuple[ModelSpec | None, Learned]:
    """The model to beat, and what it knows. An active round whose base has gone cannot be compared
    with, and must not block a new one."""
    try:
        model = models.active_model(project)
        return model.spec, leaks.of_round(project, model.round) if model.round else Learned()
    except UserError:
        return None, Learned()
