"""Running a round: from the labels as they stand to a new model and a new queue."""

import time
from dataclasses import dataclass, replace

from annotator import manifests
from annotator.core import leaks, models, ranking, rounds
from annotator.core.models import Speaker
from annotator.core.project import Project
from annotator.core.rounds import Round
from annotator.files import PARTIAL, published, remove
from annotator.store import sentences
from annotator.store.records import Tally
from annotator.store.status import new_id
from annotator.worker.orders import ModelSpec, Runner, Shortlist, Train
from model_core import pacing
from model_core.errors import UserError
from model_core.examples import Examples, require_variety
from model_core.learned import Learned


def train(project: Project, run: Runner, seed: int = 0) -> Round:
    started_at, began = time.time(), time.monotonic()
    labels = models.labels(project, "train")
    require_variety((label.value for label in labels), project.scheme)
    base = models.required_base(project)
    holder, known = _holder(project)
    validation = validation_for(project, known | leaks.of_training(project, labels))
    described, guideline = models.describe_base(project, base), project.guideline.id
    listed, previous = ranking.shortlist(
        project, ranking.load(project), 1_000_003 * seed + len(labels)
    )
    manifests.mark_in_use(base.base, project.name)
    identity = new_id()
    draft = project.rounds / f"{PARTIAL}{identity}"
    try:
        trained = run(
            Train(
                scheme=project.scheme,
                base=base,
                recipe=project.desk.recipe,
                seed=seed,
                examples=rounds.as_examples(labels),
                validation=validation,
                holder=holder,
                shortlist=listed,
                weights=draft / rounds.WEIGHTS,
            )
        )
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
        )
        record = rounds.publish(project, draft, record, labels)
    finally:
        remove(draft)
    if trained.ranked:
        ranking.adopt(project, previous, trained.ranked, Speaker(base, record), listed.strategy)
    return record


def activate(project: Project, run: Runner, chosen: Round) -> None:
    ensure_weights(project, run, chosen)
    project.configure(active_round=chosen.id)


def ensure_weights(project: Project, run: Runner, chosen: Round) -> ModelSpec:
    """An old round that gave up its weights is trained again from its labels, settings and seed."""
    spec = models.of_round(project, chosen)
    if not chosen.has_weights(project):
        validation = Examples.of([])
        if chosen.scores:
            validation = validation_for(project, leaks.of_round(project, chosen), chosen.base.name)
        with published(chosen.folder(project) / rounds.WEIGHTS) as draft:
            run(
                Train(
                    scheme=project.scheme,
                    base=replace(spec, weights=None, thawed=0),
                    recipe=chosen.recipe,
                    seed=chosen.seed,
                    examples=rounds.as_examples(chosen.learned_from(project)),
                    validation=validation,
                    holder=None,
                    shortlist=Shortlist([], [], project.desk.strategy),
                    weights=draft,
                )
            )
    return spec


@dataclass(frozen=True)
class Due:
    labels_to_go: int  # training labels, before the next automatic round
    not_before: float = 0
    needs_variety: bool = False

    @property
    def now(self) -> bool:
        return not self.labels_to_go and not self.needs_variety and time.time() >= self.not_before


def due(project: Project, tally: Tally, last: Round | None, *, on_battery: bool = False) -> Due:
    labeled = min(tally.labeled("train"), models.MOST_LABELS["train"])
    kinds = {value for (split, value), count in tally.labels.items() if split == "train" and count}
    if last is None:
        return Due(pacing.labels_until_round(labeled, 0), needs_variety=len(kinds) < 2)
    changed = max(
        abs(labeled - last.labels),
        sentences.count_changed(project.database, "train", last.started_at),
    )
    rested_at = (
        last.started_at + last.seconds + pacing.rest_seconds(last.seconds, on_battery=on_battery)
    )
    to_go = pacing.labels_until_round(changed, last.labels, on_battery=on_battery)
    return Due(to_go, rested_at, len(kinds) < 2)


def outlook(project: Project, history: list[Round]) -> pacing.Outlook | None:
    scored = [each for each in history if each.scores]
    scores = [each.scores[project.scheme.headline].value for each in scored]
    return pacing.outlook([each.labels for each in scored], scores) if scored else None


def validation_for(project: Project, known: Learned, base: str | None = None) -> Examples:
    found = leaks.fair(project, "validation", known, base or project.desk.base)
    return rounds.as_examples(models.as_labels(found))


def _holder(project: Project) -> tuple[ModelSpec | None, Learned]:
    """The model to beat, and what it knows. An active round whose base has gone cannot be compared
    with, and must not block a new one."""
    try:
        speaker = models.speaker(project)
        return speaker.spec, leaks.of_round(project, speaker.round) if speaker.round else Learned()
    except UserError:
        return None, Learned()
