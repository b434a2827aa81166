"""One person's acts: label, skip, flag, note, correct, decide and undo. Each is committed at
once."""

import json
from typing import Any, NamedTuple

from annotator.core.offers import Offer
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Annotation, Change, Kind, Row, Sentence
from annotator.store.status import counted_votes, new_id, standing
from model_core.agreement import LEVELS
from model_core.errors import UserError


class Seen(NamedTuple):
    """How a sentence was shown when it was answered."""

    offer: Offer
    seconds: float | None = None
    prediction_visible: bool = False


class Context(NamedTuple):
    row: Row | None
    before: str
    after: str


class Labeler:
    def __init__(self, project: Project, annotator: str | None = None) -> None:
        self.project = project
        self._name = annotator and " ".join(annotator.split())

    @property
    def name(self) -> str:
        return self._name or self.project.desk.person

    def label(
        self, id_: int, value: float, agreement: int | None = None, seen: Seen | None = None
    ) -> Change:
        if agreement is None and self.project.requires_agreement:
            raise UserError("This project asks for an agreement level with every label.")
        if agreement not in (None, *LEVELS):
            raise UserError(f"An agreement level is one of {', '.join(map(str, LEVELS))}.")
        return self._append(id_, "label", value=value, agreement=agreement, **_provenance(seen))

    def skip(self, id_: int, seen: Seen | None = None) -> Change:
        return self._append(id_, "skip", **_provenance(seen))

    def flag(self, id_: int, flagged: bool) -> Change:
        return self._append(id_, "flag", value=1.0 if flagged else None)

    def note(self, id_: int, text: str) -> Change:
        return self._append(id_, "note", note=text.replace("\0", "").strip() or None)

    def decide(self, id_: int, value: float | None) -> Change:
        """Settle a label over the votes, which stay on record. None withdraws the decision."""
        return self._append(id_, "decision", value=value)

    def correct(
        self,
        id_: int,
        value: float,
        agreement: int | None = None,
        *,
        prediction_visible: bool = False,
    ) -> Change:
        """Make `value` the label: as one's own vote or, over colleagues' votes, as a decision."""
        current = standing(annotations.histories(self.project.database, [id_]).get(id_, []))
        others = [
            v
            for v in counted_votes(current.values())
            if not v.from_file and v.annotator != self.name
        ]
        decision = current.get(("decision", ""))
        kind: Kind = "decision" if others or (decision and decision.value is not None) else "label"
        return self._append(
            id_,
            kind,
            value=value,
            agreement=agreement,
            reason="correction",
            prediction_visible=prediction_visible,
        )

    def retract(self, id_: int) -> Change:
        """Withdraw one's own label or skip, so that the sentence is offered again."""
        return self._append(id_, "retract")

    def undo(self) -> tuple[Annotation, Change] | None:
        """Put back what the last act replaced, however long ago that was. Returns the act too."""
        last = annotations.last_to_undo(self.project.database, self.name)
        if last is None:
            return None
        history = annotations.histories(self.project.database, [last.sentence_id])[last.sentence_id]
        nothing = Annotation(0, "", "", "retract" if last.kind in ("label", "skip") else last.kind)
        earlier = next((entry for entry in history if entry.id == last.supersedes), nothing)
        restored = {"value": earlier.value, "agreement": earlier.agreement, "note": earlier.note}
        return last, self._append(last.sentence_id, earlier.kind, undoes=last.id, **restored)

    def _append(self, id_: int, kind: Kind, **details: Any) -> Change:
        entry = Annotation(
            id_, new_id(), self.name, kind, guideline=self.project.guideline.id, **details
        )
        return annotations.append(
            self.project.database, entry, continuous=self.project.scheme.continuous
        )


def context(project: Project, id_: int) -> Context:
    """Where a sentence first occurs, preferring a place that has neighbours."""
    rows = sentences.rows_of(project.database, [id_], limit=20).get(id_, [])
    row = next((row for row in rows if row.before_id or row.after_id), rows[0] if rows else None)
    wanted = [near for near in (row.before_id, row.after_id) if near] if row else []
    texts: dict[int | None, str] = {
        each.id: each.text for each in sentences.each(project.database, wanted)
    }
    return (
        Context(row, texts.get(row.before_id, ""), texts.get(row.after_id, ""))
        if row
        else Context(None, "", "")
    )


def show_id(id_: int) -> str:
    """With a letter first, so that no spreadsheet takes it for a number."""
    return f"s{id_:016x}"


def find(project: Project, typed: str) -> Sentence:
    digits = typed.strip().lower().removeprefix("s")
    is_id = len(digits) == 16 and set(digits) <= set("0123456789abcdef") and digits < "8"
    if is_id and (found := sentences.get(project.database, int(digits, 16))):
        return found
    raise UserError(f"There is no sentence {typed} in this project.")


def _provenance(seen: Seen | None) -> dict[str, Any]:
    if seen is None:
        return {}
    offer = seen.offer
    return {
        "seconds": seen.seconds,
        "round": offer.round,
        "reason": offer.reason,
        "prediction": json.dumps(offer.layers[-1])
        if offer.layers and offer.may_show_prediction
        else None,
        "prediction_visible": seen.prediction_visible,
    }
