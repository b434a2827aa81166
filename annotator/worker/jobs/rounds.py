"""Training a round, and exporting one."""

from annotator.worker.jobs import models
from annotator.worker.orders import CudaFault, ExportModel, Train, Trained
from model_core import metrics
from model_core.arrays import Floats
from model_core.neural import checkpoint, hardware, training
from model_core.neural.model import Model
from model_core.progress import Progress, Report

_PROBE_SENTENCES = 1000  # the shortlist, topped up from the training set


def train(order: Train, report: Report) -> Trained:
    scheme, validation, shortlist = order.scheme, order.validation, order.shortlist
    report(Progress("Loading the model"))
    encoder = models.encoder_of(order.base)
    recipe = training.resolve(order.recipe, encoder, scheme, len(order.examples))
    losses: list[float] = []

    def watching(progress: Progress) -> None:
        losses.extend([] if progress.loss is None else [round(progress.loss, 4)])
        report(progress)

    model, epoch, checked = training.fine_tune_and_validate(
        encoder, scheme, order.examples, validation, recipe, seed=order.seed, report=watching
    )
    top_up = order.examples.texts[: max(_PROBE_SENTENCES - len(shortlist.ids), 100)]
    reading = model.learn_probes(model.trace([*shortlist.texts, *top_up], report))
    order.weights.parent.mkdir(parents=True, exist_ok=True)
    model.save(order.weights, recipe.layers)

    scores, layer_scores, promoted = {}, [], True
    if checked is not None:
        by_layer = scheme.values(model.reading(checked).layers).T
        scores = metrics.estimate(scheme, validation.values, by_layer[-1])
        layer_scores = [metrics.layer_score(scheme, validation.values, each) for each in by_layer]
        if order.holder and (holder := models.model_of(order.holder)):
            held = _values(holder, order, report)
            promoted = not metrics.is_clearly_worse(scheme, validation.values, by_layer[-1], held)
    ranked = None
    if promoted and shortlist.ids:
        from annotator.worker.jobs import ranking  # small-text takes seconds to import

        ranked = ranking.ranked(scheme, shortlist, reading.first(len(shortlist.ids)), "model")
    ran_on = str(encoder.hardware)
    return Trained(
        recipe, epoch, encoder.base.depth, ran_on, losses, scores, layer_scores, promoted, ranked
    )


def export(order: ExportModel, report: Report) -> None:
    report(Progress("Writing the model"))
    checkpoint.export(models.required(order.model), order.folder)


def cuda_fault(order: CudaFault, report: Report) -> str | None:
    return hardware.cuda_fault()


def _values(model: Model, order: Train, report: Report) -> Floats:
    return order.scheme.values(model.read(order.validation.texts, report).outputs)
