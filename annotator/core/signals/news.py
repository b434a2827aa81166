"""Dated documents, from a project or from files, and a sentiment score for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from annotator.core.learning import leaks, models, rounds
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.project import Project, model_name
from annotator.core.transfer.jobs import predict
from annotator.errors import NeedsWordList
from annotator.formats import wordlists
from annotator.formats.about import Facts
from annotator.formats.documents import facts
from annotator.formats.entries import Place, Remarks, entries
from annotator.formats.roles import Role
from annotator.formats.sources import Source
from annotator.formats.writers.sheet import Sheet
from annotator.store import sentences
from annotator.store.records import Row
from annotator.store.sentences import Filter
from annotator.worker.runner import Runner
from model_core import lexicon
from model_core.arrays import Floats
from model_core.embeddings.polarity import Axis, has_axis
from model_core.errors import UserError
from model_core.learned import Learned
from model_core.markets.news import DatedText, Scored
from model_core.schemes import SENTIMENT
from model_core.texts import Text, wording_id

Method = Literal["model", "embedding", "words", "blend"]
METHODS: dict[Method, str] = {
    "model": "the active model",
    "embedding": "the polarity embedding",
    "words": "a word list",
    "blend": "the model and a word list",
}
_CHUNK = 16_384
_in_name = lru_cache(1024)(facts.of_name)


@dataclass(frozen=True)
class Scorer:
    method: Method = "model"
    words: Path | None = None
    encoder: str | None = None  # tuned by polarity; by default the project's search encoder


def from_project(project: Project, remarks: Remarks) -> list[DatedText]:
    def placed() -> Iterator[tuple[Text, Row, bool]]:
        for page in sentences.pages(sentences.sample(project.database, Filter())):
            rows = sentences.rows_of(project.database, page)
            for each in sentences.each(project.database, page):
                for row in rows.get(each.id, []):
                    is_running = bool(row.turn is not None or row.before_id or row.after_id)
                    if not each.is_boilerplate(row):
                        yield each.input, row, is_running

    return _documents(placed(), project.name, remarks)


def from_files(chosen: Sequence[Source], remarks: Remarks) -> list[DatedText]:
    def placed() -> Iterator[tuple[Text, Place, bool]]:
        for source in chosen:
            unread: dict[Role, str] = {"label": "", "split": ""}
            choices = replace(source.choices, columns={**source.choices.columns, **unread})
            for table, layout in replace(source, choices=choices).prepared(SENTIMENT, remarks):
                for each in entries(table, layout, SENTIMENT, choices, remarks):
                    if not each.place.boilerplate:
                        yield Text(each.text, each.target), each.place, table.running_text

    return _documents(placed(), ", ".join(Path(each.location).name for each in chosen), remarks)


def _documents(
    placed: Iterable[tuple[Text, Row | Place, bool]], name: str, remarks: Remarks
) -> list[DatedText]:
    """A row of a table is a document by itself. Running text is one. Where it was not read
    as a document, its name may give its ticker and date."""
    found: dict[object, DatedText] = {}
    undated = 0
    for number, (text, place, is_running) in enumerate(placed):
        named = _in_name(place.document) if is_running and place.turn is None else Facts()
        stamp, ticker = place.date or named.date, place.ticker or named.ticker
        if stamp:
            key = (place.document, stamp, ticker) if is_running else number
            found.setdefault(key, DatedText(stamp, ticker, [])).sentences.append(text)
        undated += not stamp
    if not found:
        raise UserError(
            f"{name} has no dated text. A table needs a date column, and a document a name such as "
            "ACME 2024-10-24.pdf."
        )
    if undated:
        remarks.refuse(f"{name}: {undated:,} sentences have no date")
    return sorted(found.values())


def score(project: Project, documents: Sequence[DatedText], scorer: Scorer, run: Runner) -> Scored:
    """A document's score is the mean of its sentences'. A blend is the mean of its two."""
    texts, parts = distinct_sentences(documents), []
    trained = np.zeros(len(texts), bool)
    if scorer.method in ("words", "blend"):
        if scorer.words is None:
            raise NeedsWordList("Choose a word list, such as Loughran and McDonald’s.")
        parts.append(lexicon.polarity(wordlists.read(scorer.words), [each.text for each in texts]))
    if scorer.method == "embedding":
        folder = run.fetch(model_name(name := scorer.encoder or project.settings.search_encoder))
        if not has_axis(folder):
            raise UserError(f"{name} has no polarity axis. Tune an encoder by polarity first.")
        parts.append(sentiments(ModelSpec(None, folder), texts, run))
        wordings = Axis.load(folder).learned  # all that release 0.1.0 kept
        trained = Learned.load(folder).covers([each.text for each in texts])
        trained |= [wording_id(each.text) in wordings for each in texts]
    elif scorer.method != "words":
        spec, active = models.required_active(project), rounds.active(project)
        parts.append(sentiments(spec, texts, run))
        known = leaks.of_round(project, active) if active else leaks.of_base(project, spec.base)
        trained = known.covers([each.text for each in texts])
    return Scored(
        [each.stamp for each in documents],
        [each.ticker for each in documents],
        by_document(documents, texts, np.mean(parts, 0)),
        by_document(documents, texts, trained.astype(float)),
    )


def distinct_sentences(documents: Sequence[DatedText]) -> list[Text]:
    return list(dict.fromkeys(text for each in documents for text in each.sentences))


def sentiments(model: ModelSpec, texts: Sequence[Text], run: Runner) -> Floats:
    found = np.zeros(len(texts))
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        part = run.part("Scoring", start, len(chunk), len(texts))
        scheme, outputs, _ = part(partial(predict, model, chunk))
        found[start : start + _CHUNK] = scheme.scores(outputs)
    return found


def by_document(documents: Sequence[DatedText], texts: Sequence[Text], numbers: Floats) -> Floats:
    known = dict(zip(texts, numbers.tolist(), strict=True))
    return np.array(
        [sum(map(known.__getitem__, each.sentences)) / len(each.sentences) for each in documents]
    )


def table(scored: Scored) -> Sheet:
    columns = {"date": str, "ticker": str, "score": float, "trained": float}
    numbers = scored.scores.round(6).tolist(), scored.trained.tolist()
    rows = zip(scored.stamps, scored.tickers, *numbers, strict=True)
    return Sheet(columns, (dict(zip(columns, cells, strict=True)) for cells in rows))
