"""An encoder's score on a task, by the metrics of MTEB (Muennighoff et al. 2023)."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel, paired_cosine_distances
from sklearn.preprocessing import normalize

from model_core.embeddings.tasks import METRICS, Groups, Pairs, Searches, Task

Vectors = Any  # [n, features] of length 1, as an array or a sparse matrix
# Queries and passages to their vectors. Where the two sides are alike, all are queries.
Embed = Callable[[Sequence[str], Sequence[str]], tuple[Vectors, Vectors]]

_QUERIES_AT_ONCE = 64
_CUTOFF = 10


def evaluate(task: Task, embed: Embed) -> dict[str, float]:
    """By metric, the task's main one first."""
    data, metric = task.data, METRICS[task.kind]
    if isinstance(data, Searches):
        measure = _ndcg if task.kind == "retrieval" else _mean_average_precision
        return {metric: measure(data, *embed(data.queries, data.passages))}
    if isinstance(data, Pairs):
        cosines = _cosines(data, embed, is_symmetric=task.kind != "summarization")
        if task.kind == "pair-classification":
            return {metric: float(metrics.average_precision_score(data.scores, cosines))}
        with warnings.catch_warnings(action="ignore"):  # an encoder that tells none apart scores 0
            return {metric: float(np.nan_to_num(spearmanr(data.scores, cosines).statistic))}
    vectors, _ = embed(data.texts, [])
    if task.kind == "clustering":
        return {metric: _v_measure(data, vectors)}
    return _classification(data, vectors)


def bag_of_words(queries: Sequence[str], passages: Sequence[str]) -> tuple[Vectors, Vectors]:
    """Word counts. Chinese and Japanese, which have no spaces, count by character."""
    unspaced = "\u3040-\u30ff\u3400-\u9fff"
    counter = CountVectorizer(token_pattern=rf"[{unspaced}]|[^\W{unspaced}]+|^\W*$", dtype=float)
    vectors = normalize(counter.fit_transform([*queries, *passages]))
    return vectors[: len(queries)], vectors[len(queries) :]


def _cosines(pairs: Pairs, embed: Embed, *, is_symmetric: bool) -> Vectors:
    if is_symmetric:
        both, _ = embed([*pairs.first, *pairs.second], [])
        first, second = both[: len(pairs.first)], both[len(pairs.first) :]
    else:
        second, first = embed(pairs.second, pairs.first)
    return (1 - paired_cosine_distances(first, second)).round(7)  # so that equal pairs tie


def _ndcg(data: Searches, queries: Vectors, passages: Vectors) -> float:
    """Passages that tie share their gain, so that their order in the file counts for nothing."""
    total = 0.0
    for start in range(0, len(data.queries), _QUERIES_AT_ONCE):
        cosines = linear_kernel(queries[start : start + _QUERIES_AT_ONCE], passages)
        for judged, found in zip(data.judgments[start:], cosines, strict=False):
            gains = np.zeros(len(found))
            gains[list(judged)] = list(judged.values())
            # The rest have no gain and no place in the top, and would only have to be sorted.
            last = np.partition(found, -min(_CUTOFF + 1, len(found)))[-min(_CUTOFF + 1, len(found))]
            kept = (found >= last) | (gains > 0)
            total += metrics.ndcg_score([gains[kept]], [found[kept]], k=_CUTOFF)
    return total / len(data.queries)


def _mean_average_precision(data: Searches, queries: Vectors, passages: Vectors) -> float:
    precisions = [
        metrics.average_precision_score(
            [gain > 0 for gain in judged.values()],
            linear_kernel(queries[[index]], passages[list(judged)])[0],
        )
        for index, judged in enumerate(data.judgments)
    ]
    return float(np.mean(precisions))


def _v_measure(data: Groups, vectors: Vectors) -> float:
    labels, parts, found = np.array(data.labels), np.array(data.parts), []
    for part in np.unique(parts):
        truth = labels[parts == part]
        means = MiniBatchKMeans(len(set(truth)), batch_size=500, n_init="auto", random_state=42)
        found.append(metrics.v_measure_score(truth, means.fit_predict(vectors[parts == part])))
    return float(np.mean(found))


def _classification(data: Groups, vectors: Vectors) -> dict[str, float]:
    labels, scored = np.array(data.labels), np.array(data.parts) == 1
    with warnings.catch_warnings(action="ignore"):  # MTEB stops at 100 steps, converged or not
        fitted = LogisticRegression(max_iter=100).fit(vectors[~scored], labels[~scored])
    truth = labels[scored]
    shares = dict(zip(fitted.classes_, fitted.predict_proba(vectors[scored]).T, strict=True))
    precisions = [
        metrics.average_precision_score(truth == name, shares.get(name, np.zeros(len(truth))))
        for name in np.unique(truth)
    ]
    return {"map": float(np.mean(precisions)), "accuracy": fitted.score(vectors[scored], truth)}
