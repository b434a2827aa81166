"""Text files: PhraseBank, fastText, sentiment trees, a table, a list of sentences, or prose."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, pairwise

from annotator.formats import limits
from annotator.formats.about import Document, Piece
from annotator.formats.documents import (
    articles,
    edgar,
    facts,
    markup,
    splitting,
    structure,
    transcripts,
)
from annotator.formats.table import MAX_SENTENCE_LENGTH, Cells, Fault, Line, Table, TextFile
from annotator.formats.tables import delimited, grid
from model_core.agreement import PHRASEBANK
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS

_PHRASEBANK = re.compile(r"(?P<text>.+)@\s*(?P<label>(?:very )?[A-Za-z]+)")
_FASTTEXT = re.compile(r"__label__(?P<label>\S+)\s+(?P<text>.+)")
_TREE = re.compile(r"\([0-4] .*\)")
_TIER = re.compile(r"(50|66|75|All)Agree", re.IGNORECASE)
_MAX_ITEM = 1000  # a longer line of a list is a paragraph
_MAX_DATED_LIST = 20_000  # lines; a longer one is an archive, and no document

Lines = Callable[[], Iterator[str]]


def read(file: TextFile) -> Iterator[Table]:
    limits.LINES.check(file.name, file.line_count())
    name, lines = file.name, file.lines
    sample = [line[:20_000] for line in islice(lines(), 300)]
    filled = [line.strip() for line in sample if line.strip()]
    if not filled:
        raise UserError(f"{name} is empty.")

    def mostly(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.fullmatch(line)) for line in filled) > len(filled) / 2

    if edgar.is_submission(file):
        yield from edgar.read(file)
    elif markup.is_html(file.start()):
        yield from markup.read_html(file)
    elif mostly(_PHRASEBANK):
        yield _phrasebank(name, lines)
    elif mostly(_FASTTEXT):
        yield _by_line(name, lines, ["text", "label"], lambda text: _match(_FASTTEXT, text))
    elif mostly(_TREE):
        roots = _by_line(name, lines, ["text", "label"], lambda text: tree_nodes(text)[:1])
        yield replace(roots, phrases=_by_line(name, lines, roots.columns, tree_nodes).lines)
    elif delimiter := _table_delimiter(sample):
        yield delimited.table(name, lines, delimiter)
    elif not _is_list(filled):
        yield from structure.tables(name, (Piece(t.strip()) for t in lines()), is_wrapped=True)
    elif (named := facts.of_name(name)).date and file.line_count() < _MAX_DATED_LIST:
        items = (item for line in lines() if line.strip() for item in _items(line.strip()))
        pieces = [Piece(item, turn=number) for number, item in enumerate(items, 1)]
        yield structure.table(name, Document(named, pieces))
    else:
        yield _by_line(name, lines, ["text"], lambda text: [{"text": t} for t in _items(text)])


def tier_of(name: str) -> int | None:
    """The agreement level in the name of one of PhraseBank's files."""
    found = _TIER.search(name)
    return (int(found[1]) if found[1].isdigit() else 100) if found else None


def tree_nodes(tree: str) -> list[Cells | Fault]:
    """The phrases of a Stanford Sentiment Treebank tree, the root first."""
    if len(tree) > MAX_SENTENCE_LENGTH:  # its phrases grow with the square of its length
        return [Fault(f"its tree is longer than {MAX_SENTENCE_LENGTH:,} characters")]
    words: list[str] = []
    open_nodes: list[tuple[int, int]] = []
    closed: list[tuple[int, int, int]] = []
    for label, word, close in re.findall(r"\(([0-4]) |([^() ]+)|(\))", tree):
        if label:
            open_nodes.append((int(label), len(words)))
        elif word:
            words.append(word.replace("-LRB-", "(").replace("-RRB-", ")").replace("\\", ""))
        elif close and open_nodes:
            closed.append((*open_nodes.pop(), len(words)))
    if open_nodes or not closed or tree.count("(") != tree.count(")"):
        return [Fault("its brackets do not balance")]
    return [
        {"text": " ".join(words[start:end]), "label": FIVE_CLASS.classes[label]}
        for label, start, end in reversed(closed)
    ]


def _phrasebank(name: str, lines: Lines) -> Table:
    tier = tier_of(name)
    columns = ["text", "label", "agreement"] if tier else ["text", "label"]
    voter = PHRASEBANK if tier else ""
    return _by_line(name, lines, columns, lambda text: _match(_PHRASEBANK, text, tier), voter)


def _match(pattern: re.Pattern[str], text: str, tier: int | None = None) -> list[Cells | Fault]:
    if not (found := pattern.fullmatch(text)):
        return [Fault("it has no label, unlike the other lines")]
    return [found.groupdict() | ({"agreement": tier} if tier else {})]


def _items(line: str) -> list[str]:
    return splitting.split(line) if len(line) > _MAX_ITEM else [line]


def _by_line(
    name: str,
    lines: Lines,
    columns: list[str],
    parse: Callable[[str], list[Cells | Fault]],
    voter: str = "",
) -> Table:
    def parsed() -> Iterator[Line]:
        for number, line in enumerate(lines(), 1):
            if text := line.strip():
                yield from ((number, cells) for cells in parse(text))

    return Table(name, columns, parsed, voter=voter)


def _table_delimiter(sample: list[str]) -> str | None:
    """In a .txt file, punctuation makes columns only with a header or labels to show for it."""
    delimiter = delimited.delimiter_of(sample)
    if delimiter is None:
        return None
    rows = grid.sample_of(delimited.parse(sample, delimiter))
    labeled = sum(
        any(FIVE_CLASS.find(cell) is not None for cell in cells) for cells in rows.values()
    )
    tabbed = delimiter == "\t" and not any(line.startswith("\t") for line in sample)
    return delimiter if tabbed or grid.named_header(rows) or labeled > len(rows) / 2 else None


def _is_list(lines: list[str]) -> bool:
    """One sentence or headline to a line, rather than paragraphs, wrapped or not."""
    continued = sum(
        line.split()[0].islower()
        and not splitting.is_finished(previous)
        and not previous[0].islower()
        for previous, line in pairwise(lines)
    )
    pieces = [Piece(line) for line in lines]
    has_parts = transcripts.attributed(pieces) or articles.separated(pieces)
    ruled = sum(set(line) <= set("=-_* ") for line in lines) > 1
    alone = sum(len(line) for line in lines if len(splitting.split(line)) == 1)
    is_wrapped = continued > 0.06 * len(lines)
    return not (is_wrapped or has_parts or ruled) and alone >= 0.8 * sum(map(len, lines))
