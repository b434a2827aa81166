"""Embedding tasks from files, folders and Hub data sets, in the layouts of docs/embeddings.md."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from annotator.formats import readers, roles, values
from annotator.formats.entries import Remarks
from annotator.formats.table import Cells, Fault, as_text, whole_characters
from annotator.formats.tasks import task_sources
from model_core import near_copies
from model_core.embeddings.tasks import Groups, Pairs, Searches, Task, TaskKind
from model_core.errors import UserError
from model_core.progress import Report
from model_core.schemes import plain

MAX_ROWS = 500_000

_NAMES = {
    "sentence1": ("sentence1", "sentence 1", "sent1", "text1", "text 1"),
    "sentence2": ("sentence2", "sentence 2", "sent2", "text2", "text 2"),
    "score": ("score", "similarity", "label", "labels"),
    "text": (*roles.NAMES["text"], "document"),
    "summary": ("summary",),
    "label": (*roles.NAMES["label"], "category", "topic", "cluster"),
    "query": ("query", "question", "anchor"),
    "passage": ("passage", "positive", "context", "evidence", "text", "answer"),
    "negative": ("negative", "negatives"),
    "gain": ("relevance", "relevant", "label", "score"),
    "split": ("split",),
    "id": ("id",),
    "title": ("title",),
    "query-id": ("query id",),
    "corpus-id": ("corpus id",),
}
_LAYOUTS: dict[TaskKind, tuple[str, ...]] = {
    "similarity": ("sentence1", "sentence2", "score"),
    "pair-classification": ("sentence1", "sentence2", "score"),
    "summarization": ("text", "summary"),
    "reranking": ("query", "passage"),
    "retrieval": ("query", "passage"),
    "classification": ("text", "label"),
    "clustering": ("text", "label"),
}


def read(location: str, kind: TaskKind, remarks: Remarks, *, to_learn: bool = False) -> Task:
    """From the test split, where a source has one; or, `to_learn`, from the others."""
    name, source = Path(location).name or location, _Source(location, remarks, to_learn)
    data: Pairs | Searches | Groups
    if kind == "retrieval" and (parts := _beir_parts(location, to_learn)):
        data = _beir(*(_Source(part, remarks, to_learn) for part in parts))
    elif kind == "retrieval":
        data = _searches(source)
    elif kind == "reranking":
        data = _candidates(source)
    elif kind in ("classification", "clustering"):
        data = _groups(source, kind)
    else:
        data = _pairs(source, kind)
    if fault := fault_of(kind, data):
        raise UserError(" ".join([f"{name} {fault}.", *remarks.set_aside[:1]]))
    return Task(name, kind, data, " ".join(source.derived))


def with_remarks(location: str, kind: TaskKind, report: Report) -> tuple[Task, Remarks]:
    """As a job for another process."""
    return read(location, kind, remarks := Remarks()), remarks


def fault_of(kind: TaskKind, data: Pairs | Searches | Groups) -> str:
    """Why no score could be worked out, if that is so."""
    if isinstance(data, Searches):
        return "needs queries, and at least two passages" * (
            not data.queries or len(data.passages) < 2
        )
    if isinstance(data, Pairs):
        if kind == "pair-classification" and set(data.scores) != {0, 1}:
            return "needs the labels 0 and 1, and no others"
        return "needs pairs with different scores" * (len(set(data.scores)) < 2)
    first = {label for label, part in zip(data.labels, data.parts, strict=True) if part == 0}
    if kind == "classification" and 1 not in data.parts:
        return "has too few texts to hold any out"
    return "needs at least two different labels" * (len(first) < 2)


class _Source:
    def __init__(self, location: str, remarks: Remarks, to_learn: bool) -> None:
        self.location, self.remarks, self.to_learn = location, remarks, to_learn
        self.derived: dict[str, None] = {}  # a set that keeps its order
        self._place = ""

    def rows(self, needed: tuple[str, ...], *optional: str) -> Iterator[Cells]:
        """Under our own names for the columns."""
        count, refusal = 0, None
        for table in readers.tables(self.location, self.remarks.refuse):
            table, how = task_sources.converted(table)
            by_key = {roles.key(name): name for name in table.columns}
            columns = {
                ours: theirs
                for ours in (*needed, *optional)
                if (theirs := next((by_key[n] for n in _NAMES[ours] if n in by_key), None))
            }
            if not columns.keys() >= set(needed):
                refusal = (
                    f"{table.name} needs the columns {', '.join(needed)}. It has "
                    f"{', '.join(table.columns)}."
                )
                self.remarks.refuse(refusal)
                continue
            self.derived |= {how: None} if how else {}
            split = values.parse_split(Path(table.name).stem)
            for number, cells in table.lines():
                self._place = f"{table.name}, {table.unit} {number}"
                if (count := count + 1) > MAX_ROWS:
                    raise UserError(f"{table.name} has more than {MAX_ROWS:,} rows. Take a sample.")
                if isinstance(cells, Fault):
                    self.refuse(cells.cause)
                else:
                    yield {"split": split} | {k: cells.get(name) for k, name in columns.items()}
        if refusal and not count:
            raise UserError(refusal)

    def refuse(self, cause: str) -> None:
        self.remarks.refuse(f"{self._place}: {cause}")

    def number(self, cell: Any) -> float | None:
        typed = plain(as_text(cell)).replace("\N{MINUS SIGN}", "-")
        try:
            value = float({"true": "1", "false": "0"}.get(typed, typed).replace(",", "."))
        except ValueError:
            value = math.nan
        if math.isfinite(value):
            return value
        self.refuse(f"“{typed[:40]}” is not a number")
        return None


def _texts(cell: Any) -> list[str]:
    """One text, or a list of them."""
    found = map(as_text, cell if isinstance(cell, list) else [cell])
    return [whole_characters(text) for text in found if text]


def _spread(source: _Source, *cells: Any) -> Iterator[tuple[str, ...]]:
    """MTEB packs a whole set into one row of parallel lists."""
    columns = [cell if isinstance(cell, list) else [cell] for cell in cells]
    if len(set(map(len, columns))) > 1:
        source.refuse("its lists differ in length")
        return
    for row in zip(*columns, strict=True):
        if all(texts := tuple(whole_characters(as_text(cell)) for cell in row)):
            yield texts
        else:
            source.refuse("a cell is empty")


def _wanted(source: _Source, rows: Iterable[Cells]) -> list[Cells]:
    every = list(rows)
    return [row for row in every if (_split(row) == "test") != source.to_learn] or every


def _split(row: Cells) -> str | None:
    return values.parse_split(as_text(row["split"]))


def _pairs(source: _Source, kind: TaskKind) -> Pairs:
    first, second = _LAYOUTS[kind][:2]
    rows = _wanted(source, source.rows(_LAYOUTS[kind], "score", "split"))
    if rows and "score" not in rows[0]:
        true = [pair for row in rows for pair in _spread(source, row[first], row[second])]
        texts, summaries = [text for text, _ in true], [summary for _, summary in true]
        source.derived[
            "Each text is paired with its own summary (1) and with the next text’s (0)."
        ] = None
        scores = [1.0] * len(true) + [0.0] * len(true)
        return Pairs(texts * 2, summaries + summaries[1:] + summaries[:1], scores)
    found = [
        (a, b, score)
        for row in rows
        for a, b, typed in _spread(source, row[first], row[second], row.get("score"))
        if (score := source.number(typed)) is not None
    ]
    return Pairs(*(zip(*found, strict=True) if found else ((), (), ())))


def _groups(source: _Source, kind: TaskKind) -> Groups:
    rows = source.rows(_LAYOUTS[kind], "split")
    found, sets = [], 0
    for row in _wanted(source, rows) if kind == "clustering" else rows:
        for text, label in _spread(source, row["text"], row["label"]):
            part = sets if kind == "clustering" else int(_split(row) == "test")
            found.append((text, label.casefold(), part))
        sets += isinstance(row["text"], list)
    if kind == "classification" and len({part for _, _, part in found}) < 2:
        splits = near_copies.splits_of([text for text, _, _ in found])
        found = [
            (text, label, int(split != "train"))
            for (text, label, _), split in zip(found, splits, strict=True)
        ]
        source.derived["A fifth of the texts, chosen by their wording, is held out."] = None
    return Groups(*(zip(*found, strict=True) if found else ((), (), ())))


def _judged(source: _Source, rows: Iterable[Cells]) -> dict[str, dict[str, float]]:
    """The gain of each passage that a query names."""
    judged: dict[str, dict[str, float]] = {}
    for row in _wanted(source, rows):
        query, gain = " ".join(_texts(row["query"])), source.number(row.get("gain", 1))
        if query and gain is not None:
            wrong = dict.fromkeys(_texts(row.get("negative")), 0.0)
            named = dict.fromkeys(_texts(row["passage"]), max(gain, 0))
            judged[query] = wrong | judged.get(query, {}) | named
    if hopeless := [query for query, gains in judged.items() if not any(gains.values())]:
        source.remarks.refuse(
            f"{len(hopeless):,} queries with no right passage, such as “{hopeless[0][:60]}”"
        )
    return {query: gains for query, gains in judged.items() if any(gains.values())}


def _searches(source: _Source) -> Searches:
    rows = list(source.rows(_LAYOUTS["retrieval"], "negative", "gain", "split"))
    passages = dict.fromkeys(
        text for row in rows for name in ("passage", "negative") for text in _texts(row.get(name))
    )
    judged, indices = _judged(source, rows), {text: index for index, text in enumerate(passages)}
    judgments = [
        {indices[text]: gain for text, gain in gains.items() if gain} for gains in judged.values()
    ]
    return Searches(list(judged), list(passages), judgments)


def _candidates(source: _Source) -> Searches:
    judged = _judged(source, source.rows(_LAYOUTS["reranking"], "negative", "gain", "split"))
    passages = list(dict.fromkeys(text for gains in judged.values() for text in gains))
    indices = {text: index for index, text in enumerate(passages)}
    judgments = [{indices[text]: gain for text, gain in gains.items()} for gains in judged.values()]
    if all(min(gains.values()) for gains in judgments):
        for gains in judgments:
            after = ((max(gains) + step) % len(passages) for step in range(1, 10))
            gains.update({index: 0 for index in after if index not in gains})
        source.derived["The nine passages after each right one stand as its wrong candidates."] = (
            None
        )
    return Searches(list(judged), passages, judgments)


def _beir_parts(location: str, to_learn: bool) -> list[str] | None:
    """Where the corpus, the queries and the judgments are, if they are kept apart."""
    if location.startswith(readers.HUB_PREFIX):
        return [f"{location}:{part}" for part in ("corpus", "queries", "default")]
    folder = Path(location)
    patterns = (
        ["corpus.*"],
        ["queries.*"],
        ["qrels/train.*" if to_learn else "qrels/test.*", "qrels/*", "qrels.*"],
    )
    found = [
        next((p for each in part for p in sorted(folder.glob(each))), None) for part in patterns
    ]
    return [str(path) for path in found] if folder.is_dir() and all(found) else None


def _beir(corpus: _Source, queries: _Source, qrels: _Source) -> Searches:
    passages = {
        as_text(row["id"]): " ".join(_texts([row.get("title"), row["passage"]]))
        for row in corpus.rows(("id", "passage"), "title")
    }
    asked = {as_text(row["id"]): as_text(row["text"]) for row in queries.rows(("id", "text"))}
    indices = {id_: index for index, id_ in enumerate(passages)}
    judgments: dict[str, dict[int, float]] = {}
    for row in _wanted(qrels, qrels.rows(("query-id", "corpus-id", "score"), "split")):
        query, passage = as_text(row["query-id"]), as_text(row["corpus-id"])
        if query not in asked or passage not in indices:
            qrels.refuse(f"there is no query {query}, or no passage {passage}")
        elif (gain := qrels.number(row["score"])) and gain > 0:
            judgments.setdefault(query, {})[indices[passage]] = gain
    return Searches([asked[id_] for id_ in judgments], [*passages.values()], [*judgments.values()])
