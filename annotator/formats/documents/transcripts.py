"""A call's lines, each with its speaker, their role, and its section."""

import re
from collections.abc import Sequence

from annotator.formats.about import ANALYST, MANAGEMENT, OPERATOR, PREPARED, QA, Piece
from annotator.formats.documents import casting, speakers
from annotator.formats.documents.boilerplate import VENDORS_NOTICE
from annotator.formats.documents.casting import Participant, Turn
from annotator.formats.documents.prose import is_prose
from annotator.formats.documents.speakers import Announcement
from annotator.formats.documents.splitting import is_finished

_EVERYONE, _NOTICE = "everyone", "notice"
_SKIPPED = "\n"  # which no line can be
_PEOPLE = r"(partici\w+|speakers|representatives)"
_HEADINGS = {
    PREPARED: r"presentation( summary)?|(prepared|opening) remarks|management discussion.{0,8}",
    QA: r"(questions?[ -](and|&)[ -]answers?|q ?& ?a)( (session|section|period))?",
    MANAGEMENT: rf"(corporate|company) {_PEOPLE}|executives|presenters",
    ANALYST: rf"(conference call|other|analyst) {_PEOPLE}|analysts",
    _EVERYONE: rf"(call )?{_PEOPLE}",
    _NOTICE: r"disclaimers?|definitions|legal notice|duration: .*",
}
_HEADING = re.compile("|".join(f"(?P<{k}>{v})" for k, v in _HEADINGS.items()), re.IGNORECASE)
_SPACED_OUT = re.compile(r"(\S ){4}")  # as in "P R E S E N T A T I O N"
_BY_INITIALS = re.compile(r".{3,100} \(([A-Z])\.(?:[A-Z]\.)?([A-Z])\.\)")  # a summary's heading
_SAYS_SO = re.compile(r"(earnings|conference) call|transcript|prepared remarks", re.IGNORECASE)
_TRANSCRIPT = re.compile(r"\btranscript\b", re.IGNORECASE)
_TALK = re.compile(r"\?|\b([Tt]hanks?|you)\b")
_TIME_CODE = re.compile(r"<Sync [^<>]*/>")


def says_so(lines: Sequence[Piece]) -> bool:
    """Whether it calls itself a transcript."""
    return any(_TRANSCRIPT.search(line.text[:200]) for line in lines[:10])


def attributed(lines: Sequence[Piece]) -> list[Piece] | None:
    """None unless it is a call. A line that has a speaker already is known to announce them."""
    texts = [_TIME_CODE.sub("", line.text).strip() for line in lines]
    texts = [text if re.search(r"\w|^--?$", text) else "" for text in texts]  # without rules
    known = [speakers.known(line.speaker, n) for n, line in enumerate(lines) if line.speaker]
    if not (found := known or speakers.announcements(texts)):
        return None
    reader = _Reader(texts, found)
    if not (known or reader.is_call):
        return None
    casting.cast(reader.turns)
    pieces = []
    for line, (text, number, is_heading) in zip(lines, reader.read, strict=True):
        turn = reader.turns[number]
        piece = Piece(
            text, line.page, is_heading=is_heading or (line.is_heading and not is_prose(text))
        )
        if turn.person:
            name, role = turn.person.name or None, turn.person.role
            piece = piece._replace(speaker=name, role=role, section=turn.section, turn=number)
        pieces.append(piece._replace(boilerplate=turn.section == _NOTICE))
    return [piece for piece in pieces if piece.text != _SKIPPED]


class _Reader:
    """Deals the lines out to turns. A turn with no person holds whatever nobody says."""

    def __init__(self, lines: Sequence[str], announcements: Sequence[Announcement]) -> None:
        self.lines = lines
        self.turns = [Turn(None, None)]
        self.read: list[tuple[str, int, bool]] = []  # each line's text, turn, and `is_heading`
        self._people: dict[str, Participant] = {}
        self._section: str | None = None
        self._roster: str | None = None  # whose names are being listed
        self._has_spoken = self._has_marks = False
        starts = {each.start: each for each in announcements}
        while (index := len(self.read)) < len(lines):
            line = lines[index]
            if found := starts.get(index):
                self._announce(found)
            elif kind := _heading(line):
                self._open(kind)
                self._add(line, is_heading=True)
            elif self._people and (initials := _BY_INITIALS.fullmatch(line)):
                self.turns.append(
                    Turn(self._with_initials(initials[1], initials[2]), self._section)
                )
                self._add(line, is_heading=True)
            else:
                if self._has_spoken and VENDORS_NOTICE.match(line):
                    self._open(_NOTICE)
                self._say(line)

    @property
    def is_call(self) -> bool:
        """A list of officers has names and titles too, but nobody in it speaks twice."""
        heard = [turn.person for turn in self.turns if turn.person and turn.lines]
        order = [person for n, person in enumerate(heard) if not n or person is not heard[n - 1]]
        top = " ".join(filter(None, self.lines[:30]))[:300]
        has_operator = any(person.role == OPERATOR for person in order)
        is_said = self._has_marks or has_operator or _SAYS_SO.search(top)
        speech = (line for turn in self.turns if turn.person for line in turn.lines)
        is_talk = has_operator or self._has_marks or any(map(_TALK.search, speech))
        is_talk = is_talk or any(person.role or any(person.titles) for person in order)
        return is_talk and (len(order) > len(set(order)) or (len(order) > 1 and bool(is_said)))

    def _announce(self, found: Announcement) -> None:
        is_new = found.key not in self._people
        person = self._person(found)
        if self._roster and is_new and not found.is_operator and not found.speech:
            person.role = person.role or (None if self._roster == _EVERYONE else self._roster)
        elif not self._is_page_top(person):
            self._section = None if self._section == _NOTICE else self._section
            self.turns.append(Turn(person, self._section))
        if found.speech:
            self._say(found.speech)
            return
        for line in self.lines[found.start : found.end]:  # only a roster is worth listing
            self._add(_SKIPPED if self.turns[-1].person else line, is_heading=True)

    def _is_page_top(self, person: Participant) -> bool:
        """Some transcripts name the speaker again on each page, even in mid-sentence."""
        last = self.turns[-1]
        return last.person is person and bool(last.lines) and not is_finished(last.lines[-1])

    def _person(self, found: Announcement) -> Participant:
        key = found.key
        if " " not in key:  # a surname alone is whoever alone has it
            known = [each for each in self._people if each.endswith(f" {key}")]
            key = known[0] if len(known) == 1 else key
        person = self._people.setdefault(key, Participant(found.name))
        person.titles.add(found.title)
        self._has_marks |= bool(found.mark)
        marked = {"Q": ANALYST, "A": MANAGEMENT}.get(found.mark)
        person.role = OPERATOR if found.is_operator else person.role or marked
        return person

    def _with_initials(self, first: str, last: str) -> Participant:
        """No speaker is better than a wrong one."""
        fitting = [
            person
            for key, person in self._people.items()
            if person.role == MANAGEMENT and (key[0] + key.split()[-1][0]).upper() == first + last
        ]
        return fitting[0] if len(fitting) == 1 else Participant("", role=MANAGEMENT)

    def _open(self, kind: str) -> None:
        is_roster = kind in (MANAGEMENT, ANALYST, _EVERYONE)
        self._roster = kind if is_roster else None
        if kind == _NOTICE and not self._has_spoken:
            kind = PREPARED
        is_contents = kind == QA and self._section == PREPARED and not self._has_spoken
        if not is_roster and not is_contents:
            self._section = kind
        # A heading within someone's remarks, or before their reply, leaves the floor with them.
        person = None if is_roster or kind == _NOTICE else self.turns[-1].person
        self.turns.append(Turn(person if kind == PREPARED else None, self._section))

    def _say(self, line: str) -> None:
        turn = self.turns[-1]
        if is_prose(line):
            self._roster = None
            self._has_spoken |= turn.person is not None
        if is_prose(line) or (line and turn.lines):
            turn.lines.append(line)
        self._add(line, is_heading=False)

    def _add(self, line: str, *, is_heading: bool) -> None:
        self.read.append((line, len(self.turns) - 1, is_heading))


def _heading(line: str) -> str | None:
    if len(line) > 80:
        return None
    if _SPACED_OUT.match(line):
        line = " ".join(word.replace(" ", "") for word in line.split("  "))
    found = _HEADING.fullmatch(line.strip(" :"))
    return found.lastgroup if found else None
