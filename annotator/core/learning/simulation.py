"""Replaying the labelling loop against a labelled file, in a real temporary project."""

import json
import math
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from annotator.core.labeling.labeler import Labeler
from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import evaluation, quick, ranking, rounds
from annotator.core.learning.scheduler import Scheduler
from annotator.core.project import Project
from annotator.core.transfer.importing import import_files
from annotator.formats.sources import Source
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.estimation import ExpectedAccuracy
from model_core.metrics import Estimate
from model_core.recipe import Recipe
from model_core.schemes import SENTIMENT, Scheme
from model_core.strategies import DEFAULT_STRATEGY

_ANALYST = "simulation"


@dataclass(frozen=True)
class Simulation:
    pool: list[Sentence]  # with their true labels
    test: list[Sentence]
    budget: int
    scheme: Scheme = SENTIMENT
    model: str | None = None
    strategy: str = DEFAULT_STRATEGY
    recipe: Recipe = field(default_factory=Recipe)
    seed: int = 0
    marks: Collection[int] = ()  # press Retrain at these counts too
    automatic_rounds: bool = True


class Point(NamedTuple):
    labels: int
    scores: dict[str, Estimate]  # the active model's, on the test set
    quick: dict[str, float] | None  # the quick learner's
    estimate: ExpectedAccuracy | None  # what the analyst was being shown

    def facts(self) -> dict[str, Any]:
        scores = {name: round(score.value, 4) for name, score in self.scores.items()}
        others = {"quick": self.quick, "estimate": self.estimate and self.estimate._asdict()}
        return {"labels": self.labels} | scores | others


def read_labeled(source: Source, scheme: Scheme) -> list[Sentence]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Project.create(Path(folder, "p"), scheme)) as project,
    ):
        import_files(project, [source])
        ids = sentences.find(project.database, Filter(state="labeled"))
        found = list(sentences.each(project.database, ids))
    if not found:
        raise UserError(f"{source.location} has no labels.")
    return found


class Replay:
    """The loop itself: the same queue, rounds and promotions, with the file for an analyst."""

    def __init__(self, plan: Simulation) -> None:
        self.plan = plan
        tested = {each.id for each in plan.test}
        self._truth = {each.id: each for each in plan.pool if each.id not in tested}
        if not 0 < plan.budget <= len(self._truth):
            raise UserError(
                f"The budget must be between 1 and {len(self._truth):,}, the size of the pool."
            )
        self._scratch = tempfile.TemporaryDirectory()
        self.project = Project.create(
            Path(self._scratch.name, "project"), plan.scheme, model=plan.model
        )
        self.project.configure(strategy=plan.strategy, recipe=plan.recipe, annotator=_ANALYST)
        self.project.configure(automatic_rounds=plan.automatic_rounds)
        self._import(Path(self._scratch.name, "sentences.jsonl"))

    def curve(self, run: Runner) -> Iterator[Point]:
        """A point after each round. Every label that is asked for counts. This analyst is on
        mains power, and waits for the background work after every label."""
        plan, project = self.plan, self.project
        scheduler = Scheduler(project, plan.seed, clock=lambda: math.inf, on_battery=lambda: False)
        queue = LabelQueue(project, None, ranking.load(project), plan.seed)
        labeler, tally = Labeler(project), project.tally()
        yield from self._scored(run, 0)
        for count in range(plan.budget + 1):
            if count == plan.budget or (count in plan.marks and len(tally.values("train")) > 1):
                scheduler.request_round(tally)
            while (step := scheduler.next_step(tally, queue)) or scheduler.is_refit_due:
                trained = scheduler.run(step, run) if step else None
                if scheduler.is_refit_due:
                    scheduler.refit(run)
                queue.follow(ranking.load(project))
                if trained:
                    yield from self._scored(run, count)
                if count == plan.budget:
                    return
            candidate = queue.next(tally)
            assert candidate is not None
            answer = self._truth[candidate.sentence.id]
            tally.apply(labeler.label(answer.id, answer.value or 0, answer.agreement))
            scheduler.note_act()

    def close(self) -> None:
        self.project.close()
        self._scratch.cleanup()

    def _import(self, file: Path) -> None:
        # The test file is the whole test set, so the pool's own tenth is free to be trained on.
        rows = [
            each.input._asdict() | {"split": "train" if each.split == "test" else each.split}
            for each in self._truth.values()
        ]
        for each in self.plan.test:
            label = str(self.plan.scheme.label(each.value or 0))
            rows.append(each.input._asdict() | {"split": "test", "label": label})
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="ascii")
        import_files(self.project, [Source(str(file))])

    def _scored(self, run: Runner, labels: int) -> Iterator[Point]:
        project = self.project
        if found := evaluation.held_out(project, run, "test", rounds.active(project)):
            is_quick = quick.is_in_use(project, project.tally())
            scores = quick.QuickLearner(project).scores(run, found.sentences) if is_quick else None
            yield Point(labels, found.scores, scores, ranking.load(project).estimate)
