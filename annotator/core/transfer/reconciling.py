"""What an import says of a sentence, set against what the project already holds.

Whatever it repeats is recorded as supplied by it too, so that undoing the first import keeps that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotator.store.imports import Batch, Stored
from annotator.store.records import Annotation, Row, Supply, places
from annotator.store.status import Track, in_order, is_lower_tier, standing, track


@dataclass
class Added:
    sentences: int = 0
    rows: int = 0
    labels: int = 0
    known_sentences: int = 0
    known_labels: int = 0
    replaced_labels: int = 0  # an earlier label, by a different one
    outdated_labels: int = 0  # left out, since they were corrected here after the file was made
    moved: int = 0  # stored sentences, to another split

    def __str__(self) -> str:
        def both(sentences: int, labels: int) -> str:
            counts = {"sentence": sentences, "label": labels}
            parts = [f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n]
            return " and ".join(parts) or "nothing"

        text = f"Added {both(self.sentences, self.labels)}."
        if self.known_sentences:
            text += f" Already present: {both(self.known_sentences, self.known_labels)}."
        if self.moved:
            text += f" Moved to another split: {both(self.moved, 0)}."
        return text


class Given(NamedTuple):
    """An annotation, and one import that gave it."""

    import_id: int
    source: str
    annotation: Annotation


def given(stored: Stored) -> list[Given]:
    """All that files have said of a sentence, oldest first."""
    by_id = {entry.id: entry for entry in in_order(stored.history)}
    found = [
        Given(entry.import_id, entry.source or entry.annotator, entry)
        for entry in by_id.values()
        if entry.import_id and entry.guideline is None  # which every act in FinLabel records
    ]
    for supply in stored.supplies:
        entry = by_id[supply.annotation_id]
        if supply.source or entry.guideline is None:
            found.append(Given(supply.import_id, supply.source or entry.annotator, entry))
    return sorted(found, key=lambda each: each.import_id)


def from_file(
    entries: Sequence[Annotation], stored: Stored, batch: Batch, added: Added
) -> list[Annotation]:
    """Returns the entries that are news. Each annotator's last word in the file decides."""
    tracks: dict[Track, list[Annotation]] = defaultdict(list)
    for entry in entries:
        tracks[track(entry.kind, entry.annotator)].append(entry)
    earlier: dict[Track, list[Given]] = defaultdict(list)
    for each in given(stored):
        earlier[track(each.annotation.kind, each.annotation.annotator)].append(each)
    current, news = standing(stored.history), []
    for key, said in tracks.items():
        last, rival = said[-1], current.get(key)
        labels = sum(entry.kind == "label" for entry in said)
        if twin := _said_before(last, earlier[key], rival):
            supply(batch, twin, last)
            added.known_labels += labels
            added.outdated_labels += bool(labels and not (rival and rival.value == last.value))
            continue
        news += said
        if rival and is_lower_tier(last, rival):
            added.known_labels += labels
        else:
            added.labels += labels
            added.replaced_labels += bool(labels and rival and rival.value != last.value)
    return news


def supply(batch: Batch, twin: Annotation, entry: Annotation) -> None:
    """Record that the import of `entry` gave `twin` too."""
    assert entry.import_id is not None
    key = twin.sentence_id, twin.id, entry.import_id
    batch.supplies[key] = Supply(*key, entry.source)


def with_repeats_marked(arriving: Sequence[Row], stored: Sequence[Row]) -> Iterator[Row]:
    place = places([*arriving, *stored])
    unmatched = Counter(place(row) for row in stored if not row.is_repeat)
    for row in arriving:
        unmatched[place(row)] -= 1
        yield row if unmatched[place(row)] < 0 else row._replace(is_repeat=True)


def _said_before(
    entry: Annotation, earlier: list[Given], rival: Annotation | None
) -> Annotation | None:
    """A file that has not changed its mind must not revert a correction that was made since."""
    source = entry.source or entry.annotator
    same_file = [each for each in earlier if each.source == source]
    candidates = [rival, *(each.annotation for each in (same_file or earlier)[-1:])]
    return next((each for each in candidates if each and _content(each) == _content(entry)), None)


def _content(entry: Annotation) -> tuple[object, ...]:
    return entry.kind, entry.value, entry.agreement, entry.note
