"""A sentence's label, flag and note, worked out from its annotations in any order."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from annotator.store.records import Annotation, Kind, Sentence
from model_core.agreement import PHRASEBANK, Vote
from model_core.schemes import Scheme

Track = tuple[str, str]  # a run of annotations that replace one another

UNDO, CORRECTION = "undo", "correction"  # reasons
_FIRST, _LAST = Sentence._fields.index("value"), Sentence._fields.index("answered_by")
STATUS_FIELDS = Sentence._fields[_FIRST : _LAST + 1]
_NOTHING = Sentence(0, "", "", "train", 0, 0)
_NO_STATUS = _NOTHING[_FIRST : _LAST + 1]


def new_id() -> str:
    """A random UUID in hex, without the cost of a `uuid.UUID`: imports need millions."""
    digits = os.urandom(16).hex()
    return f"{digits[:12]}4{digits[13:16]}8{digits[17:]}"


def track(kind: Kind, annotator: str) -> Track:
    return ("vote", annotator) if kind in ("label", "skip", "retract") else (kind, "")


def in_order(history: Iterable[Annotation]) -> list[Annotation]:
    return sorted(history, key=lambda entry: (entry.revision, entry.created_at, entry.id))


def standing(history: Iterable[Annotation]) -> dict[Track, Annotation]:
    """The annotation that counts on each track."""
    current: dict[Track, Annotation] = {}
    for entry in _not_undone(in_order(history)):
        key = track(entry.kind, entry.annotator)
        if not (key in current and is_lower_tier(entry, current[key])):
            current[key] = entry
    return current


def is_lower_tier(entry: Annotation, earlier: Annotation) -> bool:
    """Each of PhraseBank's files repeats the stricter ones, and takes nothing from them."""
    is_repeat = entry.annotator == PHRASEBANK and entry.value == earlier.value
    return is_repeat and (entry.agreement or 0) < (earlier.agreement or 0)


def _not_undone(history: list[Annotation]) -> list[Annotation]:
    """An undo cancels one act and no more. Those stored by release 0.1.0 have no reason, and stand
    as acts themselves until another undo follows them."""
    if all(entry.reason != UNDO for entry in history):
        return history
    undone = {entry.undoes for entry in history}
    return [entry for entry in history if not entry.undoes and entry.id not in undone]


def following(entries: Iterable[Annotation], history: Collection[Annotation]) -> list[Annotation]:
    """Each of `entries` as the successor of `history` and of the entries before it."""
    latest = {key: entry.id for key, entry in standing(history).items()}
    first = max((entry.revision for entry in history), default=-1) + 1
    chained = []
    for revision, entry in enumerate(entries, first):
        key = track(entry.kind, entry.annotator)
        chained.append(entry._replace(revision=revision, supersedes=latest.get(key)))
        latest[key] = entry.id
    return chained


def as_correction(entry: Annotation, history: Collection[Annotation]) -> Annotation:
    """A label that is meant to be the label: one's own vote or, over colleagues, a decision."""
    current = standing(history)
    decision = current.get(("decision", ""))
    is_decided = decision is not None and decision.value is not None
    votes = counted_votes(current.values())
    overrules = any(not vote.from_file and vote.annotator != entry.annotator for vote in votes)
    return entry._replace(kind="decision" if is_decided or overrules else "label")


def counted_votes(current: Iterable[Annotation]) -> list[Annotation]:
    """The standing votes that make the label. Any person's vote replaces those of files."""
    votes = [entry for entry in current if entry.kind == "label"]
    if len(votes) < 2:
        return votes
    if people := [vote for vote in votes if not vote.from_file]:
        return people
    stated = [vote for vote in votes if vote.agreement]
    if stated and len({vote.value for vote in votes}) == 1:
        return stated[-1:]  # copies of one data set are no evidence against the tier that it states
    return votes


def with_status(sentence: Sentence, history: Collection[Annotation], scheme: Scheme) -> Sentence:
    current = standing(history)
    votes = counted_votes(current.values())
    decision, flag, note = (current.get((kind, "")) for kind in ("decision", "flag", "note"))
    mark, ruling = current.get(("boilerplate", "")), None
    if decision and decision.value is not None:
        ruling = Vote(decision.value, decision.agreement)
    cast = [Vote(vote.value, vote.agreement) for vote in votes if vote.value is not None]
    answered_by = sorted(
        entry.annotator
        for entry in current.values()
        if entry.kind in ("label", "skip") and not entry.from_file
    )
    return Sentence(
        *sentence[:6],
        *scheme.consensus(cast, ruling),
        votes=len(votes),
        people=sum(not vote.from_file for vote in votes),
        decided=ruling is not None,
        skips=sum(entry.kind == "skip" for entry in current.values()),
        flagged=bool(flag and flag.value),
        note=(note and note.note) or "",
        boilerplate=None if mark is None or mark.value is None else bool(mark.value),
        changed_at=max((entry.created_at for entry in history), default=None),
        answered_by="\n".join(["", *answered_by, ""]) if answered_by else "",
        strictness=sentence.strictness,
        unnamed_split=sentence.unnamed_split,
    )


def new_sentence(
    identity: tuple[Any, ...], history: Sequence[Annotation], scheme: Scheme
) -> Sentence:
    """`with_status` for an import's millions, nearly all of which have one label or none.
    `identity` holds the fields before the status, then those after it."""
    if not history:
        status = _NO_STATUS
    elif len(history) == 1 and history[0].kind == "label":
        (label,) = history
        said = label.value, label.agreement, label.created_at
        status = _status_of_label(label.annotator, label.from_file, *said, scheme)
    else:
        status = with_status(_NOTHING, history, scheme)[_FIRST : _LAST + 1]
    return Sentence._make(identity[:_FIRST] + status + identity[_FIRST:])


@lru_cache(1024)
def _status_of_label(
    annotator: str, from_file: bool, value: float, agreement: int | None, at: float, scheme: Scheme
) -> tuple[Any, ...]:
    label = Annotation(
        0, "", annotator, "label", value, agreement, created_at=at, from_file=from_file
    )
    return with_status(_NOTHING, [label], scheme)[_FIRST : _LAST + 1]
