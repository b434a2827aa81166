"""An export that comes back: which of its cells were edited, and whose the edits are.

A cell is compared with what it said when it was exported, never with the label as it is now. So an
unedited row changes nothing, whatever has happened to its sentence meanwhile.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.core.transfer import reconciling
from annotator.core.transfer.reconciling import Added, Given
from annotator.formats import stamps
from annotator.formats.entries import Opinion
from annotator.formats.roles import Role
from annotator.formats.stamps import Stamp
from annotator.store.imports import Batch, Stored
from annotator.store.records import Annotation
from annotator.store.status import as_correction, new_id, standing

_LABELS = "label", "decision"


class ReturnedSheet(NamedTuple):
    place: str  # a mark of its path, by which it is known when it is edited again
    roles: frozenset[Role]  # a column that has been deleted says nothing


class _Cell(NamedTuple):
    entry: Annotation  # what the cell says now
    is_as_exported: bool


@dataclass
class Edits:
    """Of all the sheets in one import."""

    added: Added
    importer: str  # whose the edits are where nobody else is named
    editors: Counter[str] = field(default_factory=Counter)  # labels, by person id
    conflicts: int = 0  # labels that were edited in the sheet and had changed here too
    cleared: int = 0

    def of_row(
        self,
        row: Opinion,
        stamp: Stamp | None,
        sheet: ReturnedSheet,
        stored: Stored,
        blank: Annotation,
        batch: Batch,
    ) -> list[Annotation]:
        """The annotations that a row's edits make. `blank` is one by the editor that says nothing.
        There is no stamp in release 0.1.0's sheets, nor where its column has been deleted."""
        state = f"{stamp.head if stamp else ''}@"
        blank = blank._replace(source=state + sheet.place)
        earlier = [each for each in reconciling.given(stored) if each.source.startswith(state)]
        if blank.annotator != self.importer:  # two people who make the same edit give two votes
            earlier = [each for each in earlier if each.annotation.annotator == blank.annotator]
        news = []
        for entry, is_as_exported in self._cells(row, stamp, sheet, stored, blank):
            is_label = entry.kind in _LABELS
            copies = [each for each in earlier if _is_same_cell(each.annotation, entry)]
            own = [each for each in copies if each.source == entry.source]
            if twin := _applied_before(entry, own[-1:] or ([] if is_as_exported else copies)):
                reconciling.supply(batch, twin, entry)
            elif own or not is_as_exported:
                news.append(entry._replace(id=new_id()))
                if is_label:
                    self._count_edit(entry, stamp, stored, is_first=not own)
                continue
            if is_label:
                self.added.known_labels += 1
                self.added.outdated_labels += not _is_close(row.value, stored.sentence.value)
        return news

    def _cells(
        self,
        row: Opinion,
        stamp: Stamp | None,
        sheet: ReturnedSheet,
        stored: Stored,
        blank: Annotation,
    ) -> Iterator[_Cell]:
        """Without a stamp, a cell counts as unedited if the sentence has ever said that."""
        if "label" in sheet.roles and row.value is None:
            self.cleared += bool(stamp and stamp.value is not None)
        elif "label" in sheet.roles:
            yield _label(row, stamp, stored, blank)
        if "flagged" in sheet.roles and (stamp or row.flagged):
            was = stamp.flagged if stamp else any(e.kind == "flag" for e in stored.history)
            flag = blank._replace(kind="flag", value=1.0 if row.flagged else None)
            yield _Cell(flag, row.flagged == was)
        if "note" in sheet.roles and (stamp or row.note):
            notes = [stamp.note] if stamp else [stamps.mark(e.note or "") for e in stored.history]
            note = blank._replace(kind="note", note=row.note or None)
            yield _Cell(note, stamps.mark(row.note) in notes)

    def _count_edit(
        self, entry: Annotation, stamp: Stamp | None, stored: Stored, *, is_first: bool
    ) -> None:
        now = stored.sentence.value
        replaces = now is not None and not _is_close(entry.value, now)
        self.added.labels += 1
        self.added.replaced_labels += replaces
        self.editors[entry.annotator] += 1
        if stamp and stamp.basis != "none" and is_first and replaces:
            self.conflicts += not _is_close(stamp.value, now)


def is_foreign(row: Opinion, stamp: Stamp | None, stored: Stored, signer: str | None) -> bool:
    """Whether a row brings a label from another copy of the project, or one that has been lost
    here. That is a vote like any file's, and no edit."""
    is_stranger = bool(signer) and all(entry.annotator != signer for entry in stored.history)
    is_bare = stored.sentence.value is None and not stored.sentence.votes
    if stamp is None:
        return is_stranger or (is_bare and not stored.history)
    if not stamp.head or any(stamps.head_of(entry.id) == stamp.head for entry in stored.history):
        return False
    is_one_vote = stamp.basis == "one" or bool(stamp.votes)
    return is_bare or (is_stranger and is_one_vote and _is_close(row.value, stamp.value))


def _label(row: Opinion, stamp: Stamp | None, stored: Stored, blank: Annotation) -> _Cell:
    sentence, history = stored.sentence, stored.history
    entry = blank._replace(value=row.value, agreement=row.agreement or sentence.stated_agreement)
    if stamp is None:
        ever = [sentence.value, *(each.value for each in history if each.kind in _LABELS)]
        entry = entry._replace(agreement=sentence.stated_agreement)
        return _Cell(as_correction(entry, history), any(_is_close(row.value, v) for v in ever))

    is_same_value = _is_close(row.value, stamp.value)
    is_new_level = stamp.basis != "many" and row.agreement not in (None, stamp.agreement)
    if is_same_value and is_new_level and sentence.value is not None:
        entry = entry._replace(value=sentence.value)  # the label itself may be stale
    if stamp.basis == "many" and row.agreement == stamp.agreement:
        entry = entry._replace(agreement=sentence.stated_agreement)  # that level was measured
    own = standing(history).get(("vote", entry.annotator))
    is_own_vote = stamp.basis == "one" and own and _is_close(own.value, stamp.value)
    if sentence.decided or not (stamp.basis == "none" or is_own_vote):
        entry = as_correction(entry, history)
    return _Cell(entry, is_same_value and not is_new_level)


def _applied_before(entry: Annotation, edits: list[Given]) -> Annotation | None:
    said = entry.value, entry.note
    same = (
        each.annotation for each in edits if (each.annotation.value, each.annotation.note) == said
    )
    return next((each for each in same if entry.agreement in (None, each.agreement)), None)


def _is_same_cell(first: Annotation, second: Annotation) -> bool:
    return first.kind == second.kind or (first.kind in _LABELS and second.kind in _LABELS)


def _is_close(first: float | None, second: float | None) -> bool:
    """An exported score has four decimals."""
    if first is None or second is None:
        return first is second
    return abs(first - second) < 6e-5
