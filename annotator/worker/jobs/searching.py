"""The search encoder, and the index of the project's sentences."""

from functools import lru_cache
from pathlib import Path

from annotator.files import lock
from annotator.worker.embedding_orders import (
    Draw,
    Drawn,
    IndexSpec,
    Nearest,
    Remember,
    Twins,
    Unindexed,
)
from model_core import hub
from model_core.embeddings import index
from model_core.embeddings.encoders import Embedder
from model_core.embeddings.index import Index
from model_core.neural.hardware import best_hardware
from model_core.progress import Progress, Report

_ALIKE = 0.85  # the cosine from which two sentences are expected to share a label


def unindexed(order: Unindexed, report: Report) -> list[int]:
    return _index(order.index).missing(order.ids)


def remember(order: Remember, report: Report) -> None:
    vectors = embedder(order.index.encoder).encode(order.texts, "document", report)
    found = _index(order.index)
    with lock(found.path.with_suffix(".lock")):  # a command may be at work beside the window
        found.add(order.ids, vectors)


def nearest(order: Nearest, report: Report) -> list[tuple[int, float]]:
    (vector,) = embedder(order.index.encoder).encode([order.text], order.role)
    return _index(order.index).nearest(vector, order.count, order.among)


def twins(order: Twins, report: Report) -> list[tuple[int, int, float]]:
    vectors = _index(order.index).vectors(order.ids)
    return index.unlike_twins(vectors, order.labels, order.kinds, _ALIKE)


def draw(order: Draw, report: Report) -> Drawn:
    from model_core.embeddings import atlas  # scikit-learn takes a second to import

    report(Progress("Drawing the map"))
    places = atlas.lay_out(_index(order.index).vectors(order.ids))
    return Drawn(places, *atlas.topics(order.texts, places))


@lru_cache(1)
def embedder(folder: Path) -> Embedder:
    return Embedder(folder, best_hardware())


def _index(spec: IndexSpec) -> Index:
    name, width = _identity(spec.encoder)
    path = spec.cache / "vectors" / f"{name}.bin"
    path.parent.mkdir(parents=True, exist_ok=True)  # the cache may be deleted at any time
    path.touch()
    return _opened(path, width, path.stat().st_size)


@lru_cache(1)
def _identity(folder: Path) -> tuple[str, int]:
    return hub.fingerprint(folder), embedder(folder).encode(["width"]).shape[1]


@lru_cache(1)
def _opened(path: Path, width: int, size: int) -> Index:
    return Index(path, width)
