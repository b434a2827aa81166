"""One person's acts: label, skip, flag, note, correct, decide and undo."""

import json
import time
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from annotator.core.labeling.queue import Candidate
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.records import Annotation, Change, Kind, Person, Sentence
from annotator.store.status import CORRECTION, UNDO, new_id, standing, track
from model_core.agreement import LEVELS
from model_core.errors import UserError
from model_core.texts import parse_id, show_id


class Seen(NamedTuple):
    """How a sentence was shown when it was answered."""

    candidate: Candidate
    seconds: float | None = None
    prediction_visible: bool = False


class Acts[T](ABC):
    """Each act is one annotation. What becomes of that is up to the subclass."""

    def __init__(self, project: Project, annotator: str | None = None) -> None:
        self.project = project
        self._annotator = annotator

    @property
    def person(self) -> Person:
        return self.project.person(self._annotator)

    def label(
        self, id_: int, value: float, agreement: int | None = None, seen: Seen | None = None
    ) -> T:
        if agreement is None and self.project.requires_agreement:
            raise UserError("This project asks for an agreement level with every label.")
        if agreement not in (None, *LEVELS):
            raise UserError(f"An agreement level is one of {', '.join(map(str, LEVELS))}.")
        return self._act(id_, "label", value=value, agreement=agreement, **_provenance(seen))

    def skip(self, id_: int, seen: Seen | None = None) -> T:
        return self._act(id_, "skip", **_provenance(seen))

    def flag(self, id_: int, flagged: bool) -> T:
        return self._act(id_, "flag", value=1.0 if flagged else None)

    def mark(self, id_: int, is_boilerplate: bool) -> T:
        """Boilerplate stays out of the queue."""
        return self._act(id_, "boilerplate", value=float(is_boilerplate))

    def note(self, id_: int, text: str) -> T:
        return self._act(id_, "note", note=text.replace("\0", "").strip() or None)

    def decide(self, id_: int, value: float | None) -> T:
        """Settle a label over the votes, which stay on record. None withdraws the decision."""
        return self._act(id_, "decision", value=value)

    def correct(self, sentence: Sentence, value: float, *, prediction_visible: bool = False) -> T:
        """Make `value` the label: as one's own vote or, over colleagues' votes, as a decision.
        The agreement level that was stated stays."""
        return self.restate(
            sentence, value, sentence.stated_agreement, prediction_visible=prediction_visible
        )

    def restate(
        self,
        sentence: Sentence,
        value: float,
        agreement: int | None,
        *,
        prediction_visible: bool = False,
    ) -> T:
        """As `correct`, with another level or none."""
        how = {"reason": CORRECTION, "prediction_visible": prediction_visible}
        return self._act(sentence.id, "label", value=value, agreement=agreement, **how)

    def retract(self, id_: int) -> T:
        """Withdraw one's own label or skip, so that the sentence is offered again."""
        return self._act(id_, "retract")

    def _act(self, id_: int, kind: Kind, **details: Any) -> T:
        details |= {"guideline": self.project.guideline.id, "created_at": time.time()}
        return self._submit(Annotation(id_, new_id(), self.person.id, kind, **details))

    @abstractmethod
    def _submit(self, entry: Annotation) -> T: ...


class Drafter(Acts[Annotation]):
    """Hands each annotation back to be saved later. It asks nothing of the database."""

    def _submit(self, entry: Annotation) -> Annotation:
        return entry


class Labeler(Acts[Change]):
    """Commits each act at once."""

    def undo(self) -> tuple[Annotation, Change] | None:
        """Cancel the last act, however long ago that was. Returns the act too."""
        last = annotations.last_to_undo(self.project.database, self.person.id)
        if last is None:
            return None
        history = annotations.histories(self.project.database, [last.sentence_id])[last.sentence_id]
        nothing = Annotation(0, "", "", "retract" if last.kind in ("label", "skip") else last.kind)
        without_it = standing([*history, nothing._replace(undoes=last.id, reason=UNDO)])
        earlier = without_it.get(track(last.kind, last.annotator), nothing)
        restored = {"value": earlier.value, "agreement": earlier.agreement, "note": earlier.note}
        return last, self._act(
            last.sentence_id, earlier.kind, undoes=last.id, reason=UNDO, **restored
        )

    def _submit(self, entry: Annotation) -> Change:
        project = self.project
        if entry.annotator not in project.people.by_id:
            project.enroll([self.person])
        return project.save(entry)


def find_sentence(project: Project, typed: str) -> Sentence:
    id_ = parse_id(typed)
    if id_ is not None and (found := sentences.get(project.database, id_)):
        return found
    raise UserError(f"There is no sentence {typed} in this project.")


def sentence_facts(project: Project, sentence: Sentence) -> dict[str, Any]:
    label = None if sentence.value is None else project.scheme.label(sentence.value)
    votes = {"votes": sentence.votes, "agreement": sentence.agreement}
    return {"id": show_id(sentence.id), "label": label} | votes


def _provenance(seen: Seen | None) -> dict[str, Any]:
    if seen is None:
        return {}
    candidate = seen.candidate
    return {
        "seconds": seen.seconds,
        "round": candidate.round,
        "reason": candidate.reason,
        "prediction": json.dumps(candidate.layers[-1])
        if candidate.layers and candidate.may_show_prediction
        else None,
        "prediction_visible": seen.prediction_visible,
    }
