"""Replaying the labelling loop against a labelled file, in a real temporary project."""

import json
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from annotator.core import evaluation, ranking, rounds, training
from annotator.core.importing import Source, import_files
from annotator.core.labeling import Labeler
from annotator.core.offers import Offers
from annotator.core.project import Project
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from annotator.worker.orders import Runner
from model_core.errors import UserError
from model_core.metrics import Estimate
from model_core.progress import Progress, Report, quietly
from model_core.recipe import Recipe
from model_core.schemes import SENTIMENT, Scheme
from model_core.strategies import DEFAULT_STRATEGY

_RERANK = 10  # labels between looks for more, once the ranked queue has run out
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


def read_labeled(source: Source, scheme: Scheme) -> list[Sentence]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Project.create(Path(folder, "p"), scheme)) as project,
    ):
        import_files(project, [source])
        found = list(
            sentences.each(
                project.database, sentences.find(project.database, Filter(state="labeled"))
            )
        )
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
        self._import(Path(self._scratch.name, "sentences.jsonl"))

    def curve(
        self, run: Runner, report: Report = quietly
    ) -> Iterator[tuple[int, dict[str, Estimate]]]:
        """The active model's test scores after each round. Every label that is asked for counts."""
        plan, project = self.plan, self.project
        offers = Offers(project, _ANALYST, ranking.rank(project, run, plan.seed), plan.seed)
        labeler, tally, last = Labeler(project), sentences.tally(project.database), None
        yield from self._scored(run, 0)
        for count in range(1, plan.budget + 1):
            report(Progress("Labelling", count, plan.budget))
            offer = offers.next(tally)
            assert offer is not None
            answer = self._truth[offer.sentence.id]
            tally.apply(labeler.label(answer.id, answer.value or 0, answer.agreement))
            # This analyst waits for each round, so only the labels decide when one is due.
            due = training.due(project, tally, last)
            # In random order the rounds between marks would change nothing that is asked for.
            is_automatic = not due.labels_to_go and plan.strategy != "random"
            is_due = not due.needs_variety and (count in plan.marks or is_automatic)
            if is_due or count == plan.budget:
                last = training.train(project, run, plan.seed)
                offers.follow(
                    ranking.load(project) if last.promoted else ranking.rank(project, run, count)
                )
                yield from self._scored(run, count)
            elif not offers.ranked_left and plan.strategy != "random" and not count % _RERANK:
                offers.follow(ranking.rank(project, run, count))

    def close(self) -> None:
        self.project.close()
        self._scratch.cleanup()

    def _import(self, file: Path) -> None:
        # The test file is the whole test set, so the pool's own tenth is free to be trained on.
        rows = [
            each.input._asdict() | {"split": "train" if each.split == "test" else each.split}
            for each in self._truth.values()
        ] + [
            each.input._asdict()
            | {"split": "test", "label": str(self.plan.scheme.label(each.value or 0))}
            for each in self.plan.test
        ]
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="ascii")
        import_files(self.project, [Source(str(file))])

    def _scored(self, run: Runner, labels: int) -> Iterator[tuple[int, dict[str, Estimate]]]:
        if found := evaluation.held_out(self.project, run, "test", rounds.active(self.project)):
            yield labels, found.scores
