"""Scoring files that need not be in the project: every row, in order, in bounded memory."""

import pickle
import tempfile
import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from annotator.core.learning.model_spec import ModelSpec
from annotator.core.transfer import jobs
from annotator.errors import UnclearText
from annotator.formats import roles
from annotator.formats.entries import Remarks
from annotator.formats.layout import Layout
from annotator.formats.sources import Source
from annotator.formats.table import Cells, Fault, Table, as_text, whole_characters
from annotator.formats.writers import write_tables
from annotator.formats.writers.sheet import Sheet
from annotator.worker.runner import Runner
from model_core.schemes import SENTIMENT
from model_core.texts import Text

_CHUNK = 16_384  # rows sorted by length together
_READ = 20_000  # characters; far past any model's last token
RESULTS = ("label", "probabilities", "score", "cut_short")
_TYPED: dict[str, type] = {"page": int, "turn": int, "boilerplate": bool}  # of documents


@dataclass
class DocumentScore:
    name: str
    total: float = 0
    classes: Counter[str] = field(default_factory=Counter)

    @property
    def score(self) -> float:
        return self.total / self.classes.total()


class Scoring:
    """Iterate over `rows` once. `documents` and `remarks` fill up as that goes."""

    def __init__(
        self, model: ModelSpec, run: Runner, chosen: Sequence[Source], *, fast: bool = False
    ) -> None:
        self.remarks = Remarks()
        self.documents: dict[str, DocumentScore] = {}
        self._model, self._run, self._fast = model, run, fast
        self._tables = [found for source in chosen for found in self._read(source)]
        self.scheme = run(partial(jobs.predict, model, [])).scheme
        named = any(table.running_text for table, _ in self._tables) or len(self._tables) > 1
        given = [name for found in self._tables for name in _renamed(*found).values()]
        self.columns: dict[str, type] = dict.fromkeys(["document"] * named + given + ["text"], str)
        if all(table.document for table, _ in self._tables):
            self.columns |= {name: kind for name, kind in _TYPED.items() if name in self.columns}
        self.arrow_types = _common_types(self._tables)
        self.columns |= {"label": self.scheme.label_type}
        self.columns |= {"probabilities": dict} if self.scheme.has_probabilities else {}
        self.columns |= {"score": float, "cut_short": bool}

    def rows(self) -> Iterator[Cells]:
        return (row for _, row in self.by_document())

    def by_document(self) -> Iterator[tuple[str, Cells]]:
        scheme, done = self.scheme, 0
        total = sum(1 for table, _ in self._tables for _ in table.lines())
        given = chain.from_iterable(self._given(*found) for found in self._tables)
        while chunk := list(islice(given, _CHUNK)):
            texts = list(dict.fromkeys(text for _, text, _ in chunk if text.text))
            run = self._run.part("Scoring", done, len(chunk), total)
            _, outputs, cut_short = run(partial(jobs.predict, self._model, texts, fast=self._fast))
            indices = {text: index for index, text in enumerate(texts)}
            labels, scores = scheme.values(outputs).tolist(), scheme.scores(outputs).tolist()
            for row, text, document in chunk:
                if (index := indices.get(text)) is not None:
                    row |= {"label": scheme.label(labels[index]), "score": round(scores[index], 6)}
                    row["cut_short"] = cut_short[index]
                    if scheme.has_probabilities:
                        shares = outputs[index].astype(float).round(6).tolist()
                        row["probabilities"] = dict(zip(scheme.classes, shares, strict=True))
                if index is not None and row.get("boilerplate") is not True:
                    totals = self.documents.setdefault(document, DocumentScore(document))
                    totals.total += scores[index]
                    totals.classes[scheme.class_of(labels[index])] += 1
                yield document, row
            done += len(chunk)

    def write(self, path: Path, documents: Path | None = None, *, overwrite: bool = False) -> None:
        outputs = {path: self.sheet(self.rows())}
        write_tables(
            outputs | ({documents: self.totals()} if documents else {}), overwrite=overwrite
        )

    def sheet(self, rows: Iterable[Cells]) -> Sheet:
        return Sheet(self.columns, rows, self.scheme, arrow_types=self.arrow_types)

    def totals(self) -> Sheet:
        columns = {"document": str, "sentences": int, "score": float}
        return Sheet(columns | dict.fromkeys(self.scheme.classes, int), self._totals(), self.scheme)

    def _totals(self) -> Iterator[Cells]:
        for each in self.documents.values():
            counts = {name: each.classes[name] for name in self.scheme.classes}
            yield counts | {
                "document": each.name,
                "sentences": each.classes.total(),
                "score": round(each.score, 6),
            }

    def _read(self, source: Source) -> Iterator[tuple[Table, Layout]]:
        # Labels and dates are passed through as they are, so nothing need be asked about them.
        source = replace(source, choices=replace(source.choices.without_labels(), date_order="dmy"))
        for table, layout in source.prepared(SENTIMENT, self.remarks):
            if isinstance(layout.question, UnclearText):
                raise layout.question
            yield table, layout

    def _given(self, table: Table, layout: Layout) -> Iterator[tuple[Cells, Text, str]]:
        """A row that cannot be scored keeps its place, with no label."""
        names = _renamed(table, layout)
        for number, line in table.lines():
            given = {} if isinstance(line, Fault) else line
            cells = {k: whole_characters(v) if isinstance(v, str) else v for k, v in given.items()}
            text, target, document = (
                as_text(cells.get(layout.columns.get(role, "\0")))
                for role in ("text", "target", "document")
            )
            if not text:
                cause = line.cause if isinstance(line, Fault) else "it has no text"
                self.remarks.refuse(f"{table.name}, {table.unit} {number}: {cause}")
            document = document or table.name
            own = {names[name]: cell for name, cell in cells.items() if name in names}
            row = {"document": document} | own | {"text": text}
            readable = Text(text[:_READ], target[:200])
            yield row, readable, document


class Scores:
    """A finished scoring, held in a temporary file so that it can be read and saved at leisure."""

    def __init__(self, scoring: Scoring, folder: Path) -> None:
        self.scoring = scoring
        folder.mkdir(exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lives as long as this does)
        self._lock = threading.Lock()
        self._offsets: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._all = array("q")
        for document, row in scoring.by_document():
            self._all.append(self._file.tell())
            if "score" in row:
                self._offsets[document].append(self._all[-1])
            pickle.dump(row, self._file)

    def sentences(self, document: str, first: int, count: int) -> list[tuple[str, float]]:
        rows = map(self._read, self._offsets[document][first : first + count])
        return [(row["text"], row["score"]) for row in rows]

    def sheet(self) -> Sheet:
        return self.scoring.sheet(map(self._read, self._all))

    def _read(self, offset: int) -> Cells:
        with self._lock:
            self._file.seek(offset)
            row: Cells = pickle.load(self._file)
        return row


def _renamed(table: Table, layout: Layout) -> dict[str, str]:
    """An input column keeps its name unless that is needed for the results."""
    needed = RESULTS if layout.columns["text"] == "text" else (*RESULTS, "text")
    return {n: roles.set_aside(n, table.columns) if n in needed else n for n in table.columns}


def _common_types(tables: Sequence[tuple[Table, Layout]]) -> dict[str, Any]:
    """Arrow's, of the columns that have the same one in every table."""
    found = defaultdict(set)
    for table, layout in tables:
        for theirs, ours in _renamed(table, layout).items():
            found[ours].add(None if ours in ("text", "document") else table.arrow_types.get(theirs))
    return {name: each.pop() for name, each in found.items() if len(each) == 1 and None not in each}
