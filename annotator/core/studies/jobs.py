"""The single experiments that studies are made of. Each is scored on validation data."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

lazy import torch
lazy from torch import Tensor

from annotator.core.learning.model_spec import ModelSpec
from model_core import lexicon, metrics
from model_core.arrays import Floats
from model_core.examples import Examples
from model_core.metrics import Estimate
from model_core.predictions import Predictor
from model_core.progress import Report
from model_core.recipe import Recipe
from model_core.schemes import Scheme
from model_core.texts import Text
lazy from model_core.neural import adaptation, training
lazy from model_core.neural.model import Model
lazy from model_core.neural.probes import ridge
lazy from model_core.neural.recurrent import bilstm_outputs
lazy from model_core.wordcounts import WordCounts


class Outcome(NamedTuple):
    name: str
    scores: dict[str, Estimate]
    seconds: float | None
    x: float | None = None  # the layer, the number of layers or the number of labels
    curve: Sequence[float] = ()  # the validation loss after each epoch
    base: str | None = None  # the folder of a base that was made for it


@dataclass(frozen=True)
class Trial:
    """What every experiment is given."""

    scheme: Scheme
    base: ModelSpec
    recipe: Recipe
    examples: Examples
    validation: Examples
    name: str = ""

    def outcome(self, predicted: Floats, seconds: float = 0) -> Outcome:
        scores = metrics.estimate(self.scheme, self.validation.values, predicted)
        return Outcome(self.name, scores, round(seconds, 1))

    def values(self, predictor: Predictor, report: Report) -> Floats:
        return self.scheme.values(predictor.read(self.validation.texts, report).outputs)


def adapt(
    base: ModelSpec, texts: Sequence[Text], folder: Path, epochs: int, report: Report
) -> metrics.Perplexity:
    return adaptation.adapt(base.encoder(), texts, folder, epochs=epochs, report=report)


def fine_tune(trial: Trial, *, with_curve: bool = False, report: Report) -> list[Outcome]:
    scheme, examples, encoder = trial.scheme, trial.examples, trial.base.encoder()
    targets = torch.tensor(scheme.targets(trial.validation.values), dtype=torch.float32)
    curve: list[float] = []
    checking = 0.0

    def check(epoch: int, model: Callable[[], Model]) -> None:
        nonlocal checking
        if with_curve:
            paused_at = time.monotonic()
            logits = model().trace(trial.validation.texts, report).logits
            curve.append(training.losses(logits, targets).mean().item())
            checking += time.monotonic() - paused_at

    # The frozen layers are read first, so that each trial's time is its training alone.
    recipe = training.resolve(trial.recipe, encoder, scheme, len(examples))
    tokens = encoder.base.tokenize(examples.texts, recipe.max_length)
    encoder.remember(tokens, encoder.cut_for(recipe.layers), report)
    began = time.monotonic()
    model = training.fine_tune(encoder, scheme, examples, recipe, report=report, after_epoch=check)
    seconds = time.monotonic() - began - checking
    return [trial.outcome(trial.values(model, report), seconds)._replace(curve=curve)]


def each_layer(trial: Trial, report: Report) -> list[Outcome]:
    """A linear classifier on each layer of the fine-tuned model, trained on the labels."""
    encoder = trial.base.encoder()
    model = training.fine_tune(encoder, trial.scheme, trial.examples, trial.recipe, report=report)
    seen, unseen = _pooled(trial, model, report)
    layers = [
        _linear(trial, seen[:, n], unseen[:, n])._replace(name=f"Layer {n + 1}", x=n + 1)
        for n in range(seen.shape[1])
    ]
    mean = _linear(trial, seen.float().mean(1), unseen.float().mean(1))
    return [*layers, mean._replace(name="Mean of all")]


def head_only(trial: Trial, report: Report) -> list[Outcome]:
    frozen = Model.untouched(trial.base.encoder(), trial.scheme, trial.recipe.max_length)
    seen, unseen = _pooled(trial, frozen, report)
    return [_linear(trial, seen[:, -1], unseen[:, -1])]


def untouched(trial: Trial, report: Report) -> list[Outcome]:
    """The base's own head; or, if it has none, a linear one on its frozen output."""
    if model := trial.base.load():
        return [trial.outcome(trial.values(model, report))]
    (outcome,) = head_only(trial, report)
    return [outcome._replace(name=f"{trial.name}, with a linear head")]


def word_list(trial: Trial, words: lexicon.Lexicon, report: Report) -> list[Outcome]:
    polarity = lexicon.polarity(words, [each.text for each in trial.validation.texts])
    return [trial.outcome(trial.scheme.values_of_polarity(polarity))]


def word_counts(trial: Trial, report: Report) -> list[Outcome]:
    began = time.monotonic()
    predicted = trial.values(WordCounts(trial.scheme, trial.examples), report)
    return [trial.outcome(predicted, time.monotonic() - began)]


def bilstm(trial: Trial, *, contextual: bool, report: Report) -> list[Outcome]:
    encoder, scheme, texts = trial.base.encoder(), trial.scheme, trial.validation.texts
    began = time.monotonic()
    outputs = bilstm_outputs(
        encoder, scheme, trial.examples, texts, contextual=contextual, report=report
    )
    return [trial.outcome(scheme.values(outputs), time.monotonic() - began)]


def _pooled(trial: Trial, model: Model, report: Report) -> list[Tensor]:
    """[n, depth, H], for the training labels and for the validation labels."""
    return [model.trace(part.texts, report).pooled for part in (trial.examples, trial.validation)]


def _linear(trial: Trial, seen: Tensor, unseen: Tensor) -> Outcome:
    began = time.monotonic()
    targets = torch.tensor(trial.scheme.targets(trial.examples.values), dtype=torch.float32)
    fit = ridge(seen, targets, penalty=1)
    outputs = unseen.float() @ fit.weight + fit.bias
    return trial.outcome(trial.scheme.values(outputs.numpy()), time.monotonic() - began)
