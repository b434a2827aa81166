"""How a model does on sentences whose labels it was not given."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from annotator.core.embeddings import similar
from annotator.core.learning import jobs, leaks, models, rounds, training
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Sentence
from annotator.worker.runner import Runner
from model_core import hub, metrics
from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.examples import Examples
from model_core.metrics import Estimate
from model_core.recipe import MIN_LABELS
from model_core.schemes import Scheme
from model_core.slices import SLICES
from model_core.texts import Text, show_id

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
    twins: Sequence[Sentence] = ()  # one for each sentence

    @classmethod
    def of_twins(cls, scheme: Scheme, pairs: Sequence[tuple[Sentence, Sentence]]) -> Evaluation:
        """Each sentence is set against its twin's label, as it would be against a prediction."""
        listed = [each for first, second in pairs for each in (first, second)]
        twins = [each for first, second in pairs for each in (second, first)]
        outputs = scheme.targets(np.array([each.value for each in twins], dtype=float))
        return cls(scheme, "twins", "their twins’ labels", listed, outputs[:, None], twins=twins)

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
        """The indices of the mistakes, the most confident first."""
        # Out of fold it is the label that is on trial, and not the prediction.
        order_by = self.scheme.doubts if self.origin == "out-of-fold" else self.scheme.boldness
        wrong = np.flatnonzero(self.scheme.bands(self.truth) != self.scheme.bands(self.predicted))
        return wrong[np.argsort(-order_by(self.truth, self.outputs)[wrong], kind="stable")]

    @cached_property
    def contrasting(self) -> list[int]:
        """The indices of the texts that have different labels for different targets."""
        classes: dict[str, set[int]] = defaultdict(set)
        for each in self.sentences:
            classes[each.text].add(self.scheme.band(each.value or 0))
        return [n for n, each in enumerate(self.sentences) if len(classes[each.text]) > 1]

    def relabeled(self, sentence: Sentence) -> Evaluation:
        """The same predictions, after one label has been corrected."""
        changed = [sentence if each.id == sentence.id else each for each in self.sentences]
        if self.twins:
            return self.of_twins(self.scheme, list(zip(changed[::2], changed[1::2], strict=True)))
        kept = [index for index, each in enumerate(changed) if each.value is not None]
        return replace(self, sentences=[changed[i] for i in kept], layers=self.layers[kept])

    def facts(self) -> dict[str, Any]:
        has_layers = self.layers.shape[1] > 1  # a base's head with no probes has none
        by_layer = enumerate(self.layer_scores if has_layers else [], 1)
        scheme, truth, predicted = self.scheme, self.truth, self.predicted
        confusion, targets = metrics.confusion(scheme, truth, predicted), None
        if some := self.contrasting:
            targets = {"n": len(some)} | metrics.measure(scheme, truth[some], predicted[some])
        return {
            "model": self.model,
            "n": len(self.truth),
            **{name: score.value for name, score in self.scores.items()},
            "left_out": self.left_out,
            "intervals": {name: [score.low, score.high] for name, score in self.scores.items()},
            "layers": [{"layer": n, self.scheme.layer_metric: score} for n, score in by_layer],
            "classes": dict(zip(scheme.classes, metrics.by_class(confusion), strict=True)),
            "confusion": confusion.tolist(),
            "targets_disagree": targets,
        }

    @property
    def omission(self) -> str:
        return (
            f"Left out, as near-copies of what the model learned from: {self.left_out:,}."
            * bool(self.left_out)
        )


class Group(NamedTuple):
    by: str
    name: str
    indices: list[int]
    score: Estimate | None  # None for too few


class View(NamedTuple):
    """What the active model says about one text."""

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
        return Evaluation.of_twins(project.scheme, similar.Finder(project, run).twins())
    if origin == "out-of-fold":
        return _out_of_fold(project, run)
    return held_out(project, run, origin, rounds.active(project))


def required(project: Project, run: Runner, origin: Origin) -> Evaluation:
    """As `evaluate`, but it downloads what it needs, and says why there is no result."""
    if origin == "twins":
        run.fetch(project.settings.search_encoder)
    elif origin != "offered" and not rounds.active(project):
        models.fetch_base(project, run)
    if found := evaluate(project, run, origin):
        return found
    if origin in ("test", "validation") and not rounds.active(project):
        raise UserError("There is no trained model yet. Label some sentences, then train.")
    if origin in ("test", "validation") and models.labeled(project, origin):
        raise UserError(
            f"The model, or its base, has learned from every {origin} sentence or a near-copy of "
            "it, so none can be scored."
        )
    raise UserError(f"There are too few {origin} labels yet. Label more sentences.")


def scored(project: Project, run: Runner, split: Literal["validation", "test"]) -> Evaluation:
    """The active model on a held-out split. The user is told what qualifies its scores."""
    found = required(project, run, split)
    if (count := len(found.truth)) < metrics.MIN_TO_SCORE:
        run.tell(f"Only {count} {split} labels: too few for these scores to mean much.")
    for remark in filter(None, (found.omission, caveat(project))):
        run.tell(remark)
    return found


def mistakes(project: Project, run: Runner, origin: Origin) -> list[dict[str, Any]]:
    """The most confident first."""
    found, label = required(project, run, origin), project.scheme.label
    return [
        {
            "id": show_id(found.sentences[index].id),
            "label": label(found.truth[index]),
            "predicted": label(found.predicted[index]),
            "text": found.sentences[index].text,
            "target": found.sentences[index].target or None,
        }
        for index in found.wrong
        if not project.reader.is_awaited(found.sentences[index])
    ]


def held_out(
    project: Project, run: Runner, split: Literal["validation", "test"], chosen: rounds.Round | None
) -> Evaluation | None:
    """A round on a held-out split; with no round, the base model's own head."""
    spec = training.ensure_weights(project, run, chosen) if chosen else models.base(project)
    if spec is None:
        return None
    known = leaks.of_round(project, chosen) if chosen else leaks.of_base(project, spec.base)
    found = leaks.fair(project, split, known, chosen.base.name if chosen else project.settings.base)
    if not found:
        return None
    texts = [each.input for each in found]
    predictions = run(partial(jobs.predict_by_layer, project.scheme, spec, _NO_LABELS, texts))
    if predictions is None:
        return None
    title = models.ActiveModel(spec, chosen).title()
    left_out = len(models.labeled(project, split)) - len(found)
    return Evaluation(project.scheme, split, title, found, predictions.layers, left_out)


def caveat(project: Project) -> str:
    """PhraseBank's sentences are known for what they are only when they come in its own files."""
    chosen = rounds.active(project)
    if (chosen.base.name if chosen else project.settings.base) != hub.DEFAULT_MODEL:
        return ""
    return "FinBERT was trained on PhraseBank: no score on those sentences is held-out."


def view(project: Project, run: Runner, text: Text, *, words: bool = False) -> View | None:
    model = models.active_model(project)
    if (found := models.predict_by_layer(project, run, model, [text])) is None:
        return None
    influences = []
    if words and model.spec and found.is_neural:
        influences = run(partial(jobs.explain, model.spec, text))
    title = model.title("model" if found.is_neural else "words")
    round_id = model.round.id if model.round else None
    return View(title, round_id, found.layers[0], found.cut_short[0], influences)


def groups(project: Project, evaluation: Evaluation) -> list[Group]:
    """The score within each class, agreement tier, source, period and kind of hard sentence."""
    scheme = project.scheme
    rows = sentences.rows_of(project.database, [each.id for each in evaluation.sentences])
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, each in enumerate(evaluation.sentences):
        members["Class"][scheme.class_of(each.value or 0)].append(index)
        members["Agreement"][f"{each.agreement}%" if each.agreement else "not stated"].append(index)
        for row in rows.get(each.id, [])[:1]:
            source = json.loads(row.extra or "{}").get("source") or row.document
            members["Source"][source].append(index)
            if row.date:
                members["Period"][f"{row.date[:4]} Q{(int(row.date[5:7]) + 2) // 3}"].append(index)
        for name, matches in SLICES.items():
            if matches(each.text):
                members["Hard cases"][name].append(index)
    if evaluation.contrasting:
        members["Hard cases"]["Targets disagree"] = evaluation.contrasting

    def score(chosen: list[int]) -> Estimate | None:
        if len(chosen) < metrics.MIN_IN_GROUP:
            return None
        found = metrics.estimate(scheme, evaluation.truth[chosen], evaluation.predicted[chosen])
        return found[scheme.group_metric]

    return [
        Group(by, name, chosen, score(chosen))
        for by in ("Class", "Hard cases", "Agreement", "Source", "Period")
        for name, chosen in sorted(sorted(members[by].items(), key=lambda item: -len(item[1]))[:20])
    ]


def changes(new: Evaluation, old: Evaluation) -> tuple[list[int], list[int]]:
    """The indices in `new` of the sentences that it fixed, and of those that it broke."""
    was_wrong = {old.sentences[index].id for index in old.wrong}
    compared, is_wrong = {each.id for each in old.sentences}, set(new.wrong.tolist())
    fixed = [
        p for p, each in enumerate(new.sentences) if each.id in was_wrong and p not in is_wrong
    ]
    return fixed, [p for p in new.wrong.tolist() if new.sentences[p].id in compared - was_wrong]


def _offered(project: Project) -> Evaluation | None:
    said = annotations.offered_predictions(project.database)
    offered = sentences.each(project.database, list(said))
    found = [each for each in offered if each.value is not None and each.split != "test"]
    if not found:
        return None
    layers = np.array([said[each.id] for each in found])[:, None]
    return Evaluation(project.scheme, "offered", "the model of the time", found, layers)


def _out_of_fold(project: Project, run: Runner) -> Evaluation | None:
    found, base = models.labeled(project, "train"), models.base(project)
    if len(found) < MIN_LABELS or base is None:
        return None
    examples = Examples.of((each.input, each.value, each.agreement) for each in found)
    outputs = run(partial(jobs.out_of_fold, project.scheme, base, examples))
    return Evaluation(project.scheme, "out-of-fold", "the other labels", found, outputs[:, None])
