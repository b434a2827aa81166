"""Tuning a sentence encoder, by polarity or for retrieval, into a sentence-transformers folder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from annotator.core.embeddings import jobs
from annotator.core.embeddings.jobs import Gain, Polarized
from annotator.core.learning import leaks, models
from annotator.core.project import Project, model_name
from annotator.files import exported
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from annotator.formats.tasks import task_files
from annotator.formats.writers.flat import one_line
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from annotator.worker.runner import Runner
from model_core import hub
from model_core.embeddings.tasks import TITLES, Passage, Searches, searches_of, unlearned
from model_core.errors import UserError
from model_core.examples import require_variety
from model_core.learned import Learned
from model_core.metrics import MIN_TO_SCORE
from model_core.near_copies import splits_of
from model_core.recipe import MIN_LABELS
from model_core.schemes import SENTIMENT, Scheme
from model_core.texts import SPLITS

MAX_WRITTEN = 1000  # passages that get a model-written question
_MIN_PASSAGES = 20
_QUESTIONS, _CARD = "model-written-queries.jsonl", "README.md"
_HEADING = "# An encoder tuned with FinLabel"


@dataclass(frozen=True)
class Plan:
    folder: Path
    base: str = hub.SEARCH_MODEL
    epochs: int | None = None
    seed: int = 0
    overwrite: bool = False


class Tuned(NamedTuple):
    folder: Path
    gains: list[Gain]
    method: str

    def __str__(self) -> str:
        lines = [
            f"{TITLES[gain.metric]} went from {gain.before:.3f} to {gain.after:.3f} "
            f"({gain.split}, n = {gain.n:,})."
            for gain in self.gains
        ]
        return "\n".join(
            [self.method, *(lines or ["There are too few held-out labels to score it."])]
        )


def project_labels(project: Project) -> list[Sentence]:
    return [each for split in SPLITS for each in models.labeled(project, split)]


def project_passages(project: Project) -> list[str]:
    """From the training split, since the result may become the base model."""
    ids = sentences.sample(project.database, Filter(split="train"), 2 * MAX_WRITTEN)
    return [each.text for each in sentences.each(project.database, ids)]


def file_passages(locations: Sequence[str], remarks: Remarks) -> list[str]:
    found = (
        entry.text
        for source in map(Source.text_only, locations)
        for entry in source.entries(SENTIMENT, remarks)
    )
    return list(dict.fromkeys(found))


def file_searches(location: str, remarks: Remarks) -> Searches:
    found = task_files.read(location, "retrieval", remarks, to_learn=True).data
    assert isinstance(found, Searches)
    return found


def by_polarity(labeled: Sequence[Sentence], scheme: Scheme, plan: Plan, run: Runner) -> Tuned:
    learning = _polarized([each for each in labeled if each.split == "train"], scheme)
    require_variety((s.value or 0 for s in labeled if s.split == "train"), scheme)
    if len(learning.texts) < MIN_LABELS:
        raise UserError(
            f"Tuning needs {MIN_LABELS} training labels, and there are {len(learning.texts)}."
        )
    with exported(plan.folder, replace=plan.overwrite) as draft:
        base = run.fetch(model_name(plan.base))
        known, held_out = Learned.load(base) | Learned.of(learning.texts), {}
        for split in ("validation", "test"):
            fair = leaks.unseen([each for each in labeled if each.split == split], known)
            if len(fair) >= MIN_TO_SCORE:
                held_out[split] = _polarized(fair, scheme)
        gains = run(
            partial(jobs.tune_polarity, base, draft, learning, held_out, plan.epochs, plan.seed)
        )
        known.save(draft)
        return _finish(draft, plan, gains, f"Tuned by polarity on {len(learning.texts):,} labels.")


def for_retrieval(
    given: Searches | Sequence[str], plan: Plan, run: Runner, writer: str = hub.INSTRUCTION_MODEL
) -> Tuned:
    """`given` is queries with their passages, or bare passages for `writer` to ask about. A fifth
    of the passages is held out, and their queries search all of them."""
    passages = given.passages if isinstance(given, Searches) else given
    if len(passages) < _MIN_PASSAGES:
        raise UserError(f"Tuning needs {_MIN_PASSAGES} passages, and there are {len(passages)}.")
    with exported(plan.folder, replace=plan.overwrite) as draft:
        base, written = run.fetch(model_name(plan.base)), []
        if isinstance(given, Searches):
            searches, origin = given, "queries"
        else:
            sample = Random(plan.seed).sample(list(given), min(len(given), MAX_WRITTEN))
            written = run(partial(jobs.write_questions, run.fetch(model_name(writer)), sample))
            searches = searches_of(written)
            origin = f"queries, model-written by {Path(writer).name}"
        learning, held_out = _divided(searches, plan.seed)
        texts = {text: None for each in learning for text in (each.query, each.text)}
        known = Learned.load(base) | Learned.of(list(texts))
        held_out = unlearned(held_out, known)
        if not held_out.queries:
            raise UserError("No query is left to score it on: each is one that it would learn.")
        gains = run(
            partial(jobs.tune_retrieval, base, draft, learning, held_out, plan.epochs, plan.seed)
        )
        known.save(draft)
        if written:
            _keep_questions(draft / _QUESTIONS, written, Path(writer).name)
        return _finish(draft, plan, gains, f"Tuned for retrieval on {len(learning):,} {origin}.")


def kept(project: Project) -> list[Path]:
    """The encoders that were tuned inside a project, the newest first."""
    found = (path.parent for path in project.bases.glob("*/modules.json"))
    return sorted(found, key=lambda folder: folder.name.partition("-")[2], reverse=True)


def account_of(folder: Path) -> str:
    """Its card, without the heading."""
    card = folder / _CARD
    text = card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""
    return text.partition(_HEADING)[2].strip().replace("\n\n", "\n").replace("`", "")


def _polarized(labeled: Sequence[Sentence], scheme: Scheme) -> Polarized:
    values = np.array([each.value for each in labeled], dtype=float)
    polarities = scheme.scores(scheme.targets(values))
    return Polarized([each.text for each in labeled], polarities, scheme.bands(values))


def _divided(searches: Searches, seed: int) -> tuple[list[Passage], Searches]:
    asked = sorted({index for gains in searches.judgments for index in gains})
    if len(asked) < _MIN_PASSAGES:
        raise UserError(
            f"Only {len(asked)} passages have a query, and tuning needs {_MIN_PASSAGES}."
        )
    splits = splits_of([searches.passages[index] for index in asked])
    unseen = {index for index, split in zip(asked, splits, strict=True) if split != "train"}
    if not 0 < len(unseen) < len(asked):  # too few stories for the hashes to divide
        unseen = set(Random(seed).sample(asked, len(asked) // 5))
    held_out = [number for number, gains in enumerate(searches.judgments) if unseen & gains.keys()]
    learning = [
        Passage(searches.passages[index], query)
        for query, gains in zip(searches.queries, searches.judgments, strict=True)
        if not unseen & gains.keys()
        for index in gains
    ]
    if not learning:
        raise UserError("Every query is tied to a held-out passage, so none is left to learn from.")
    return learning, searches.take(held_out)


def _keep_questions(path: Path, written: Sequence[Passage], writer: str) -> None:
    rows = (
        {"query": p.query, "passage": p.text, "persona": p.persona, "model_written_by": writer}
        for p in written
    )
    path.write_text("".join(one_line(json.dumps(row)) for row in rows), encoding="utf-8")


def _finish(draft: Path, plan: Plan, gains: list[Gain], method: str) -> Tuned:
    tuned = Tuned(plan.folder, gains, method)
    base = plan.base if hub.is_hub_name(plan.base) else Path(plan.base).name
    card = (
        "---\nlibrary_name: sentence-transformers\npipeline_tag: sentence-similarity\n---\n\n"
        f"{_HEADING}\n\nIts base is `{base}`, whose licence applies.\n\n"
    )
    (draft / _CARD).write_text(card + str(tuned).replace("\n", "\n\n") + "\n", encoding="utf-8")
    return tuned
