"""From an import's rows, sorted by sentence, to what is written for each sentence."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from annotator.core.project import Project
from annotator.core.transfer import reconciling, sheets
from annotator.core.transfer.reconciling import Added
from annotator.core.transfer.sheets import Edits, ReturnedSheet
from annotator.core.transfer.splits import Placement
from annotator.formats import stamps
from annotator.formats.entries import Opinion, Remarks
from annotator.formats.stamps import Stamp
from annotator.store.imports import Batch, Intake, Stored
from annotator.store.records import Annotation, Person, Row
from annotator.store.status import following, new_id, new_sentence
from model_core.texts import Split


class SourceTable(NamedTuple):
    """The table that a row is from."""

    name: str
    voter: str  # whose its unsigned labels are
    labeled_by: Person | None  # as the user says, over what the rows say
    sheet: ReturnedSheet | None  # if FinLabel wrote it


class IncomingRow(NamedTuple):
    """A row on its way through the external sort, where it is a plain tuple."""

    id: int
    position: int
    text: str
    target: str
    place: tuple[Any, ...]  # a `Row`, from its document to its neighbours
    opinion: tuple[Any, ...] | None
    origin: int


# A named tuple's own `_make` is written in Python, which shows over millions of rows.
_as_item, _as_row = partial(tuple.__new__, IncomingRow), partial(tuple.__new__, Row)


class Arrivals:
    def __init__(
        self,
        project: Project,
        intake: Intake,
        origins: Sequence[SourceTable],
        placements: Sequence[Placement],
        remarks: Remarks,
    ) -> None:
        self.project, self.intake, self.remarks = project, intake, remarks
        self.added = Added()
        self.edits = Edits(self.added, project.me.id)
        self.kept_in_training = 0
        self.moves: Counter[tuple[Split, Split]] = Counter()
        self._signers: dict[str, Person] = {}  # by the names that the files use
        self._origins, self._placements = origins, placements
        self._now = time.time()

    @property
    def people(self) -> list[Person]:
        return [*self._signers.values(), *(o.labeled_by for o in self._origins if o.labeled_by)]

    def add(self, piece: list[tuple[Any, ...]]) -> None:
        known, batch = self.intake.stored([item[0] for item in piece]), Batch()
        for id_, group in groupby(piece, itemgetter(0)):
            items = [*map(_as_item, group)]
            placement = self._placements[items[0].position]
            if placement.is_refused:
                self.kept_in_training += 1
            if id_ in known:
                self._add_known(items, placement, known[id_], batch)
            else:
                self._add_new(items, placement, batch)
        self.intake.add(batch)
        self.added.sentences, self.added.rows = self.intake.sentences, self.intake.rows
        self.added.known_sentences += len(known)

    def _add_new(self, items: list[IncomingRow], placement: Placement, batch: Batch) -> None:
        first, (usual, named, _, strictness) = items[0], placement
        entries = self._votes(items) if first.opinion or len(items) > 1 else []
        if len(entries) > 1:
            entries = following(entries, ())
        split = named or usual
        identity = first.id, first.text, first.target, split, self.intake.id, first.position
        splitting = strictness, usual if named else None
        batch.sentences.append(new_sentence(identity + splitting, entries, self.project.scheme))
        batch.rows += self._rows(items, named)
        for entry in entries:
            batch.annotations.append(entry)
            self.added.labels += entry.kind == "label"

    def _add_known(
        self, items: list[IncomingRow], placement: Placement, stored: Stored, batch: Batch
    ) -> None:
        sentence, named = stored.sentence, placement.named
        voting, news = list[IncomingRow](), list[Annotation]()
        judged: dict[object, list[Annotation] | None] = {}
        for item in items:
            if (key := (item.opinion, item.origin)) not in judged:
                judged[key] = self._edits(item, stored, batch)
                news += judged[key] or ()
            if judged[key] is None:
                voting.append(item)
        news += reconciling.from_file(self._votes(voting), stored, batch, self.added)
        batch.annotations += following(news, stored.history)

        giving = [item for item in items if not self._is_ours(item)]  # an export only mirrors rows
        batch.rows += reconciling.with_repeats_marked(self._rows(giving, named), stored.rows)
        is_moved = named not in (None, sentence.split)
        if named and is_moved:
            self.moves[sentence.split, named] += 1
            self.added.moved += 1
            if not giving:  # a row records who named the split
                batch.rows += [row._replace(is_repeat=True) for row in self._rows(items[:1], named)]
        if news or is_moved:
            batch.changed[sentence.id] = named or sentence.split

    def _rows(self, items: list[IncomingRow], named: Split | None) -> list[Row]:
        return [
            _as_row((item.id, self.intake.id, item.position, *item.place, named, False))
            for item in items
        ]

    def _is_ours(self, item: IncomingRow) -> bool:
        if self._origins[item.origin].sheet is None or item.opinion is None:
            return False
        return own_stamp(self.project, item.id, Opinion(*item.opinion)) is not None

    def _edits(self, item: IncomingRow, stored: Stored, batch: Batch) -> list[Annotation] | None:
        """None for a row that is no copy of ours, and so gives votes as any file does."""
        origin = self._origins[item.origin]
        if origin.sheet is None or item.opinion is None:
            return None
        row, sheet = Opinion(*item.opinion), origin.sheet
        stamp = own_stamp(self.project, item.id, row)
        if stamps.is_from_elsewhere(row.revision, self.project.id):
            return None
        signer = row.annotator and self.project.people.called(row.annotator).id
        if sheets.is_foreign(row, stamp, stored, signer or None):
            return None
        editor = origin.labeled_by
        if stamp and "labeled_at" in sheet.roles:  # a record for each vote, signed by its giver
            if stamps.mark_of_vote(row.annotator, row.value or 0) not in stamp.votes:
                return None
            sheet = sheet._replace(roles=sheet.roles - {"label"})
            self.added.known_labels += 1
        elif stamp and row.annotator and stamps.mark(row.annotator) != stamp.annotator:
            editor = editor or self._person(row.annotator)  # who has signed their edit
        who = (editor or self.project.me).id
        blank = Annotation(
            item.id, "", who, "label", created_at=self._now, import_id=self.intake.id
        )
        return self.edits.of_row(row, stamp, sheet, stored, blank, batch)

    def _votes(self, items: list[IncomingRow]) -> list[Annotation]:
        entries = [entry for item in items if item.opinion for entry in self._annotations(item)]
        return self._without_repeats(entries, items[0].text) if len(entries) > 1 else entries

    def _annotations(self, item: IncomingRow) -> Iterator[Annotation]:
        assert item.opinion
        name, value, agreement, skipped, flagged, note, labeled_at, seconds, _ = item.opinion
        origin = self._origins[item.origin]
        person = origin.labeled_by or (self._person(name) if name else None)
        who = person.id if person else origin.voter
        entry = Annotation(
            item.id,
            new_id(),
            who,
            "label",
            value,
            agreement,
            created_at=labeled_at or self._now,
            seconds=seconds,
            from_file=person is None,
            import_id=self.intake.id,
            source=None if who == origin.name else origin.name,
        )
        if value is not None:
            yield entry
        elif skipped:
            yield entry._replace(kind="skip", agreement=None)
        if flagged:
            yield entry._replace(id=new_id(), kind="flag", value=1.0, agreement=None)
        if note:
            yield entry._replace(id=new_id(), kind="note", value=None, agreement=None, note=note)

    def _without_repeats(self, entries: list[Annotation], text: str) -> list[Annotation]:
        """What one annotator says twice running counts once, at the highest agreement given."""
        kept: list[Annotation] = []
        last: dict[tuple[str, str], int] = {}
        wavering = None
        for entry in sorted(entries, key=lambda each: each.created_at):
            key = entry.annotator, "label" if entry.kind == "skip" else entry.kind
            earlier = kept[last[key]] if key in last else None
            if earlier and _saying(earlier) == _saying(entry):
                kept[last[key]] = max(earlier, entry, key=lambda each: each.agreement or 0)
                continue
            if earlier and entry.from_file and earlier.kind == entry.kind == "label":
                wavering = entry
            last[key] = len(kept)
            kept.append(entry)
        if wavering:
            label = self.project.scheme.show(wavering.value or 0)
            self.remarks.notice(f"“{text[:80]}” has different labels. The last, {label}, counts.")
        return kept

    def _person(self, name: str) -> Person:
        if name not in self._signers:
            self._signers[name] = self.project.people.called(name)
        return self._signers[name]


def own_stamp(project: Project, sentence_id: int, row: Opinion) -> Stamp | None:
    """The row's stamp, if this project gave it to this sentence."""
    stamp = Stamp.parse(row.revision) if row.revision else None
    return stamp if stamp and stamp.key == stamps.key_of(project.id, sentence_id) else None


def _saying(entry: Annotation) -> tuple[object, ...]:
    return entry.kind, entry.value, entry.note, entry.created_at, entry.seconds
