"""The lines of a transcript that say who speaks next, whatever its layout.

Each is a person's name, alone on a short line or before a colon, perhaps with a title.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from annotator.formats.documents.prose import is_prose, is_title

_EXECUTIVE = (
    r"Chief|C[EFOTMRI]O|(?<!Vice )President|Chair\w*|Investor Relations|IR|Treasurer|Controller"
    r"|Counsel|(Co-)?Founder"
)
EXECUTIVE = re.compile(rf"\b({_EXECUTIVE})\b")
_DESCRIPTION = re.compile(
    rf"\b({_EXECUTIVE}|President|Officer|Director|[ES]?VP|Head|Analyst|Executive|Manager|MD|Partner"
    r"|Research|Securities|Capital|Bank|Partners|Group|Inc|Corp|Corporation|LLC|Ltd|Co|plc)\b",
    re.IGNORECASE,
)
_NOT_IN_NAMES = frozenset(
    "a all an and answer answers business call company conference contents corporate day earnings "
    "event financial first fiscal for fourth good great guidance hello hey hi highlights in more "
    "morning next no note of ok okay operating outlook overview page participants prepared "
    "presentation quarter question questions remarks results review second section segment "
    "session slide so source statements summary sure thank thanks the third to transcript update "
    "we welcome yeah year yes".split()
)
# Any of these may be a surname, but a name that has no other word is a heading.
_IN_HEADINGS = frozenset(
    "bottom cash flow free gross income key line margin margins net price rating revenue risk "
    "risks sales takeaway takeaways target top valuation view".split()
)
_OF_A_COMPANY = re.compile(r"(?i)^(Inc|Corp|Ltd|LLC|plc)\b|^(NYSE|Nasdaq) ?:|earnings|\b20\d\d\b")
_PARTICLES = {"de", "del", "der", "di", "da", "dos", "du", "la", "le", "van", "von", "bin", "al"}
_HONORIFICS = re.compile(
    r"^(?i:Mr|Mrs|Ms|Dr|Prof|Sir|Chair|Chairman|Governor)\.? (?=\w)"
    r"|,? (Jr\.?|Sr\.?|I{2,3}|IV|CFA|Ph\.?D\.?)$"
)
_WORD_OF_NAME = re.compile(r"(?:[^\W\d_]\.){1,3}|St\.|[^\W\d_]+(?:['’-][^\W\d_]+)*")
_OPERATOR = re.compile(r"(Conference (Call )?)?(Operator|Moderator|Coordinator)", re.IGNORECASE)
_NAMELESS = re.compile(r"(Unidentified|Unknown|Unnamed)( [A-Za-z]+){0,3}|Speaker \d\d?", re.I)
_BY_POST = re.compile(r"(\w+ )?(Chief( \w+){0,2}|C[EFO]O|Analyst)( \d\d?)?")  # in place of a name
_TIME = r"[(\[]?\d\d?:\d\d(?::\d\d)?[)\]]?"
_BEFORE_NAME = re.compile(rf"^(?:>>|{_TIME}) *")
_AFTER_NAME = rf":? *(?:{_TIME}|\[\d+\]|\{{.*\}}):?$|:$"
_DRESSING = re.compile(rf"^[*•] *|{_BEFORE_NAME.pattern}|{_AFTER_NAME}")
_MARKED = re.compile(r"([QA]) [-–] (.+)|(.+) ([QA])")
_SEPARATOR = re.compile(r",(?! (?:Jr|Sr|I{2,3})\b) +| (?:--?|[–—|/]) |[;:] | \(|—")
_LEADING = re.compile(
    r"<([QA] [-–] [^<>]{2,120})>:?"
    r"|((?:[A-Z]\. |M[RS]\. |[^\W\d_a-z][^\W\d_a-z’'-]*[’' -]){0,5}[^\W\d_a-z]{3,})\. +(?=[A-Z])"
    r"|([^:^]{2,120}?)(?: \(?\d[\d:]+\)?)?[:^] +(?=\S)"
)
_CONNECTOR = re.compile(rf"--?|[–—|,]|{_TIME}")
_LONGEST = 260


class Announcement(NamedTuple):
    start: int  # of its lines
    end: int
    name: str
    title: str = ""  # with the firm
    mark: str = ""  # Q or A
    speech: str = ""  # where that begins on the same line

    @property
    def is_operator(self) -> bool:
        return bool(_OPERATOR.fullmatch(self.name))

    @property
    def key(self) -> str:
        """The same for Colette M. Kress and COLETTE KRESS."""
        words = _HONORIFICS.sub("", self.name).casefold().split()
        is_whole = (
            len(words) == 1 or _NAMELESS.fullmatch(self.name) or _BY_POST.fullmatch(self.name)
        )
        return " ".join(words) if is_whole else f"{words[0][:3]} {words[-1]}"

    @property
    def surname(self) -> str:
        return _HONORIFICS.sub("", self.name).split()[-1]


def announcements(lines: Sequence[str]) -> list[Announcement]:
    """Of the lines that look like one, those that something else in the text bears out."""
    found = list(_with_firms(list(_candidates(lines)), lines))
    if not found:
        return []
    turns = Counter(each.key for each in found)
    common = {word for line in lines for word in line.split() if word.islower()}
    described = {each.key for each in found if each.mark or _DESCRIPTION.search(each.title)}

    def is_words(each: Announcement) -> bool:
        return all(word in common for word in each.name.lower().split())

    def is_sure(each: Announcement) -> bool:
        if each.is_operator or _NAMELESS.fullmatch(each.name) or each.key in described:
            return True
        return turns[each.key] > 1 and not is_words(each)

    def layout(each: Announcement) -> tuple[bool, bool]:
        return bool(each.speech), bool(each.title)

    sure = [each for each in found if is_sure(each)]
    layouts = Counter(layout(each) for each in sure if not each.is_operator)
    kept: list[Announcement] = []
    for each in found:
        before = lines[each.start - 1] if each.start else ""
        follows_one = bool(kept) and kept[-1].end == each.start and not kept[-1].speech
        if is_sure(each):
            is_kept = follows_one or not _is_mid_sentence(before, lines[each.start], each)
        else:
            is_usual = layouts[layout(each)] > 0 and _is_name(each.name)
            is_named = not is_words(each) or _is_handed_to(each, kept, lines)
            is_kept = is_usual and is_named and (follows_one or not _runs_on(before))
        kept += [each] * is_kept
    return kept


def is_announcement(line: str) -> bool:
    """By its look alone."""
    found = _on_own_line([line], 0)
    return bool(found and (found.is_operator or found.mark or EXECUTIVE.search(found.title)))


def known(speaker: str, index: int) -> Announcement:
    """Where the file's format says that this line is one."""
    return Announcement(index, index + 1, *(_parsed(speaker, lone=True) or (speaker, "", "")))


def _runs_on(line: str) -> bool:
    return len(line) > 50 and is_prose(line) and (line[-1].isalnum() or line[-1] in ",;")


def _is_mid_sentence(before: str, line: str, found: Announcement) -> bool:
    """A wrapped sentence may have a name at the start of a line. A speaker may be cut off too."""
    return _runs_on(before) and not found.speech and line.endswith((".", ",")) and not found.mark


def _is_handed_to(found: Announcement, kept: list[Announcement], lines: Sequence[str]) -> bool:
    said = lines[max(kept[-1].start, found.start - 20) : found.start] if kept else ()
    return bool(kept) and kept[-1].is_operator and found.surname in " ".join(said)


def _candidates(lines: Sequence[str]) -> Iterator[Announcement]:
    index = 0
    while index < len(lines):
        found = _on_own_line(lines, index) or _leading(lines[index], index)
        if found:
            yield found
        index = found.end if found else index + 1


def _with_firms(found: list[Announcement], lines: Sequence[str]) -> Iterator[Announcement]:
    """A firm under a name can look like another name. The two recur, or were just introduced."""
    stacked = [
        (first, second)
        for first, second in pairwise(found)
        if first.end == second.start and not (first.is_operator or second.is_operator)
        if not (first.title or first.speech or second.speech)
        if any(map(is_prose, lines[second.end : second.end + 2]))
    ]
    counts = Counter((first.key, second.key) for first, second in stacked)
    firms = {
        first: second
        for first, second in stacked
        if second.title
        or counts[first.key, second.key] > 1
        or re.search(rf"(with|from|of|at) {re.escape(second.name)}", _said_before(first, lines))
    }
    names = {second.name for second in firms.values()}
    for each in found:
        if firm := firms.get(each):
            yield each._replace(end=firm.end, title=lines[firm.start], mark=each.mark or firm.mark)
        elif each.name not in names:
            yield each


def _said_before(found: Announcement, lines: Sequence[str]) -> str:
    return " ".join(lines[max(found.start - 4, 0) : found.start])


def before_speech(line: str) -> Announcement | None:
    """The name at the start of this line, by its look alone."""
    return _leading(line, 0)


def _leading(line: str, index: int) -> Announcement | None:
    line = _BEFORE_NAME.sub("", line)
    if (found := _LEADING.match(line)) and (
        parsed := _parsed(found[found.lastindex or 0], lone=True)
    ):
        return Announcement(index, index + 1, *parsed, speech=line[found.end() :].strip())
    return None


def _on_own_line(lines: Sequence[str], index: int) -> Announcement | None:
    line = lines[index]
    if not line or len(line) > _LONGEST or not (parsed := _parsed(_DRESSING.sub("", line))):
        return None
    name, title, mark = parsed
    end = index + 1
    for number, below in enumerate(lines[end : end + 4], end):
        if _CONNECTOR.fullmatch(below):
            end = number + 1
        elif below in ("Q", "A"):
            end, mark = number + 1, below
        elif not (title or _OPERATOR.fullmatch(name)) and _is_description(below, lines[number - 1]):
            end, title = number + 1, below
            if below.endswith((" Q", " A")):
                title, mark = below[:-2], below[-1]
        elif below or title:
            break
    return Announcement(index, end, name, title, mark)


def _is_description(line: str, above: str) -> bool:
    if not line or len(line) > _LONGEST or not is_title(line) or line.endswith("?"):
        return False
    if _is_name(_SEPARATOR.split(line)[0]) and not above.endswith(("-", "–", "—")):
        return line.endswith((" Q", " A"))  # or it is the next entry of a roster
    is_greeting = line.split()[0].strip(",.").lower() in _NOT_IN_NAMES - {"corporate", "the"}
    return not is_greeting and bool(_DESCRIPTION.search(line) or _CONNECTOR.fullmatch(above))


def _parsed(text: str, *, lone: bool = False) -> tuple[str, str, str] | None:
    """A name, a title and a mark. With `lone`, one word will do for a name."""
    mark = ""
    if found := _MARKED.fullmatch(text):
        mark, text = found[1] or found[4], found[2] or found[3]
    name, title = (*_SEPARATOR.split(text, maxsplit=1), "")[:2]
    if EXECUTIVE.search(name) and _is_name(last := _SEPARATOR.split(text)[-1]) and "—" in text:
        name, title = last, name  # as in "Chief Executive Officer — Pat Doe"
    name, title = name.strip(), title.strip(" )")
    is_nameless = _OPERATOR.fullmatch(name) or _NAMELESS.fullmatch(name)
    is_nameless = is_nameless or (None if title else _BY_POST.fullmatch(name))
    is_remark = title.endswith(("?", "!")) or (
        title.endswith(".") and not _DESCRIPTION.search(title)
    )
    if is_remark or not is_title(title) or _OF_A_COMPANY.search(title):
        return None
    if not (is_nameless or _is_name(name, lone=lone)):
        return None
    return name.title() if name.isupper() and len(name) > 3 else name, title, mark


def _is_name(text: str, *, lone: bool = False) -> bool:
    bare = _HONORIFICS.sub("", text)
    words = [word for word in bare.split() if word not in _PARTICLES]
    if not (1 if lone or bare != text else 2) <= len(words) <= 5 or _DESCRIPTION.search(bare):
        return False
    if _IN_HEADINGS.issuperset(map(str.lower, words)):
        return False
    return all(
        word[0].isupper() and _WORD_OF_NAME.fullmatch(word) and word.lower() not in _NOT_IN_NAMES
        for word in words
    )
