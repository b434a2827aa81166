"""Reading calls and filings: against the calls' own markup, and for time."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from annotator.formats import readers
from benchmarks.common import finlabel, options, show, timed

_TURN = re.compile(r"^-{20,}\s*\n(.+?) +\[\d+\]\s*\n-{20,}\s*$", re.MULTILINE)
_END = re.compile(r"^(={20,}|-{20,})\s*$", re.MULTILINE)
_ASIDE = re.compile(
    r"(?i)<Sync .*?/>|Audio Gap|\((Operator Instructions|inaudible|technical difficulty)\)"
)


def calls(data: Path, scratch: Path) -> None:
    """Refinitiv numbers each turn and lists each side's people, which gives the right answers.
    Its summaries, which have no turns, are passed over."""
    counts = Counter[str]()
    for path in sorted((data / "calls").glob("*.txt")):
        source = path.read_text(encoding="utf-8")
        company = source.partition("Corporate Participants")[2].partition("Conference Call Part")[0]
        questions = re.search(r"(?im)^questions and answers\s*$", source)
        (table,) = readers.tables(str(path))
        assert table.document
        assert questions
        read = [each for each in table.document.sentences if each.speaker]
        turns = list(_TURN.finditer(source))
        for turn in turns:
            name = turn[1].partition(",")[0].strip()
            role = "management" if name in company else "analyst"
            role = "operator" if name == "Operator" else role
            section = "qa" if turn.start() > questions.start() else "prepared"
            speech = _letters(_END.split(source[turn.end() :], maxsplit=1)[0])
            start = next((n for n, e in enumerate(read) if speech.startswith(_letters(e.text))), 0)
            read = read[start:] if turn is turns[0] else read
            while speech and read and speech.startswith(letters := _letters(read[0].text)):
                found, speech = read.pop(0), speech.removeprefix(letters)
                counts["sentences"] += 1
                counts["right"] += (found.speaker, found.role, found.section) == (
                    name,
                    role,
                    section,
                )
            counts["turns with text missing"] += bool(speech)
    show("calls", **counts)


def filing(data: Path, scratch: Path) -> None:
    """A 10-K, and the same with its body repeated."""
    source = (data / "documents" / "nvda-20240128.htm").read_text(encoding="utf-8")
    head, body, tail = re.split(r"(?s)(?<=</ix:header></div>)(.*)(?=</body>)", source)
    for times in (1, 4, 16):
        (path := scratch / f"{times}.htm").write_text(head + body * times + tail, encoding="utf-8")
        finlabel("new", project := scratch / str(times))
        seconds, added = timed(lambda: finlabel("import", project, path))
        show("filing", megabytes=path.stat().st_size / 1e6, rows=added["rows"], seconds=seconds)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, _ASIDE.sub("", text)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, filing)}
    chosen = options(__doc__, *parts).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[chosen.part](chosen.data, Path(folder))
