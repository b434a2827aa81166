"""Choosing an encoder on evidence: tasks from files or from the labels, and the scores on them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from annotator.core.embeddings import jobs
from annotator.core.learning import leaks, models, rounds, training
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.project import Project, is_project, model_name
from annotator.errors import NeedsProject
from annotator.formats.tasks import task_files
from annotator.formats.writers.sheet import Sheet
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.worker.runner import Runner
from model_core.embeddings.tasks import METRICS, Groups, Pairs, Searches, Task, TaskKind, unlearned
from model_core.errors import UserError
from model_core.learned import Learned
from model_core.metrics import MIN_TO_SCORE

BAG_OF_WORDS = "bag-of-words"
ROUND = "round:"
_MAX_LEARNED = 5000
_PARTNERS, _CANDIDATES = 4, 10


class Standing(NamedTuple):
    task: Task
    encoder: str
    scores: dict[str, float]
    seconds: float

    @property
    def score(self) -> float:
        return self.scores[METRICS[self.task.kind]]


def compare(
    tasks: Sequence[Task], encoders: Sequence[str], project: Project | None, run: Runner
) -> Iterator[Standing]:
    """An encoder is a Hub name, a folder, bag-of-words, round:N, or a project for its active
    round."""
    specs = {name: _spec(name, project, run) for name in encoders}
    known = Learned()
    for spec in specs.values():
        known |= _learned_by(spec, project)
    tasks = [_fair(task, known) for task in tasks]
    for name, spec in specs.items():
        for task in tasks:
            began = time.monotonic()
            yield Standing(
                task, name, run(partial(jobs.score, task, spec)), time.monotonic() - began
            )


def table(standings: Sequence[Standing]) -> Sheet:
    rows = [
        {"source": each.task.name, "task": each.task.kind, "model": each.encoder}
        | {
            "metric": METRICS[each.task.kind],
            "score": each.score,
            "accuracy": each.scores.get("accuracy"),
        }
        | {"n": each.task.size, "seconds": round(each.seconds, 1), "derived": each.task.derived}
        for each in standings
    ]
    numbers: dict[str, type] = {"score": float, "accuracy": float, "n": int, "seconds": float}
    names = dict.fromkeys(("source", "task", "model", "metric"), str)
    return Sheet(names | numbers | {"derived": str}, rows)


def from_labels(project: Project, kind: TaskKind) -> Task:
    """Scored on validation sentences alone, which no round and no tuned encoder has learned."""
    if kind == "summarization":
        raise UserError("Labels hold no summaries. That task needs a file of texts and summaries.")
    scheme, rng = project.scheme, Random(0)
    learned = sentences.labeled(project.database, "train", _MAX_LEARNED)
    known = Learned.of([each.text for each in learned])
    scored = leaks.unseen(models.labeled(project, "validation"), known)
    if min(len(scored), len(learned)) < MIN_TO_SCORE:
        raise UserError(
            f"This needs {MIN_TO_SCORE} training and {MIN_TO_SCORE} validation labels, and "
            f"there are {len(learned):,} and {len(scored):,}."
        )

    def band(sentence: Sentence) -> int:
        return scheme.band(sentence.value or 0)

    data: Pairs | Searches | Groups
    if kind in ("classification", "clustering"):
        every = learned * (kind == "classification") + scored
        parts = [int(each.split != "train" and kind == "classification") for each in every]
        data = Groups([s.text for s in every], [scheme.classes[band(s)] for s in every], parts)
        derived = "The classes are the labels."
    elif kind in ("similarity", "pair-classification"):
        pairs = [(a, b) for a in scored for b in rng.sample(scored, _PARTNERS) if a != b]
        gaps = [abs(band(a) - band(b)) for a, b in pairs]
        scores = [float(-gap if kind == "similarity" else not gap) for gap in gaps]
        data = Pairs([a.text for a, _ in pairs], [b.text for _, b in pairs], scores)
        derived = "Random pairs of sentences are as alike as their labels."
    else:
        size = len(learned) if kind == "retrieval" else _CANDIDATES
        judged = {}
        for each in scored[:500]:
            candidates = rng.sample(range(len(learned)), size)
            judged[each.text] = {n: float(band(learned[n]) == band(each)) for n in candidates}
        judged = {text: gains for text, gains in judged.items() if any(gains.values())}
        data = Searches(list(judged), [each.text for each in learned], list(judged.values()))
        derived = "Each sentence must find training sentences with its label."
    if fault := task_files.fault_of(kind, data):
        raise UserError(f"This task {fault}.")
    return Task(project.name, kind, data, derived)


def _fair(task: Task, known: Learned) -> Task:
    """All the encoders are scored on what none of them has learned, so that they compare."""
    data: Any = task.data
    spared = 0 if task.kind == "classification" else None
    fair = replace(task, data=unlearned(data, known, spare_part=spared))
    if fair.size == task.size:
        return task
    remark = f"{task.size - fair.size:,} items that an encoder was tuned on are left out."
    if fault := task_files.fault_of(task.kind, fair.data):
        raise UserError(f"{remark} What is left of {task.name} {fault}.")
    return replace(fair, derived=f"{task.derived} {remark}".strip())


def _learned_by(spec: Path | ModelSpec | None, project: Project | None) -> Learned:
    if spec is None:
        return Learned()
    folder = spec if isinstance(spec, Path) else spec.base
    known = leaks.of_base(project, folder) if project else Learned.load(folder)
    if isinstance(spec, ModelSpec) and spec.weights:
        known |= Learned.of(rounds.texts_in(spec.weights.parent))
    return known


def _spec(name: str, project: Project | None, run: Runner) -> Path | ModelSpec | None:
    if name in (BAG_OF_WORDS, "bow"):
        return None
    if name.startswith(ROUND) and (number := name.removeprefix(ROUND)).isdecimal():
        if project is None:
            raise NeedsProject(f"{name} needs a project.")
        return training.ensure_weights(project, run, rounds.numbered(project, int(number)))
    return models.by_name(name, run) if is_project(Path(name)) else run.fetch(model_name(name))
