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
    for number, turn in enumerate(spoken):
        person = turn.person
        assert person
        if person.role is None:
            person.role = _stated_role(person, person in presenters, person in callers)
        if person.role is None and number:
            person.role = _role_by_place(spoken, number, has_callers=bool(callers))


def _opening(spoken: Sequence[Turn]) -> int:
    """The index of the first turn of the questions."""
    headed = next((n for n, turn in enumerate(spoken) if turn.section == QA), None)
    if headed or (headed == 0 and any(map(_asks, spoken[:2]))):  # or it headed an article's summary
        return headed
    heard: set[Participant | None] = set()
    has_operator = any(map(_is_operator, spoken))
    for number, turn in enumerate(spoken):
        assert turn.person
        is_new = number > 0 and turn.person not in heard
        is_called = is_new and number > 1 and _is_hand_over(spoken[number - 1])
        is_answered = any(each.person in heard for each in spoken[number + 1 : number + 2])
        is_called |= is_new and not has_operator and _asks(turn) and is_answered
        if turn.person.role == ANALYST or (
            turn.person.role is None and (is_called or _is_titled(turn.person, _ANALYST))
        ):
            return number - (number > 1 and _is_operator(spoken[number - 1]))
        heard.add(turn.person)
    return len(spoken)


def _stated_role(person: Participant, is_presenter: bool, is_caller: bool) -> str | None:
    if (is_caller and not is_presenter) or _is_titled(person, _ANALYST) or "Analyst" in person.name:
        return ANALYST
    is_executive = _is_titled(person, EXECUTIVE) or _OF_THE_COMPANY.search(person.name)
    return MANAGEMENT if is_presenter or is_executive else None


def _role_by_place(spoken: Sequence[Turn], number: int, *, has_callers: bool) -> str | None:
    """Of someone who first speaks among the questions, and whom nobody has introduced."""
    before, turn = spoken[number - 1], spoken[number]
    assert before.person
    assert turn.person
    if _asks(turn):
        return ANALYST if before.person.role == MANAGEMENT and not has_callers else None
    # Where every caller is introduced, anyone else is adding to an answer.
    is_invited = _asks(before) and turn.person.name.partition(" ")[0] in _ending(before)
    adds = before.person.role == MANAGEMENT and (has_callers or is_invited)
    return MANAGEMENT if adds or before.person.role == ANALYST else None


def _asks(turn: Turn) -> bool:
    return "?" in _ending(turn)


def _ending(turn: Turn) -> str:
    return " ".join(turn.lines[-4:])[-300:]


def _is_titled(person: Participant, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.search, person.titles))


def _is_operator(turn: Turn) -> bool:
    return turn.person is not None and turn.person.role == OPERATOR


def _is_hand_over(turn: Turn) -> bool:
    """To a caller. Where there is no operator, someone from the company does it."""
    ending = _ending(turn)
    if _is_operator(turn):
        return not _HAND_BACK.search(ending)
    return bool(_HAND_OVER.search(ending[-120:])) and "question" in ending[-120:]
