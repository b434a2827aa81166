"""How a model does on sentences whose labels it was not given."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from annotator.core import leaks, models, rounds, similar, training
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Sentence
from annotator.worker.orders import Explain, OutOfFold, Read, Runner
from model_core import hub, metrics
from model_core.arrays import Floats, Ints
from model_core.examples import Examples
from model_core.metrics import Estimate
from model_core.recipe import FEWEST_LABELS
from model_core.schemes import Scheme
from model_core.slices import SLICES
from model_core.texts import Text

Origin = Literal["validation", "offered", "out-of-fold", "twins", "test"]
_NO_LABELS = Examples.of([])


@dataclass(frozen=True)
class Evaluation:
    scheme: Scheme
    origin: Origin
    model: str
    sentences: list[Sentence]
    layers: Floats  # [n, depth, width]
    left_out: int = 0  # held-out labels, for being near-copies of what the model learned from

    @classmethod
    def of_twins(cls, scheme: Scheme, pairs: list[Sentence]) -> "Evaluation":
        """Sentences two by two, each with the other's label for a prediction."""
        values = np.array([pairs[place ^ 1].value for place in range(len(pairs))], dtype=float)
        return cls(scheme, "twins", "their twins’ labels", pairs, scheme.targets(values)[:, None])

    @cached_property
    def truth(self) -> Floats:
        return np.array([each.value for each in self.sentences], dtype=float)

    @property
    def outputs(self) -> Floats:
        return self.layers[:, -1]

    @cached_property
    def predicted(self) -> Floats:
        return self.scheme.values(self.outputs)

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        return metrics.estimate(self.scheme, self.truth, self.predicted)

    @property
    def layer_scores(self) -> list[float]:
        return [
            metrics.layer_score(self.scheme, self.truth, each)
            for each in self.scheme.values(self.layers).T
        ]

    @cached_property
    def wrong(self) -> Ints:
        """The places of the mistakes, the most confident first."""
        doubts = self.scheme.doubts(self.truth, self.outputs)
        sure = (
            doubts
            if self.scheme.continuous or self.origin == "out-of-fold"
            else self.outputs.max(1)
        )
        places = np.flatnonzero(self.scheme.bands(self.truth) != self.scheme.bands(self.predicted))
        return places[np.argsort(-sure[places], kind="stable")]

    def relabeled(self, sentence: Sentence) -> "Evaluation":
        """The same predictions, after one label has been corrected."""
        changed = [sentence if each.id == sentence.id else each for each in self.sentences]
        if self.origin == "twins":
            return self.of_twins(self.scheme, changed)
        kept = [place for place, each in enumerate(changed) if each.value is not None]
        return replace(self, sentences=[changed[p] for p in kept], layers=self.layers[kept])

    @property
    def omission(self) -> str:
        return (
            f"Left out, as near-copies of what the model learned from: {self.left_out:,}."
            * bool(self.left_out)
        )


class Group(NamedTuple):
    by: str
    name: str
    places: list[int]
    score: Estimate | None  # None for too few


class View(NamedTuple):
    """What the speaking model says about one text."""

    model: str
    round: str | None
    layers: Floats  # [depth, width]
    cut_short: bool
    influences: Sequence[tuple[int, int, float]] = ()


def evaluate(project: Project, run: Runner, origin: Origin) -> Evaluation | None:
    """None while there is no model, or no label of that kind."""
    if origin == "offered":
        return _offered(project)
    if origin == "twins":
        pairs = similar.Finder(project, lambda _: run).twins()
        found = [each for first, second, _ in pairs for each in (first, second)]
        return Evaluation.of_twins(project.scheme, found)
    if origin == "out-of-fold":
        return _out_of_fold(project, run)
    return held_out(project, run, origin, rounds.active(project))


def held_out(
    project: Project, run: Runner, split: Literal["validation", "test"], chosen: rounds.Round | None
) -> Evaluation | None:
    """A round on a held-out split; with no round, the base model's own head."""
    spec = training.ensure_weights(project, run, chosen) if chosen else models.base(project)
    if spec is None:
        return None
    known = leaks.of_round(project, chosen) if chosen else leaks.of_base(project, spec.base)
    found = leaks.fair(project, split, known, chosen.base.name if chosen else project.desk.base)
    if not found:
        return None
    reading = run(Read(project.scheme, spec, _NO_LABELS, [each.input for each in found]))
    if reading is None:
        return None
    title = models.Speaker(spec, chosen).title()
    left_out = len(models.labeled(project, split)) - len(found)
    return Evaluation(project.scheme, split, title, found, reading.layers, left_out)


def caveat(project: Project) -> str:
    """PhraseBank's sentences are known for what they are only when they come in its own files."""
    chosen = rounds.active(project)
    if (chosen.base.name if chosen else project.desk.base) != hub.DEFAULT_MODEL:
        return ""
    return "FinBERT was trained on PhraseBank: no score on those sentences is held-out."


def view(project: Project, run: Runner, text: Text, *, words: bool = False) -> View | None:
    speaker = models.speaker(project)
    reading = run(
        Read(project.scheme, speaker.spec, models.stand_in_labels(project, speaker), [text])
    )
    if reading is None:
        return None
    influences = (
        run(Explain(speaker.spec, text)) if words and speaker.spec and reading.is_neural else []
    )
    title = speaker.title("model" if reading.is_neural else "words")
    return View(
        title,
        speaker.round.id if speaker.round else None,
        reading.layers[0],
        reading.cut_short[0],
        influences,
    )


def groups(project: Project, evaluation: Evaluation) -> list[Group]:
    """The score within each class, agreement tier, source, period and kind of hard sentence."""
    scheme = project.scheme
    places = sentences.rows_of(project.database, [each.id for each in evaluation.sentences])
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, each in enumerate(evaluation.sentences):
        members["Class"][scheme.classes[scheme.band(each.value or 0)]].append(place)
        members["Agreement"][f"{each.agreement}%" if each.agreement else "not stated"].append(place)
        for row in places.get(each.id, [])[:1]:
            members["Source"][json.loads(row.extra or "{}").get("source") or row.document].append(
                place
            )
            if row.date:
                members["Period"][f"{row.date[:4]} Q{(int(row.date[5:7]) + 2) // 3}"].append(place)
        for name, matches in SLICES.items():
            if matches(each.text):
                members["Hard cases"][name].append(place)

    def score(chosen: list[int]) -> Estimate | None:
        if len(chosen) < metrics.FEWEST_IN_GROUP:
            return None
        found = metrics.estimate(scheme, evaluation.truth[chosen], evaluation.predicted[chosen])
        return found[scheme.group_metric]

    return [
        Group(by, name, chosen, score(chosen))
        for by in ("Class", "Hard cases", "Agreement", "Source", "Period")
        for name, chosen in sorted(sorted(members[by].items(), key=lambda item: -len(item[1]))[:20])
    ]


def changes(new: Evaluation, old: Evaluation) -> tuple[list[int], list[int]]:
    """The places in `new` of the sentences that it fixed, and of those that it broke."""
    was_wrong = {old.sentences[place].id for place in old.wrong}
    compared, is_wrong = {each.id for each in old.sentences}, set(new.wrong.tolist())
    fixed = [
        p for p, each in enumerate(new.sentences) if each.id in was_wrong and p not in is_wrong
    ]
    return fixed, [p for p in new.wrong.tolist() if new.sentences[p].id in compared - was_wrong]


def _offered(project: Project) -> Evaluation | None:
    said = annotations.offered_predictions(project.database)
    found = [
        s
        for s in sentences.each(project.database, list(said))
        if s.value is not None and s.split != "test"
    ]
    if not found:
        return None
    layers = np.array([said[each.id] for each in found])[:, None]
    return Evaluation(project.scheme, "offered", "the model of the time", found, layers)


def _out_of_fold(project: Project, run: Runner) -> Evaluation | None:
    found, base = models.labeled(project, "train"), models.base(project)
    if len(found) < FEWEST_LABELS or base is None:
        return None
    examples = Examples.of((each.input, each.value, each.agreement) for each in found)
    outputs = run(OutOfFold(project.scheme, base, examples))
    return Evaluation(project.scheme, "out-of-fold", "the other labels", found, outputs[:, None])
