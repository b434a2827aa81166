"""Sentences that say nothing of the business: pleasantries, housekeeping and legal notices."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from annotator.formats.about import OPERATOR, Piece

_LEGAL = re.compile(
    r"forward[- ]looking statement|safe[- ]harbou?r|securities litigation reform"
    r"|(actual|future) .{0,60}\b((differ|vary) materially|materially differ)"
    r"|(differ|vary) materially (from (those|these|such|our|any|what)|due|because|as a result)"
    r"|no (obligation|duty) to (publicly )?(update|revise)|undue reliance"
    r"|(discussion|information|description) (of|on|about) .{0,40}(risk )?factors that (could|may)"
    r"|refer to .{0,60}(risk factors|forms? 10-[kq]|(sec|our) filings)"
    r"|reconciliations? .{0,80}gaap|gaap reconciliation|non-gaap (financial )?measures"
    r"|all rights reserved|^copyright\b|©|(registered )?trademarks? of"
    r"|[☐☒]|check mark|check the appropriate box|^\w+ herewith|^not applicable\.$"
    r"|incorporated (herein )?by reference|pursuant to the requirements of|be deemed .?filed"
    r"|^see (the )?accompanying notes|^i have reviewed this|^based on my knowledge|^designed such"
    r"|certifying officer|^i, .{3,60}, certify"
)
_HOUSEKEEPING = re.compile(
    r"being (recorded|webcast)|\b(replay|webcast)\b.{0,60}\b(available|website)|listen-only"
    r"|(available|posted|found) .{0,40}(investor|\bir\b|our) .{0,15}(web ?site|section)"
    r"|(turn|hand|pass)(ing)? (the (call|conference|floor)|it|things|this) (back |over )*to\b"
    r"(?!.*\b(expect|why|because)\b)"
    r"|open (up )?(the (call|lines?|floor)|it) (up )?(for|to) (your )?(questions|q&a)"
    r"|(next|first|last|final) (question|caller),? please|^operator, "
    r"|limit (yourself|yourselves|your questions)|welcome\b.{0,80}\b(earnings|conference) call"
    r"|(joining me|with me|joined) (on the call )?today|concludes (today's|our|the) (call|conf)"
)
VENDORS_NOTICE = re.compile(
    r"(this|the) (article is a )?transcript "
    r"(of this|is provided|may contain|may not be|has been|was produced)"
    r"|information contained in (event|this) transcript|the motley fool has",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\b(thanks?|good (morning|afternoon|evening|day|question)|hello|hi|hey|welcome|appreciate|okay"
    r"|ok|yes|yeah|yep|sure|right|got it|understood|sorry|bye|goodbye|go ahead|helpful"
    r"|great question|^(great|perfect|excellent|good|terrific|super))\b"
)
_FILLER = frozenset(
    "a afternoon again ahead all and answer are attention being both bye call calls color colour "
    "day detail details evening everybody everyone excellent folks follow follow-up for gentlemen "
    "go good goodbye got great guys have hello helpful here hey hi how i in is it joining just "
    "ladies let letting lot many me morning much my no now of oh ok okay on one operator our "
    "perfect please question questions really right so sorry squeezing super sure taking team "
    "terrific thank thanks that that's the this time to today today's understood us very welcome "
    "well yeah yep yes you you're your appreciate".split()
)


def marked(sentences: Iterable[Piece]) -> Iterator[Piece]:
    is_in_list = False  # that a notice has opened
    for _, group in groupby(sentences, lambda each: each.turn):
        paragraph = list(group)
        marks = [_is_boilerplate(each) for each in paragraph]
        is_written = not (paragraph[0].role or paragraph[0].speaker)
        # In writing, a legal notice has a paragraph to itself.
        is_notice = is_written and len(marks) > 2 and 2 * sum(marks) >= len(marks)
        for each, mark in zip(paragraph, marks, strict=True):
            is_marked = mark or is_notice or (is_in_list and _is_item(each.text))
            is_in_list = is_written and is_marked and not each.text.endswith(".")
            yield each._replace(boilerplate=True) if is_marked else each


def _is_item(text: str) -> bool:
    return text[0].islower() or text.endswith((";", "; and", "; or"))


def _is_boilerplate(sentence: Piece) -> bool:
    text = sentence.text.lower().replace("’", "'")
    if sentence.boilerplate or sentence.role == OPERATOR:
        return True
    if "$" in text or "%" in text:  # a formula may end the sentence that gave the news
        return False
    if _LEGAL.search(text):
        return True
    is_spoken = bool(sentence.speaker or sentence.role)
    return is_spoken and (bool(_HOUSEKEEPING.search(text)) or _is_pleasantry(sentence.text))


def _is_pleasantry(text: str) -> bool:
    """A courtesy, with nothing beside it but filler and a name or two."""
    words = re.findall(r"[\w'-]+", text.replace("’", "'"))
    others = [word for word in words if word.lower() not in _FILLER]
    are_names = len(others) < 4 and all(word[0].isupper() for word in others)
    return are_names and bool(_COURTESY.search(text.lower()))
