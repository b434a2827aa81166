"""Who is speaking, in the layouts that earnings-call transcripts use."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from annotator.formats.documents.prose import Piece

_NAME = r"[A-Z][\w.'’-]+(?: [A-Z][\w.'’-]*){0,3}"
_OWN_LINE = re.compile(
    rf"({_NAME})(?:,.*)?\s+\[\d+\]|({_NAME}) (?:--|—|–) [A-Z][^.!?]{{2,80}}|(Operator)"
)
_LEADING = re.compile(rf"({_NAME}):\s+(?=\S)")
_SECTION = re.compile(r"={10,}|Disclaimer|Definitions")
_TIME_CODE = re.compile(r"<Sync [^<>]*/>")


def attributed(lines: Sequence[Piece]) -> Iterator[Piece]:
    """Each line with its speaker. The lines that only announce one become blank."""
    leading = Counter(found[1] for line in lines if (found := _LEADING.match(line.text)))
    is_dialogue = (
        sum(count > 1 for count in leading.values()) > 1 and leading.total() > len(lines) / 40
    )
    turns = Counter(
        f[1] or f[2] or f[3] for line in lines if (f := _OWN_LINE.fullmatch(line.text[:300]))
    )
    # People take turns. The headings of a filing look like names too, but do not come back.
    is_call = "Operator" in turns or sum(count > 2 for count in turns.values()) > 1
    speaker = None
    for line in lines:
        text = _TIME_CODE.sub("", line.text).strip()
        if is_call and (found := _OWN_LINE.fullmatch(text[:300])):
            speaker, text = found[1] or found[2] or found[3], ""
        elif is_dialogue and (found := _LEADING.match(text)):
            speaker, text = found[1], text[found.end() :]
        elif _SECTION.fullmatch(text):
            speaker, text = None, ""
        yield Piece(text if re.search(r"\w", text) else "", line.page, speaker)
