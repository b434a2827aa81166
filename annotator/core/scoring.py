"""Scoring files that need not be in the project: every row, in order, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from annotator.core.importing import Source
from annotator.files import published
from annotator.formats import sources
from annotator.formats.entries import Remarks
from annotator.formats.layout import Layout
from annotator.formats.table import Cells, Fault, Table, as_text
from annotator.formats.writers import format_for
from annotator.formats.writers.sheet import Sheet
from annotator.worker.orders import ModelSpec, Predict, Runner
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.schemes import SENTIMENT, Scheme
from model_core.texts import Text

_CHUNK = 4096  # rows sorted by length together
_READ = 20_000  # characters; far past any model's last token
_ADDED = ("label", "probabilities", "score", "cut_short")


@dataclass
class Document:
    name: str
    total: float = 0
    classes: Counter[str] = field(default_factory=Counter)

    @property
    def score(self) -> float:
        return self.total / self.classes.total()


class Scoring:
    """Iterate over `rows` once. `documents` and `remarks` fill up as that goes."""

    def __init__(
        self,
        model: ModelSpec,
        run: Runner,
        chosen: Sequence[Source],
        *,
        fast: bool = False,
        report: Report = quietly,
    ) -> None:
        self.remarks = Remarks()
        self.documents: dict[str, Document] = {}
        self._predict = lambda texts: run(Predict(model, texts, fast))
        self._report = report
        self._tables = [found for source in chosen for found in self._read(source)]
        self.scheme: Scheme = self._predict([]).scheme
        named = any(table.running_text for table, _ in self._tables) or len(self._tables) > 1
        given = [_renamed(name, layout) for table, layout in self._tables for name in table.columns]
        self.columns: dict[str, type] = dict.fromkeys(["document"] * named + given + ["text"], str)
        self.columns |= {"label": float if self.scheme.continuous else str}
        self.columns |= {} if self.scheme.continuous else {"probabilities": dict}
        self.columns |= {"score": float, "cut_short": bool}

    def rows(self) -> Iterator[Cells]:
        scheme, done = self.scheme, 0
        total = sum(1 for table, _ in self._tables for _ in table.lines())
        given = chain.from_iterable(self._given(*found) for found in self._tables)
        while chunk := list(islice(given, _CHUNK)):
            self._report(Progress("Scoring", done, total))
            texts = list(dict.fromkeys(text for _, text, _ in chunk if text.text))
            _, outputs, cut_short = self._predict(texts)
            places = {text: place for place, text in enumerate(texts)}
            labels, scores = scheme.values(outputs).tolist(), scheme.scores(outputs).tolist()
            for row, text, document in chunk:
                if (place := places.get(text)) is not None:
                    row |= {"label": scheme.label(labels[place]), "score": round(scores[place], 6)}
                    row["cut_short"] = cut_short[place]
                    if not scheme.continuous:
                        shares = outputs[place].astype(float).round(6).tolist()
                        row["probabilities"] = dict(zip(scheme.classes, shares, strict=True))
                    totals = self.documents.setdefault(document, Document(document))
                    totals.total += scores[place]
                    totals.classes[scheme.classes[scheme.band(labels[place])]] += 1
                yield row
            done += len(chunk)

    def write(
        self,
        path: Path,
        documents: Path | None = None,
        *,
        overwrite: bool = False,
        watch: Callable[[Cells], object] = lambda row: None,
    ) -> None:
        def watched() -> Iterator[Cells]:
            for row in self.rows():
                watch(row)
                yield row

        outputs = {path: Sheet(self.columns, watched(), self.scheme)}
        if documents:
            columns = {"document": str, "sentences": int, "score": float}
            outputs[documents] = Sheet(
                columns | dict.fromkeys(self.scheme.classes, int), self._totals(), self.scheme
            )
        with ExitStack() as stack:
            writers = [format_for(each, general=True).write for each in outputs]
            drafts = [stack.enter_context(published(each, replace=overwrite)) for each in outputs]
            for write, draft, sheet in zip(writers, drafts, outputs.values(), strict=True):
                write(draft, sheet)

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
        choices = replace(source.choices, date_order="dmy")
        for table, layout in sources.prepared(
            source.location, SENTIMENT, choices, self.remarks.refuse
        ):
            if "text" not in layout.columns:
                raise UserError(f"{table.name}: {layout.question}")
            yield table, layout

    def _given(self, table: Table, layout: Layout) -> Iterator[tuple[Cells, Text, str]]:
        """A row that cannot be scored keeps its place, with no label."""
        names = {name: _renamed(name, layout) for name in table.columns}
        for number, line in table.lines():
            cells = {} if isinstance(line, Fault) else line
            text, target, document = (
                as_text(cells.get(layout.columns.get(role, "\0")))
                for role in ("text", "target", "document")
            )
            if not text:
                cause = line.cause if isinstance(line, Fault) else "it has no text"
                self.remarks.refuse(f"{table.name}, {table.unit} {number}: {cause}")
            document = document or table.name
            row = (
                {"document": document}
                | {names[k]: v for k, v in cells.items() if k in names}
                | {"text": text}
            )
            readable = Text(text[:_READ].encode(errors="replace").decode(), target[:200])
            yield row, readable, document


def _renamed(name: str, layout: Layout) -> str:
    """An input column keeps its name unless that is needed for the results."""
    clashes = name in _ADDED or (name == "text" and layout.columns["text"] != name)
    return f"source_{name}" if clashes else name
