"""A task's score by the mteb package's own evaluators, from given vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from datasets import Dataset
from mteb._evaluators import ClusteringEvaluator, SklearnEvaluator
from mteb._evaluators.retrieval_metrics import calculate_retrieval_scores
from mteb.abstasks.classification import AbsTaskClassification
from mteb.abstasks.clustering_legacy import AbsTaskClusteringLegacy
from mteb.abstasks.pair_classification import AbsTaskPairClassification
from mteb.abstasks.sts import AbsTaskSTS
from mteb.timing import TimingStack

from model_core.embeddings.tasks import Groups, Pairs, Task


def score(task: Task, encode: Callable[[Sequence[str]], Any]) -> tuple[str, float]:
    data = task.data
    if isinstance(data, Pairs):
        if task.kind == "summarization":
            first, second = encode(data.first), encode(data.second)
        else:
            first, second = np.split(encode([*data.first, *data.second]), 2)
        cosines = (first.astype(float) * second).sum(1).round(7).tolist()
        if task.kind == "pair-classification":
            peer = object.__new__(AbsTaskPairClassification)  # with no data set to load
            values = peer._compute_metrics_values(cosines, np.array(data.scores), True)
            return "average_precision", values["ap"]
        names = "cosine_scores", "manhattan_distances", "euclidean_distances", "similarity_scores"
        found = AbsTaskSTS._calculate_scores(None, dict.fromkeys(names, cosines), data.scores)
        return "spearman", found["cosine_spearman"]
    if isinstance(data, Groups):
        vectors, labels = encode(data.texts), np.unique(data.labels, return_inverse=True)[1]
        if task.kind == "clustering":
            evaluator = ClusteringEvaluator(
                hf_split="test", hf_subset="", timer=TimingStack(), seed=42
            )
            found = AbsTaskClusteringLegacy._compute_metrics(
                None, labels, evaluator(vectors, labels), True
            )
            return "v_measure", found["v_measure"]
        test = np.array(data.parts) == 1
        evaluator = SklearnEvaluator(
            *(Dataset.from_dict({"label": labels[part]}) for part in (~test, test)),
            label_column_name="label",
            evaluator_model=AbsTaskClassification.evaluator_model,
        )
        predicted = evaluator(vectors[~test], vectors[test])
        return "accuracy", AbsTaskClassification._calculate_scores(None, labels[test], predicted)[
            "accuracy"
        ]
    cosines = encode(data.queries) @ encode(data.passages).T
    results, qrels = {}, {}
    for query, judged in enumerate(data.judgments):
        places = judged if task.kind == "reranking" else range(len(data.passages))
        results[str(query)] = {str(place): float(cosines[query, place]) for place in places}
        qrels[str(query)] = {str(place): int(gain) for place, gain in judged.items()}
    found = calculate_retrieval_scores(results, qrels, [10, 1000])
    return (
        ("ndcg_at_10", found.ndcg["NDCG@10"])
        if task.kind == "retrieval"
        else ("map", found.map["MAP@1000"])
    )
