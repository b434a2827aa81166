"""Ordering a shortlist by how much each label would teach."""

import numpy as np

from annotator.files import published
from annotator.worker.jobs import models
from annotator.worker.jobs.scoring import word_counts
from annotator.worker.orders import Pick, Rank, Ranked, Shortlist, Sweep
from model_core import acquisition
from model_core.arrays import Floats
from model_core.progress import Report
from model_core.reading import Reading
from model_core.schemes import Scheme

QUEUE_LENGTH = 300


def rank(order: Rank, report: Report) -> Ranked:
    shortlist = order.shortlist
    if not shortlist.ids:
        return Ranked([], [], "variety")
    if order.model and (model := models.model_of(order.model)):
        trace = model.trace(shortlist.texts, report)
        reading = model.reading(trace)
        if model.probes is None and (path := models.round_zero_file(order.model)):
            reading = model.learn_probes(trace)
            with published(path, replace=True) as draft:
                model.save(draft, 0)
        return ranked(order.scheme, shortlist, reading, "model")
    if words := word_counts(order.scheme, order.labels):
        return ranked(order.scheme, shortlist, words.read(shortlist.texts), "words")
    texts = [text.text for text in shortlist.texts]
    if shortlist.strategy == "random":
        picks = acquisition.at_random(len(texts), QUEUE_LENGTH, shortlist.seed)
    else:
        picks = acquisition.varied(texts, QUEUE_LENGTH, shortlist.seed)
    queue = [Pick(shortlist.ids[place], reason, None) for place, reason in picks]
    return Ranked(queue, list(shortlist.ids), "variety")


def ranked(scheme: Scheme, shortlist: Shortlist, reading: Reading, by: str) -> Ranked:
    probabilities = reading.probabilities(scheme)
    texts = [text.text for text in shortlist.texts]
    picks = acquisition.rank(
        shortlist.strategy,
        scheme,
        texts,
        probabilities,
        reading.vectors,
        QUEUE_LENGTH,
        shortlist.seed,
    )
    layers = reading.layers.astype(float).round(4)
    queue = [
        Pick(shortlist.ids[place], reason, layers[place].tolist(), reading.cut_short[place])
        for place, reason in picks
    ]
    return Ranked(queue, [shortlist.ids[place] for place in _by_doubt(probabilities)], by)


def sweep(order: Sweep, report: Report) -> list[int]:
    """Nothing is cached: a million sentences would write 60 GB to learn which few to keep."""
    model = models.model_of(order.model)
    if model is None:
        return []
    reading = model.reading(model.trace(order.texts, report, keep=False))
    return _by_doubt(reading.probabilities(model.scheme))


def _by_doubt(probabilities: Floats) -> list[int]:
    order: list[int] = np.argsort(probabilities.max(1), kind="stable").tolist()
    return order
