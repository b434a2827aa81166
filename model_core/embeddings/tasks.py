"""The seven kinds of task in FinMTEB (Tang and Yang 2025), in three shapes of data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, NamedTuple

from model_core.learned import Learned
from model_core.near_copies import Strictness

TaskKind = Literal[
    "similarity",
    "retrieval",
    "reranking",
    "classification",
    "clustering",
    "pair-classification",
    "summarization",
]
METRICS: dict[TaskKind, str] = {
    "similarity": "spearman",
    "retrieval": "ndcg_at_10",
    "reranking": "map",
    "classification": "map",
    "clustering": "v_measure",
    "pair-classification": "average_precision",
    "summarization": "spearman",
}
TITLES = {
    "spearman": "Spearman",
    "ndcg_at_10": "NDCG@10",
    "map": "MAP",
    "accuracy": "Accuracy",
    "v_measure": "V-measure",
    "average_precision": "Average precision",
    "neighbor_accuracy": "Nearest-neighbour accuracy",
}


class Pairs(NamedTuple):
    first: Sequence[str]
    second: Sequence[str]
    scores: Sequence[float]  # higher for more alike; 0 or 1 in pair classification


class Searches(NamedTuple):
    queries: Sequence[str]
    passages: Sequence[str]
    # For each query, the gain of passages by their index. A 0 marks a candidate for reranking.
    judgments: Sequence[Mapping[int, float]]

    def take(self, indices: Sequence[int]) -> "Searches":
        """Some of the queries, against all of the passages."""
        queries, judgments = (
            [self.queries[p] for p in indices],
            [self.judgments[p] for p in indices],
        )
        return Searches(queries, self.passages, judgments)


class Groups(NamedTuple):
    texts: Sequence[str]
    labels: Sequence[str]
    # Classification learns from part 0 and is scored on part 1. Clustering takes each by itself.
    parts: Sequence[int]


@dataclass(frozen=True)
class Task:
    name: str
    kind: TaskKind
    data: Pairs | Searches | Groups
    derived: str = ""  # how it was made, where the source is not a task of this kind as it stands

    @property
    def size(self) -> int:
        """The number of items that are scored."""
        if self.kind == "classification" and isinstance(self.data, Groups):
            return sum(self.data.parts)
        return len(self.data[0])


class Passage(NamedTuple):
    """A passage with a question that it answers."""

    text: str
    query: str
    persona: str = ""  # who asks, if a model wrote the question


def searches_of(pairs: Sequence[Passage]) -> Searches:
    """A passage with no query is there to be passed over."""
    indices = {text: index for index, text in enumerate(dict.fromkeys(p.text for p in pairs))}
    judgments: dict[str, dict[int, float]] = {}
    for each in pairs:
        if each.query:
            judgments.setdefault(each.query, {})[indices[each.text]] = 1
    return Searches(list(judgments), list(indices), list(judgments.values()))


def unlearned[Data: (Pairs, Searches, Groups)](
    data: Data, known: Learned, *, spare_part: int | None = None
) -> Data:
    """Without the items that an encoder was tuned on, except in a part that is not scored.
    Questions about two years' figures are two questions, so figures count."""

    def is_new(texts: Sequence[str]) -> list[bool]:
        return (~known.covers(texts, Strictness.WHOLE)).tolist()

    if isinstance(data, Searches):
        return data.take(list(compress(range(len(data.queries)), is_new(data.queries))))
    if isinstance(data, Pairs):
        kept = [a and b for a, b in zip(is_new(data.first), is_new(data.second), strict=True)]
    else:
        kept = [
            new or part == spare_part
            for new, part in zip(is_new(data.texts), data.parts, strict=True)
        ]
    columns: list[Any] = [list(compress(column, kept)) for column in data]
    return type(data)(*columns)
