"""Training, ranking and explaining. A job opens no database, and imports torch when it runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from annotator.core.learning.model_spec import ModelSpec
from annotator.files import published
from model_core import metrics, targets
from model_core.arrays import Floats
from model_core.examples import Examples, Lessons
from model_core.metrics import Estimate
from model_core.predictions import Predictions, Predictor
from model_core.progress import Progress, Report
from model_core.recipe import Recipe
from model_core.schemes import Scheme
from model_core.texts import Text
lazy from model_core import acquisition
lazy from model_core.neural import attribution, hardware, training
lazy from model_core.neural.out_of_fold import predictions
lazy from model_core.wordcounts import WordCounts

QUEUE_LENGTH = 300
_PROBE_SENTENCES = 1000  # the shortlist, topped up from the training set
_MIN_FOR_WORDS = 10  # labels

RankedBy = Literal["model", "words", "variety"]


class Shortlist(NamedTuple):
    ids: Sequence[int]
    texts: Sequence[Text]
    strategy: str
    seed: int = 0


class Pick(NamedTuple):
    id: int
    reason: str
    layers: list[list[float]] | None  # [depth, width]
    cut_short: bool = False


class Ranked(NamedTuple):
    picks: list[Pick]
    by_doubt: list[int]  # the whole shortlist, the least certain first
    by: RankedBy


class Trained(NamedTuple):
    recipe: Recipe
    epoch: int
    depth: int
    hardware: str
    losses: list[float]
    scores: dict[str, Estimate]
    layer_scores: list[float]
    promoted: bool
    ranked: Ranked | None


def train(
    scheme: Scheme,
    base: ModelSpec,
    recipe: Recipe,
    seed: int,
    examples: Examples,
    validation: Examples,
    weights: Path,
    *,
    lessons: Lessons | None = None,
    shortlist: Shortlist | None = None,
    incumbent: ModelSpec | None = None,
    report: Report,
) -> Trained:
    """Train a round, and save it at `weights`. Unless it clearly loses to the `incumbent`, it is
    promoted and ranks the `shortlist`."""
    report(Progress("Loading the model"))
    encoder = base.encoder()
    lessons = targets.with_contrasts(scheme, examples, lessons, seed)
    recipe = training.resolve(recipe, encoder, scheme, len(examples), lessons)
    losses: list[float] = []

    def note_loss(progress: Progress) -> None:
        if progress.loss is not None:
            losses.append(round(progress.loss, 4))
        report(progress)

    model, epoch, validated = training.fine_tune_and_validate(
        encoder, scheme, examples, validation, recipe, lessons=lessons, seed=seed, report=note_loss
    )
    listed = shortlist.texts if shortlist else []
    others = [*examples.texts, *(lessons.texts if lessons else ())]
    top_up = others[: max(_PROBE_SENTENCES - len(listed), 100)]
    predictions = model.learn_probes(model.trace([*listed, *top_up], report))
    weights.parent.mkdir(parents=True, exist_ok=True)
    model.save(weights, recipe.layers)

    scores, layer_scores, promoted = {}, [], True
    if validated is not None:
        by_layer = scheme.values(model.predictions(validated).layers).T
        scores = metrics.estimate(scheme, validation.values, by_layer[-1])
        layer_scores = [metrics.layer_score(scheme, validation.values, each) for each in by_layer]
        if incumbent and (rival := incumbent.load()):
            theirs = scheme.values(rival.read(validation.texts, report).outputs)
            promoted = not metrics.is_clearly_worse(scheme, validation.values, by_layer[-1], theirs)
    ranked = None
    if promoted and shortlist and listed:
        ranked = _ranked(scheme, shortlist, predictions.first(len(listed)))
    depth, hardware = encoder.base.depth, str(encoder.hardware)
    return Trained(recipe, epoch, depth, hardware, losses, scores, layer_scores, promoted, ranked)


def rank(
    scheme: Scheme, spec: ModelSpec | None, labels: Examples, shortlist: Shortlist, report: Report
) -> Ranked:
    """By the model; without one, by word counts on the `labels`; without those, for variety."""
    if not shortlist.ids:
        return Ranked([], [], "variety")
    if spec and (model := spec.load()):
        trace = model.trace(shortlist.texts, report)
        if model.probes is not None or not (path := spec.probes_file()):
            return _ranked(scheme, shortlist, model.predictions(trace))
        predictions = model.learn_probes(trace)
        with published(path, replace=True) as draft:
            model.save(draft, 0)
        return _ranked(scheme, shortlist, predictions)
    if words := _word_counts(scheme, labels):
        return _ranked(scheme, shortlist, words.read(shortlist.texts))
    texts = [text.text for text in shortlist.texts]
    if shortlist.strategy == "random":
        queries = acquisition.at_random(len(texts), QUEUE_LENGTH, shortlist.seed)
    else:
        queries = acquisition.varied(texts, QUEUE_LENGTH, shortlist.seed)
    picks = [Pick(shortlist.ids[index], reason, None) for index, reason in queries]
    return Ranked(picks, list(shortlist.ids), "variety")


def sweep(spec: ModelSpec, texts: Sequence[Text], report: Report) -> list[int]:
    """The indices of these texts, the least certain first. Nothing is cached: a million sentences
    would write 60 GB to learn which few to keep."""
    if (model := spec.load()) is None:
        return []
    predictions = model.predictions(model.trace(texts, report, keep=False))
    return _by_doubt(predictions.probabilities(model.scheme))


def predict_by_layer(
    scheme: Scheme, spec: ModelSpec | None, labels: Examples, texts: Sequence[Text], report: Report
) -> Predictions | None:
    """None if there is no model yet, nor labels enough for word counts."""
    predictor = (spec and spec.load()) or _word_counts(scheme, labels)
    if not predictor:
        return None
    predictions = predictor.read(texts, report)
    return replace(predictions, vectors=predictions.vectors[:, :0])  # no caller needs them


def explain(spec: ModelSpec, text: Text, report: Report) -> list[tuple[int, int, float]]:
    """Where each word starts and ends, and how it moves the score."""
    return [(*influence,) for influence in attribution.influences(spec.require(), text)]


def out_of_fold(scheme: Scheme, base: ModelSpec, examples: Examples, report: Report) -> Floats:
    return predictions(base.encoder(), scheme, examples, report)


def cuda_fault(report: Report) -> str | None:
    return hardware.cuda_fault()


def _ranked(scheme: Scheme, shortlist: Shortlist, predictions: Predictions) -> Ranked:
    ids, texts, strategy, seed = shortlist
    probabilities, plain = predictions.probabilities(scheme), [text.text for text in texts]
    queries = acquisition.rank(
        strategy, scheme, plain, probabilities, predictions.vectors, QUEUE_LENGTH, seed
    )
    layers = predictions.layers.astype(float).round(4)
    picks = [
        Pick(ids[index], reason, layers[index].tolist(), predictions.cut_short[index])
        for index, reason in queries
    ]
    by_doubt = [ids[index] for index in _by_doubt(probabilities)]
    return Ranked(picks, by_doubt, "model" if predictions.is_neural else "words")


def _by_doubt(probabilities: Floats) -> list[int]:
    return np.argsort(probabilities.max(1), kind="stable").tolist()


def _word_counts(scheme: Scheme, labels: Examples) -> Predictor | None:
    if len(labels) < _MIN_FOR_WORDS or len(set(labels.values)) < 2:
        return None

    return WordCounts(scheme, labels)
