"""Comparing sentence encoders, and tuning one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from annotator.worker.embedding_orders import (
    Gain,
    Judge,
    TunePolarity,
    TuneRetrieval,
    WriteQuestions,
)
from annotator.worker.jobs import models
from annotator.worker.orders import ModelSpec
from model_core.arrays import Floats
from model_core.embeddings import scores
from model_core.embeddings.encoders import Embedder
from model_core.embeddings.polarity import Axis
from model_core.embeddings.tasks import Passage, Task
from model_core.neural.hardware import best_hardware
from model_core.progress import Progress, Report
from model_core.texts import Text

_Encode = Callable[[Sequence[str], str, Report], Floats]
_NEIGHBORS = 5
_MOST_KEPT, _CHUNK = 50_000, 8192
_READ = 8000  # characters; past a round's last token


def judge(order: Judge, report: Report) -> dict[str, float]:
    report(Progress("Loading the encoder"))
    if order.encoder is None:
        return scores.evaluate(order.task, scores.bag_of_words)
    encode, known = _encoder(order.encoder)
    if len(known) > _MOST_KEPT:
        known.clear()

    def vectors(texts: Sequence[str], role: str) -> Floats:
        if new := [text for text in dict.fromkeys(texts) if (role, text) not in known]:
            known.update(
                zip(((role, text) for text in new), encode(new, role, report), strict=True)
            )
        return np.array([known[role, text] for text in texts])

    return scores.evaluate(order.task, lambda a, b: (vectors(a, "query"), vectors(b, "document")))


@lru_cache(1)
def _encoder(spec: Path | ModelSpec) -> tuple[_Encode, dict[tuple[str, str], Floats]]:
    """With the vectors that it has made: the tasks from one set of labels share their texts."""
    if isinstance(spec, Path):
        return Embedder(spec, best_hardware()).encode, {}

    def first_tokens(texts: Sequence[str], role: str, report: Report) -> Floats:
        inputs, model = [Text(text[:_READ]) for text in texts], models.required(spec)
        parts = (inputs[start : start + _CHUNK] for start in range(0, len(inputs), _CHUNK))
        return normalize(
            np.vstack(
                [model.trace(part, report, keep=False).pooled[:, -1].float() for part in parts]
            )
        )

    return first_tokens, {}


def tune_polarity(order: TunePolarity, report: Report) -> list[Gain]:
    from model_core.embeddings import tuning  # sentence-transformers takes seconds to import

    learning = order.learning

    def measure(folder: Path) -> tuple[Floats, list[float]]:
        embedder = Embedder(folder, best_hardware())
        vectors = embedder.encode(learning.texts, report=report)
        voters = KNeighborsClassifier(_NEIGHBORS).fit(vectors, learning.classes)
        return vectors, [
            voters.score(embedder.encode(part.texts, report=report), part.classes)
            for part in order.held_out.values()
        ]

    _, before = measure(order.base)
    tuner = tuning.Tuner(order.base, best_hardware(), order.seed)
    recipe = replace(tuning.POLARITY, epochs=order.epochs or tuning.POLARITY.epochs)
    tuner.by_polarity(learning.texts, learning.polarities, recipe, report)
    tuner.save(order.folder)
    vectors, after = measure(order.folder)
    Axis.fit(learning.texts, vectors, learning.polarities).save(order.folder)
    return [
        Gain("neighbor_accuracy", split, len(part.texts), old, new)
        for (split, part), old, new in zip(order.held_out.items(), before, after, strict=True)
    ]


def tune_retrieval(order: TuneRetrieval, report: Report) -> list[Gain]:
    from model_core.embeddings import tuning

    task = Task("", "retrieval", order.held_out)
    ((metric, before),) = judge(Judge(task, order.base), report).items()
    tuner = tuning.Tuner(order.base, best_hardware(), order.seed)
    recipe = replace(tuning.RETRIEVAL, epochs=order.epochs or tuning.RETRIEVAL.epochs)
    tuner.for_retrieval(order.learning, recipe, report)
    tuner.save(order.folder)
    after = judge(Judge(task, order.folder), report)[metric]
    return [Gain(metric, "held-out", task.size, before, after)]


def write_questions(order: WriteQuestions, report: Report) -> list[Passage]:
    from model_core.embeddings import questions

    report(Progress("Loading the instruction model"))
    return questions.write_questions(order.writer, order.texts, best_hardware(), report)
