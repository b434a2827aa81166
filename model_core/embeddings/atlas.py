"""A map of sentences in two dimensions, divided into named topics."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from model_core.arrays import Floats, Ints

_LANDMARKS = 1000
_MAX_TOPICS = 14
_FILLERS = ENGLISH_STOP_WORDS | {
    "said",
    "says",
    "mn",
    "mln",
    "bln",
    "million",
    "billion",
    "eur",
    "usd",
    "update",
}


def lay_out(vectors: Floats) -> Floats:
    """[n, 2] within the unit square. t-SNE places the first thousand, and each of the others lies
    by its nearest, so that the time hardly grows with the pool."""
    landmarks = vectors[:_LANDMARKS]
    perplexity = min(30, (len(landmarks) - 1) / 3)
    with warnings.catch_warnings(action="ignore"):  # about identical sentences
        placed = TSNE(
            perplexity=perplexity, max_iter=500, angle=0.7, init="random", random_state=0
        ).fit_transform(landmarks)
    placed = (placed - placed.min(0)) / np.ptp(placed, axis=0).clip(1e-9)
    if len(vectors) == len(landmarks):
        return placed
    _, near = NearestNeighbors(n_neighbors=4).fit(landmarks).kneighbors(vectors[_LANDMARKS:])
    # A neighbour on the far side of the map must not drag a sentence into another topic.
    pulls = (placed[near[:, 1:]] - placed[near[:, :1]]).clip(-0.03, 0.03).mean(1)
    scatter = np.random.default_rng(0).normal(0, 0.004, pulls.shape)
    return np.concatenate([placed, (placed[near[:, 0]] + 0.7 * pulls + scatter).clip(0, 1)])


def topics(texts: Sequence[str], points: Floats) -> tuple[Ints, list[str]]:
    """Each sentence's topic, the largest as 0, and the words that set each topic apart."""
    count = min(max(round((len(texts) / 4) ** 0.5), 2), _MAX_TOPICS)
    with warnings.catch_warnings(action="ignore"):
        found = KMeans(count, n_init=3, random_state=0).fit_predict(points)
    by_size = np.argsort(-np.bincount(found), kind="stable")
    members = by_size.argsort()[found]
    counter = CountVectorizer(analyzer=_words, binary=True)
    present, words = counter.fit_transform(texts), counter.get_feature_names_out()
    overall, names = np.asarray(present.mean(0))[0], []
    for topic in range(members.max() + 1):
        share = np.asarray(present[members == topic].mean(0))[0]
        telling = np.argsort(-share * np.log(share.clip(1e-9) / overall), kind="stable")
        names.append(", ".join(filter(None, words[telling[:3]])) or f"topic {topic + 1}")
    return members, names


def _words(text: str) -> list[str]:
    found = re.findall(r"[^\W\d_]{2,14}", text.casefold())
    return [word for word in found if word not in _FILLERS] or [""]
