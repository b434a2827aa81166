"""A sentence's label, flag and note, worked out from its annotations in any order."""

import os
from collections.abc import Collection, Iterable

from annotator.store.records import Annotation, Kind, Sentence
from model_core.agreement import Vote, consensus

Track = tuple[str, str]  # a run of annotations that replace one another

STATUS_FIELDS = Sentence._fields[Sentence._fields.index("value") :]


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
    return {track(entry.kind, entry.annotator): entry for entry in in_order(history)}


def following(entry: Annotation, history: Collection[Annotation]) -> Annotation:
    """`entry` as the successor of everything in `history`."""
    if not history:
        return entry
    previous = standing(history).get(track(entry.kind, entry.annotator))
    return entry._replace(
        revision=max(earlier.revision for earlier in history) + 1,
        supersedes=previous.id if previous else None,
    )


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


def with_status(sentence: Sentence, history: Collection[Annotation], continuous: bool) -> Sentence:
    current = standing(history)
    votes = counted_votes(current.values())
    decision, flag, note = (current.get((kind, "")) for kind in ("decision", "flag", "note"))
    ruling = None
    if decision and decision.value is not None:
        ruling = Vote(decision.value, decision.agreement)
    cast = [Vote(vote.value, vote.agreement) for vote in votes if vote.value is not None]
    return Sentence(
        *sentence[:6],
        *consensus(cast, continuous=continuous, decision=ruling),
        votes=len(votes),
        people=sum(not vote.from_file for vote in votes),
        decided=ruling is not None,
        skips=sum(entry.kind == "skip" for entry in current.values()),
        flagged=bool(flag and flag.value),
        note=(note and note.note) or "",
        changed_at=max((entry.created_at for entry in history), default=None),
    )
