"""What is known of a document beyond its sentences, and the user's corrections to that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.formats import periods, values
from model_core.errors import UserError

MANAGEMENT, ANALYST, OPERATOR = SPEAKER_ROLES = "management", "analyst", "operator"
PREPARED, QA = "prepared", "qa"  # the sections of a call
_MAX_LENGTH = 200


class Piece(NamedTuple):
    """A line, a paragraph or a sentence."""

    text: str
    page: int | None = None
    speaker: str | None = None
    role: str | None = None
    section: str | None = None
    turn: int = 0  # or, where nobody speaks, the paragraph
    boilerplate: bool = False
    is_heading: bool = False  # or anything else that is known to be no part of the prose


class Facts(NamedTuple):
    """Each is empty where it is not known."""

    title: str = ""
    kind: str = ""  # call, news, email, or a filing's form
    company: str = ""
    ticker: str = ""
    date: str = ""
    period: str = ""  # fiscal, such as Q3 2024 or FY 2024

    def over(self, other: Facts) -> Facts:
        return Facts(*(ours or theirs for ours, theirs in zip(self, other, strict=True)))


class Speaker(NamedTuple):
    name: str
    role: str | None


@dataclass(frozen=True)
class Correction:
    facts: Mapping[str, str] = field(default_factory=dict)
    speakers: Mapping[str, Speaker] = field(default_factory=dict)  # by the name that each had

    def checked(self) -> Correction:
        """In the spelling that is stored."""
        facts = {name: _tidy(value) for name, value in self.facts.items()}
        if unknown := set(facts) - set(Facts._fields):
            raise UserError(f"“{min(unknown)}” is not one of {', '.join(Facts._fields)}.")
        if typed := facts.get("date"):
            facts["date"] = _date(typed)
        if typed := facts.get("period"):
            facts["period"] = periods.period(typed) or typed
        if "ticker" in facts:
            facts["ticker"] = facts["ticker"].lstrip("$").upper()
        speakers = {old: Speaker(_tidy(new), role) for old, (new, role) in self.speakers.items()}
        for name, role in speakers.values():
            if not name or role not in (*SPEAKER_ROLES, None):
                raise UserError(f"A speaker has a name, and a role of {', '.join(SPEAKER_ROLES)}.")
        return Correction(facts, speakers)

    def then(self, later: Correction) -> Correction:
        """Both as one."""
        renamed = {old: later.speakers.get(new.name, new) for old, new in self.speakers.items()}
        return Correction({**self.facts, **later.facts}, {**later.speakers, **renamed})

    def without(self, other: Correction) -> Correction:
        """Less whatever the other has a word on."""
        facts = {name: value for name, value in self.facts.items() if name not in other.facts}
        speakers = {old: new for old, new in self.speakers.items() if old not in other.speakers}
        return Correction(facts, speakers)

    def of_piece(self, piece: Piece) -> Piece:
        if (speaker := self.speakers.get(piece.speaker or "")) is None:
            return piece
        is_marked = speaker.role == OPERATOR or (piece.boilerplate and piece.role != OPERATOR)
        return piece._replace(speaker=speaker.name, role=speaker.role, boilerplate=is_marked)


@dataclass(frozen=True)
class Document:
    facts: Facts
    sentences: Sequence[Piece]
    left_out: Sequence[Piece] = ()  # headings, table rows and the like
    correction: Correction = field(default_factory=Correction)  # that these already show
    is_whole: bool = True  # or more of one that a project has

    @property
    def speakers(self) -> list[Speaker]:
        found = {each.speaker: each.role for each in self.sentences}
        return [Speaker(name, role) for name, role in found.items() if name]

    def corrected(self, correction: Correction) -> Document:
        return Document(
            self.facts._replace(**correction.facts),
            [*map(correction.of_piece, self.sentences)],
            [*map(correction.of_piece, self.left_out)],
            self.correction.then(correction),
        )


def _tidy(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:_MAX_LENGTH]


def _date(typed: str) -> str:
    if not (date := values.clear_date(typed)):
        raise UserError(f"“{typed}” is not a clear date. Write it like 2024-10-24.")
    return date
