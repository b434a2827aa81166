"""The single experiments that studies are made of. Each is scored on validation data."""

import time
from collections.abc import Callable

import numpy as np
import torch

from annotator.worker.jobs import models
from annotator.worker.orders import Adapt, Outcome, Trial
from model_core import lexicon, metrics
from model_core.arrays import Floats
from model_core.neural import adaptation, recurrent, training
from model_core.neural.model import Model
from model_core.neural.probes import ridge
from model_core.progress import Report
from model_core.wordcounts import WordCounts


def adapt(order: Adapt, report: Report) -> metrics.Perplexity:
    encoder = models.encoder_of(order.base)
    return adaptation.adapt(encoder, order.texts, order.folder, epochs=order.epochs, report=report)


def fine_tune(order: Trial, report: Report) -> list[Outcome]:
    scheme, validation, encoder = order.scheme, order.validation, models.encoder_of(order.base)
    targets = torch.tensor(scheme.targets(validation.values), dtype=torch.float32)
    curve: list[float] = []
    checking = 0.0

    def check(epoch: int, model: Callable[[], Model]) -> None:
        nonlocal checking
        paused_at = time.monotonic()
        curve.append(
            training.losses(model().trace(validation.texts, report).logits, targets).mean().item()
        )
        checking += time.monotonic() - paused_at

    # The frozen layers are read first, so that each trial's time is its training alone.
    recipe = training.resolve(order.recipe, encoder, scheme, len(order.examples))
    encoder.remember(
        encoder.base.tokenize(order.examples.texts, recipe.max_length),
        encoder.cut_for(recipe.layers),
        report,
    )
    began = time.monotonic()
    after_epoch = check if order.with_curve else lambda epoch, model: None
    model = training.fine_tune(
        encoder, scheme, order.examples, recipe, report=report, after_epoch=after_epoch
    )
    seconds = time.monotonic() - began - checking
    outcome = _outcome(order, scheme.values(model.read(validation.texts, report).outputs), seconds)
    return [outcome._replace(curve=curve)]


def each_layer(order: Trial, report: Report) -> list[Outcome]:
    """A linear classifier on each layer of the fine-tuned model, trained on the labels."""
    model = training.fine_tune(
        models.encoder_of(order.base), order.scheme, order.examples, order.recipe, report=report
    )
    seen, unseen = (
        model.trace(part.texts, report).pooled for part in (order.examples, order.validation)
    )
    inputs = {f"Layer {n + 1}": (n + 1, seen[:, n], unseen[:, n]) for n in range(seen.shape[1])}
    outcomes = [_linear(order, a, b)._replace(name=name, x=x) for name, (x, a, b) in inputs.items()]
    return [
        *outcomes,
        _linear(order, seen.float().mean(1), unseen.float().mean(1))._replace(name="Mean of all"),
    ]


def head_only(order: Trial, report: Report) -> list[Outcome]:
    frozen = Model.untouched(models.encoder_of(order.base), order.scheme, order.recipe.max_length)
    seen, unseen = (
        frozen.trace(part.texts, report).pooled[:, -1]
        for part in (order.examples, order.validation)
    )
    return [_linear(order, seen, unseen)]


def untouched(order: Trial, report: Report) -> list[Outcome]:
    """The base's own head; or, if it has none, a linear one on its frozen output."""
    if model := models.model_of(order.base):
        return [
            _outcome(
                order, order.scheme.values(model.read(order.validation.texts, report).outputs), 0
            )
        ]
    return [
        each._replace(name=f"{each.name}, with a linear head") for each in head_only(order, report)
    ]


def word_list(order: Trial, report: Report) -> list[Outcome]:
    assert order.lexicon is not None
    scheme = order.scheme
    found = lexicon.polarity(order.lexicon, [each.text for each in order.validation.texts])
    nearest = np.abs(np.sign(found)[:, None] - scheme.polarity).argmin(1).astype(float)
    return [_outcome(order, found if scheme.continuous else nearest, 0)]


def word_counts(order: Trial, report: Report) -> list[Outcome]:
    began = time.monotonic()
    outputs = WordCounts(order.scheme, order.examples).read(order.validation.texts).outputs
    return [_outcome(order, order.scheme.values(outputs), time.monotonic() - began)]


def static_bilstm(order: Trial, report: Report, *, contextual: bool = False) -> list[Outcome]:
    encoder, began = models.encoder_of(order.base), time.monotonic()
    outputs = recurrent.bilstm_outputs(
        encoder,
        order.scheme,
        order.examples,
        order.validation.texts,
        contextual=contextual,
        report=report,
    )
    return [_outcome(order, order.scheme.values(outputs), time.monotonic() - began)]


def contextual_bilstm(order: Trial, report: Report) -> list[Outcome]:
    return static_bilstm(order, report, contextual=True)


def _linear(order: Trial, seen: torch.Tensor, unseen: torch.Tensor) -> Outcome:
    began = time.monotonic()
    fit = ridge(
        seen,
        torch.tensor(order.scheme.targets(order.examples.values), dtype=torch.float32),
        penalty=1,
    )
    return _outcome(
        order,
        order.scheme.values((unseen.float() @ fit.weight + fit.bias).numpy()),
        time.monotonic() - began,
    )


def _outcome(order: Trial, predicted: Floats, seconds: float) -> Outcome:
    scores = metrics.estimate(order.scheme, order.validation.values, predicted)
    return Outcome(order.name, scores, round(seconds, 1))
