"""The column names that people use for each thing that FinLabel understands."""

import re
from collections.abc import Collection
from typing import Literal

Role = Literal[
    "text",
    "label",
    "agreement",
    "annotator",
    "target",
    "split",
    "date",
    "ticker",
    "document",
    "page",
    "speaker",
    "note",
    "flagged",
    "skipped",
    "labeled_at",
    "seconds",
    "revision",
]

# In each entry an earlier name wins over a later one.
NAMES: dict[Role, tuple[str, ...]] = {
    "text": (
        *("text", "sentence", "headline", "title", "content", "body", "tweet", "statement"),
        *("news", "message", "phrase", "summary", "sentence text", "news headline", "headlines"),
        *("sentences", "texts"),
    ),
    "label": ("label", "sentiment", "labels", "sentiment label", "class", "polarity", "stance"),
    "agreement": ("agreement", "agreement level", "agree"),
    "annotator": ("annotator", "annotator id", "coder", "labeler", "labeller", "rater"),
    "target": ("target", "entity", "target entity"),
    "split": ("split",),
    "date": (
        *("date", "datetime", "published", "published at", "publish date", "timestamp"),
        *("publishedat", "pubdate", "time published"),
    ),
    "ticker": ("ticker", "symbol", "stock"),
    "document": ("document", "doc", "file", "filename"),
    "page": ("page",),
    "speaker": ("speaker",),
    "note": ("note", "notes", "comments"),
    "flagged": ("flagged",),
    "skipped": ("skipped",),
    "labeled_at": ("labeled at", "labelled at"),
    "seconds": ("lead time",),
    "revision": ("finlabel revision",),
}
VOTES = "_votes"  # a key of each exported row, beside its columns: a list of {annotator, label, …}
BOOKKEEPING = {"id", "votes", "agreement_source", "spread"}  # in FinLabel's own exports
SCORE_NAMES = ("sentiment score", "score")  # labels too, in a project that has scores
# These have no role in an import, but show which row of a task or a price file is its header.
_HEADINGS = (
    "sentence1",
    "sentence2",
    "query",
    "question",
    "anchor",
    "passage",
    "query id",
    "close",
)


def key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def role_of(name: str) -> Role | None:
    return next((role for role, names in NAMES.items() if key(name) in names), None)


def heading_of(name: str) -> str | None:
    return key(name) if key(name) in _HEADINGS else role_of(name)


def exported_names(columns: Collection[str], ours: Collection[str] = ()) -> dict[str, str]:
    """An imported column must not pass for one of ours when the export is read again."""
    taken = {*BOOKKEEPING, VOTES, *ours}
    return {n: set_aside(n, columns) if role_of(n) or n in taken else n for n in columns}


def set_aside(column: str, others: Collection[str]) -> str:
    name = f"source_{column}"
    return set_aside(name, others) if name in others else name
