"""Comparing sentence encoders, and tuning one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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

_NEIGHBORS = 5
_READ = 8000  # characters; past a round's last token


def judge(order: Judge, report: Report) -> dict[str, float]:
    report(Progress("Loading the encoder"))
    spec = order.encoder
    if spec is None:
        return scores.evaluate(order.task, scores.bag_of_words)
    if isinstance(spec, ModelSpec):
        model = models.required(spec)

        def vectors(texts: Sequence[str], role: str, report: Report) -> Floats:
            trace = model.trace([Text(text[:_READ]) for text in texts], report, keep=False)
            found = trace.pooled[:, -1].float().numpy()
            return normalize(found) if len(texts) else found

        encode = vectors
    else:
        encode = Embedder(spec, best_hardware()).encode
    return scores.evaluate(
        order.task, lambda a, b: (encode(a, "query", report), encode(b, "document", report))
    )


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
    Axis.fit(vectors, learning.polarities).save(order.folder)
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
