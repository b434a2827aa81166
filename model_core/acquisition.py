"""Which sentences are worth labelling next: small-text's strategies over stored predictions."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from small_text import query_strategies
from small_text.integrations.pytorch.query_strategies import BADGE

from model_core.arrays import Floats
from model_core.schemes import Scheme

_NEAR_COPY = 0.85  # the cosine between two sentences' words
_TOPICS = 30


class Query(NamedTuple):
    position: int
    reason: str


class _StoredClassifier(NamedTuple):
    """Stands in for small-text's classifier. Its "data set" is an array of indices."""

    probabilities: Floats
    vectors: Floats

    def predict_proba(self, indices: Any) -> Floats:
        return self.probabilities[indices]

    def embed(self, indices: Any, return_proba: bool = True) -> tuple[Floats, Floats]:
        return self.vectors[indices], self.probabilities[indices]


def _close_call(shares: Floats) -> str:
    second, first = np.sort(shares)[-2:]
    return f"close call: {first - second:.0%} apart"


_STRATEGIES: dict[str, tuple[Callable[[int], Any], Callable[[Floats], str]]] = {
    "breaking-ties": (lambda _: query_strategies.BreakingTies(), _close_call),
    "entropy": (
        lambda _: query_strategies.PredictionEntropy(),
        lambda shares: (
            f"undecided: entropy {-(shares * np.log2(shares.clip(1e-9))).sum():.2f} bits"
        ),
    ),
    "least-confidence": (
        lambda _: query_strategies.LeastConfidence(),
        lambda shares: f"unsure: at most {shares.max():.0%} for any class",
    ),
    "badge": (BADGE, lambda _: "uncertain, and unlike the other picks"),
    "contrastive": (
        lambda _: query_strategies.ContrastiveActiveLearning(pbar=None),
        lambda _: "predicted differently from similar sentences",
    ),
}


def rank(
    strategy: str,
    scheme: Scheme,
    texts: Sequence[str],
    probabilities: Floats,
    vectors: Floats,
    count: int,
    seed: int = 0,
) -> list[Query]:
    """Up to `count` sentences, the most useful first."""
    indices = np.arange(len(texts))
    if strategy == "random" or not len(indices):
        return at_random(len(indices), count, seed)
    create, reason = _STRATEGIES[strategy]
    if not scheme.has_probabilities and strategy == "breaking-ties":
        # Between two bands every score is a tie. What counts is how far the layers disagree.
        create, reason = _STRATEGIES["entropy"][0], lambda _: "the layers disagree on its score"
    chooser = create(probabilities.shape[1])
    classifier, none = _StoredClassifier(probabilities.astype(float), vectors), indices[:0]
    arguments = classifier, indices, indices, none, none  # all unlabelled, and none labelled
    if isinstance(chooser, query_strategies.ConfidenceBasedQueryStrategy):
        order = chooser.score(*arguments).argsort(kind="stable")  # `query` returns no order
    else:
        with warnings.catch_warnings(action="ignore"):  # about identical sentences
            wanted = min(count, len(indices))
            order = chooser.query(*arguments, n=wanted) if len(indices) > 10 else indices
    chosen = _near_copies_last(order[: 2 * count].tolist(), texts)[:count]
    return [Query(index, reason(probabilities[index])) for index in chosen]


def at_random(size: int, count: int, seed: int = 0) -> list[Query]:
    shuffled = np.random.default_rng(seed).permutation(size)
    return [Query(int(index), "picked at random") for index in shuffled[:count]]


def varied(texts: Sequence[str], count: int, seed: int = 0) -> list[Query]:
    """With no model yet: the most typical sentence of each topic, then the rest at random."""
    typical = []
    if len(texts) > 2 * _TOPICS:
        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(_words(texts, 2**12))
        with warnings.catch_warnings(action="ignore"):  # about identical sentences
            distances = KMeans(_TOPICS, n_init=1, max_iter=20, random_state=seed).fit_transform(
                weighted
            )
        typical = distances.argmin(0).tolist()
    rest = np.random.default_rng(seed).permutation(len(texts)).tolist()
    order = _near_copies_last([*dict.fromkeys(typical + rest)][: 2 * count], texts)
    return [Query(index, "picked for variety") for index in order[:count]]


def _near_copies_last(order: list[int], texts: Sequence[str]) -> list[int]:
    """Filings repeat themselves, and one label teaches as much as ten on the same wording."""
    if not order:
        return order
    words = _words([texts[each] for each in order], 2**18)
    repeats = np.tril((words @ words.T).toarray() > _NEAR_COPY, -1).any(1)
    return [order[index] for index in repeats.argsort(kind="stable")]


def _words(texts: Sequence[str], features: int) -> Any:
    hasher = HashingVectorizer(
        token_pattern=r"[^\W\d]{2,}", n_features=features, alternate_sign=False
    )
    return hasher.transform(texts)
