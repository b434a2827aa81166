"""WebVTT and SubRip captions, whose sentences run on from one cue to the next."""

import html
import re
from collections.abc import Iterator

from annotator.formats import limits
from annotator.formats.about import Facts, Piece
from annotator.formats.documents import speakers, structure
from annotator.formats.table import Table, TextFile

_VOICE = re.compile(r"<v(?:\.[\w.]+)?\s([^<>]{1,100})>")
_SURNAME_FIRST = re.compile(r"^([^,]+), ([^\W\d_][\w'’-]*[a-z])$")
_UNPUNCTUATED = 1000  # characters to a sentence
_TAG = re.compile(r"</?[\w:.]+[^<>]{0,100}>")


def read(file: TextFile) -> Iterator[Table]:
    limits.DOCUMENT_PARTS.check(file.name, file.line_count())
    turns: list[tuple[str, list[str]]] = []
    for line in _spoken(file):
        voice, text = _VOICE.search(line), html.unescape(_TAG.sub("", line)).strip()
        name = _SURNAME_FIRST.sub(r"\2 \1", html.unescape(voice[1])) if voice else ""
        named = None if voice else speakers.before_speech(text.removeprefix("- "))
        if named and (" " in named.name or named.is_operator or _is_label(text, named.speech)):
            name, text = named.name, named.speech
        elif text.startswith(">>"):  # someone else, who is not named
            name, text = "Unidentified Speaker", text.lstrip("> ")
        if not turns or (name and name != turns[-1][0]):
            turns.append((name, []))
        if text not in turns[-1][1][-1:]:  # rolling captions show each line twice
            turns[-1][1].append(text)
    return structure.tables(file.name, _pieces(turns), known=Facts(kind="call"))


def _is_label(text: str, speech: str) -> bool:
    """One word is a name in "PAT: Sales rose", and none in "Europe: sales rose"."""
    return text.startswith((">>", "- ")) or not speech[0].islower()


def _spoken(file: TextFile) -> Iterator[str]:
    is_in_cue = False
    for line in (" ".join(each.split()) for each in file.lines()):
        if is_in_cue and line:
            yield line
        else:
            is_in_cue = "-->" in line


def _pieces(turns: list[tuple[str, list[str]]]) -> Iterator[Piece]:
    for name, lines in turns:
        if name:
            yield Piece(name, speaker=name)
        speech = " ".join(lines)
        if len(speech) > _UNPUNCTUATED * (1 + sum(map(speech.count, ".?!。"))):
            yield from (Piece(f"• {line}") for line in lines)  # a machine's, so each cue must do
        else:
            yield Piece(speech)
