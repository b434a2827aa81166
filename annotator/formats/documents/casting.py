"""Which side of a call each speaker is on, and where its questions begin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from annotator.formats.about import ANALYST, MANAGEMENT, OPERATOR, PREPARED, QA
from annotator.formats.documents.speakers import EXECUTIVE

_ANALYST = re.compile(r"\bAnalyst|Research Division|Equity Research|Securities", re.IGNORECASE)
_OF_THE_COMPANY = re.compile(r"Company|Executive|Chief|C[EFO]O")  # in place of a name
_HAND_OVER = re.compile(
    r"\b(first|next|last|final) (question|caller)|\bquestions? (\w+ ){0,3}from\b|\bline of\b"
    r"|your line is (now )?(open|live)|\b(go|move|hear) (\w+ )?(to|from) [A-Z]",
    re.IGNORECASE,
)
_HAND_BACK = re.compile(
    r"(closing|concluding|final|opening) (remarks|comments)|(turn|hand)\b.{0,40}\b(over|back) to"
)


@dataclass(eq=False)
class Participant:
    name: str
    titles: set[str] = field(default_factory=set)
    role: str | None = None  # at first, only where a roster or a mark gives it


@dataclass
class Turn:
    person: Participant | None
    section: str | None  # at first, only where a heading gives it
    lines: list[str] = field(default_factory=list)


def cast(turns: Sequence[Turn]) -> None:
    """Fill in the roles and the sections that the transcript does not state."""
    spoken = [turn for turn in turns if turn.person and turn.lines]
    opening = _opening(spoken)
    for number, turn in enumerate(spoken):
        turn.section = PREPARED if number < opening else QA
    callers = {
        turn.person
        for before, turn in zip(spoken[opening:], spoken[opening + 1 :], strict=False)
        if _is_hand_over(before)
    }
    presenters = {turn.person for turn in spoken[:opening]}
    asked = False
    for turn in spoken:
        person = turn.person
        assert person
        if person.role is None:
            person.role = _role(person, person in presenters, person in callers, turn, asked)
        asked = person.role == ANALYST or (asked and person.role == MANAGEMENT)


def _opening(spoken: Sequence[Turn]) -> int:
    """The index of the first turn of the questions."""
    for number, turn in enumerate(spoken):
        if turn.section == QA:
            return number
    heard: set[Participant | None] = set()
    for number, turn in enumerate(spoken):
        assert turn.person
        is_called = number > 1 and _is_hand_over(spoken[number - 1]) and turn.person not in heard
        if turn.person.role == ANALYST or (
            turn.person.role is None and (is_called or _is_titled(turn.person, _ANALYST))
        ):
            return number - (number > 1 and _is_operator(spoken[number - 1]))
        heard.add(turn.person)
    return len(spoken)


def _role(
    person: Participant, is_presenter: bool, is_caller: bool, first: Turn, was_asked: bool
) -> str | None:
    if (is_caller and not is_presenter) or _is_titled(person, _ANALYST) or "Analyst" in person.name:
        return ANALYST
    if is_presenter or _is_titled(person, EXECUTIVE) or _OF_THE_COMPANY.search(person.name):
        return MANAGEMENT
    is_question = "?" in " ".join(first.lines)[-300:]
    if was_asked and not is_question:
        return MANAGEMENT
    return ANALYST if is_question and not was_asked else None


def _is_titled(person: Participant, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.search, person.titles))


def _is_operator(turn: Turn) -> bool:
    return turn.person is not None and turn.person.role == OPERATOR


def _is_hand_over(turn: Turn) -> bool:
    """To a caller. Where there is no operator, someone from the company does it."""
    ending = " ".join(turn.lines[-4:])[-300:]
    if _is_operator(turn):
        return not _HAND_BACK.search(ending)
    return bool(_HAND_OVER.search(ending[-120:])) and "question" in ending[-120:]
