"""Searching a project's vectors, and comparing and tuning sentence encoders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from sklearn.neighbors import KNeighborsClassifier
lazy from sklearn.preprocessing import normalize

from annotator.core.learning.model_spec import ModelSpec
from annotator.files import lock
from model_core import hub
from model_core.arrays import Floats, Ints
from model_core.embeddings.polarity import Axis
from model_core.embeddings.tasks import Passage, Searches, Task
from model_core.progress import Progress, Report
from model_core.texts import Text
lazy from model_core.embeddings import atlas, questions, scores, tuning
lazy from model_core.embeddings.encoders import Embedder
lazy from model_core.embeddings.index import Index, unlike_twins
lazy from model_core.neural.hardware import best_hardware

_ALIKE = 0.85  # the cosine from which two sentences are expected to share a label
_NEIGHBORS = 5
_MAX_KEPT, _CHUNK = 50_000, 8192  # vectors
_MAX_LENGTH = 8000  # characters; past a round's last token
_Encode = Callable[[Sequence[str], str, Report], Floats]


class IndexSpec(NamedTuple):
    encoder: Path
    cache: Path

    def open(self) -> Index:
        name, width = _identity(self.encoder)
        path = self.cache / "vectors" / f"{name}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)  # the cache may be deleted at any time
        path.touch()
        return _opened(path, width, path.stat().st_size)


class Polarized(NamedTuple):
    texts: Sequence[str]
    polarities: Floats
    classes: Ints


class Gain(NamedTuple):
    metric: str
    split: str
    n: int
    before: float
    after: float


def unindexed(index: IndexSpec, ids: Sequence[int], report: Report) -> list[int]:
    return index.open().missing(ids)


def add(index: IndexSpec, ids: Sequence[int], texts: Sequence[str], report: Report) -> None:
    vectors = embedder(index.encoder).encode(texts, "document", report)
    opened = index.open()
    with lock(opened.path.with_suffix(".lock")):  # a command may be at work beside the window
        opened.add(ids, vectors)


def nearest(
    index: IndexSpec, text: str, role: str, count: int, among: Sequence[int] | None, report: Report
) -> list[tuple[int, float]]:
    """Ids and cosines. The `role` is "query", or "document" for a sentence among its like."""
    (vector,) = embedder(index.encoder).encode([text], role)
    return index.open().nearest(vector, count, among)


def twins(
    index: IndexSpec, ids: Sequence[int], labels: Ints, kinds: Ints, report: Report
) -> list[tuple[int, int, float]]:
    """The indices of sentences that are alike and of one kind, but labelled differently."""
    return unlike_twins(index.open().vectors(ids), labels, kinds, _ALIKE)


def draw_map(
    index: IndexSpec, ids: Sequence[int], texts: Sequence[str], report: Report
) -> tuple[Floats, Ints, list[str]]:
    """Each sentence's point and topic, and the topics' names."""
    report(Progress("Drawing the map"))
    points = atlas.lay_out(index.open().vectors(ids))
    return points, *atlas.topics(texts, points)


def score(task: Task, encoder: Path | ModelSpec | None, report: Report) -> dict[str, float]:
    """The `encoder` is a folder, a round, or None for word counts."""
    report(Progress("Loading the encoder"))
    if encoder is None:
        return scores.evaluate(task, scores.bag_of_words)
    encode, known = _encoder(encoder)
    if len(known) > _MAX_KEPT:
        known.clear()

    def vectors(texts: Sequence[str], role: str) -> Floats:
        if new := [text for text in dict.fromkeys(texts) if (role, text) not in known]:
            for text, vector in zip(new, encode(new, role, report), strict=True):
                known[role, text] = vector
        return np.array([known[role, text] for text in texts])

    return scores.evaluate(task, lambda a, b: (vectors(a, "query"), vectors(b, "document")))


def tune_polarity(
    base: Path,
    folder: Path,
    learning: Polarized,
    held_out: dict[str, Polarized],
    epochs: int | None,
    seed: int,
    report: Report,
) -> list[Gain]:

    def measure(model: Path) -> tuple[Floats, list[float]]:
        encode = _load(model).encode
        vectors = encode(learning.texts, report=report)
        voters = KNeighborsClassifier(_NEIGHBORS).fit(vectors, learning.classes)
        parts = held_out.values()
        return vectors, [voters.score(encode(p.texts, report=report), p.classes) for p in parts]

    _, before = measure(base)
    tuner = tuning.Tuner(base, best_hardware(), seed)
    recipe = replace(tuning.POLARITY, epochs=epochs or tuning.POLARITY.epochs)
    tuner.by_polarity(learning.texts, learning.polarities, recipe, report)
    tuner.save(folder)
    vectors, after = measure(folder)
    Axis.fit(learning.texts, vectors, learning.polarities).save(folder)
    return [
        Gain("neighbor_accuracy", split, len(part.texts), old, new)
        for (split, part), old, new in zip(held_out.items(), before, after, strict=True)
    ]


def tune_retrieval(
    base: Path,
    folder: Path,
    learning: Sequence[Passage],
    held_out: Searches,
    epochs: int | None,
    seed: int,
    report: Report,
) -> list[Gain]:
    task = Task("", "retrieval", held_out)
    ((metric, before),) = score(task, base, report).items()
    tuner = tuning.Tuner(base, best_hardware(), seed)
    recipe = replace(tuning.RETRIEVAL, epochs=epochs or tuning.RETRIEVAL.epochs)
    tuner.for_retrieval(learning, recipe, report)
    tuner.save(folder)
    return [Gain(metric, "held-out", task.size, before, score(task, folder, report)[metric])]


def write_questions(writer: Path, texts: Sequence[str], report: Report) -> list[Passage]:
    report(Progress("Loading the instruction model"))
    return questions.write_questions(writer, texts, best_hardware(), report)


def _load(folder: Path) -> Embedder:
    return Embedder(folder, best_hardware())


embedder = lru_cache(1)(_load)


@lru_cache(1)
def _encoder(spec: Path | ModelSpec) -> tuple[_Encode, dict[tuple[str, str], Floats]]:
    """With the vectors that it has made: the tasks from one set of labels share their texts."""
    if isinstance(spec, Path):
        return _load(spec).encode, {}

    def first_tokens(texts: Sequence[str], role: str, report: Report) -> Floats:
        inputs, model = [Text(text[:_MAX_LENGTH]) for text in texts], spec.require()
        parts = (inputs[start : start + _CHUNK] for start in range(0, len(inputs), _CHUNK))
        traces = (model.trace(part, report, keep=False) for part in parts)
        return normalize(np.vstack([trace.pooled[:, -1].float() for trace in traces]))

    return first_tokens, {}


@lru_cache(1)
def _identity(folder: Path) -> tuple[str, int]:
    return hub.fingerprint(folder), embedder(folder).encode(["width"]).shape[1]


@lru_cache(1)
def _opened(path: Path, width: int, size: int) -> Index:
    return Index(path, width)
