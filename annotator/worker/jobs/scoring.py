"""What a model makes of given sentences."""

from dataclasses import replace

from annotator.worker.jobs import models, searching
from annotator.worker.orders import Explain, OutOfFold, Predict, Predicted, Read
from model_core.arrays import Floats
from model_core.embeddings.polarity import Axis, has_axis
from model_core.examples import Examples
from model_core.neural import attribution, shortcuts
from model_core.neural import out_of_fold as folds
from model_core.neural.layers import outputs_of
from model_core.progress import Report
from model_core.reading import Reader, Reading
from model_core.schemes import SCORE, Scheme

_FEWEST_FOR_WORDS = 10


def word_counts(scheme: Scheme, labels: Examples) -> Reader | None:
    if len(labels) < _FEWEST_FOR_WORDS or len(set(labels.values)) < 2:
        return None
    from model_core.wordcounts import WordCounts

    return WordCounts(scheme, labels)


def read(order: Read, report: Report) -> Reading | None:
    reader = (order.model and models.model_of(order.model)) or word_counts(
        order.scheme, order.labels
    )
    if not reader:
        return None
    reading = reader.read(order.texts, report)
    return replace(reading, vectors=reading.vectors[:, :0])  # the caller has no use for them


def explain(order: Explain, report: Report) -> list[tuple[int, int, float]]:
    model = models.model_of(order.model)
    return (
        [(*influence,) for influence in attribution.influences(model, order.text)] if model else []
    )


def predict(order: Predict, report: Report) -> Predicted:
    if order.model.scheme is None and has_axis(order.model.base):
        vectors = searching.embedder(order.model.base).encode(
            [t.text for t in order.texts], report=report
        )
        return Predicted(
            SCORE, Axis.load(order.model.base).scores(vectors)[:, None], [False] * len(vectors)
        )
    model = models.required(order.model)
    tokens = model.tokenize(order.texts)
    logits = (
        shortcuts.logits(model, tokens, report)
        if order.fast
        else model.fresh_logits(tokens, report)
    )
    return Predicted(model.scheme, outputs_of(logits).numpy(), [each.cut_short for each in tokens])


def out_of_fold(order: OutOfFold, report: Report) -> Floats:
    return folds.predictions(models.encoder_of(order.base), order.scheme, order.examples, report)
