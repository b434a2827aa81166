"""Finding sentences by meaning: search, neighbours, look-alikes and the map of the pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from annotator.core.embeddings import jobs
from annotator.core.embeddings.jobs import IndexSpec
from annotator.core.learning import models
from annotator.core.project import Project, model_name
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from annotator.worker.runner import Runner
from model_core import hub
from model_core.arrays import Floats, Ints
from model_core.errors import UserError

MAX_MAPPED = 5000
_MIN_MAPPED = 20
_MAX_PAIRED = 20_000  # labels; every one is compared with every other
_SPARE = 50  # the index keeps sentences whose import was undone


class Match(NamedTuple):
    sentence: Sentence
    cosine: float


@dataclass(frozen=True)
class Map:
    sentences: list[Sentence]
    points: Floats  # [n, 2], within the unit square
    topics: Ints
    names: list[str]


def choose_encoder(project: Project, name: str | None) -> None:
    project.configure(encoder=name and model_name(name))


def is_ready(project: Project) -> bool:
    """Whether the search encoder is on this machine. It is downloaded only on request."""
    try:
        return hub.on_disk(project.settings.search_encoder) is not None
    except UserError:
        return False


class Finder:
    """Each method first reads into the index whatever it needs and does not find there."""

    def __init__(self, project: Project, run: Runner) -> None:
        folder = hub.on_disk(project.settings.search_encoder)
        if folder is None:
            raise UserError(f"{project.settings.search_encoder} has not been downloaded yet.")
        self.project, self._run, self._index = project, run, IndexSpec(folder, project.cache)

    def read_all(self) -> None:
        self._read(sentences.sample(self.project.database, Filter()))

    def search(
        self, query: str, count: int, *, unlabeled: bool = False, held_out: bool = True
    ) -> list[Match]:
        """Among what `read_all` has read so far."""
        database = self.project.database
        unwanted = set(sentences.sample(database, Filter(state="labeled")) if unlabeled else ())
        wanted = 2 * count + _SPARE
        found = self._nearest(query, "query", wanted + len(unwanted))
        matches = self._matches([each for each in found if each[0] not in unwanted][:wanted])
        return [each for each in matches if held_out or each.sentence.split == "train"][:count]

    def neighbors(self, sentence: Sentence, count: int) -> list[Match]:
        """The closest labelled training sentences. A held-out label is never shown as a guide."""
        where = Filter(state="labeled", split="train")
        ids = sentences.sample(self.project.database, where, models.MAX_LABELS["train"])
        self._read(ids)
        found = self._nearest(sentence.text, "document", count + 1, ids)
        matches = self._matches([each for each in found if each[0] != sentence.id][:count])
        return [each for each in matches if not self.project.reader.is_awaited(each.sentence)]

    def twins(self) -> list[tuple[Sentence, Sentence]]:
        """Labelled differently though alike and about one target; the closest pair first."""
        database, scheme = self.project.database, self.project.scheme
        found = [
            each
            for split in ("train", "validation")
            for each in sentences.labeled(database, split, _MAX_PAIRED)
            if not self.project.reader.is_awaited(each)
        ]
        if not found:
            return []
        self._read(ids := [each.id for each in found])
        labels = scheme.bands(np.array([each.value for each in found]))
        _, kinds = np.unique([each.target.casefold() for each in found], return_inverse=True)
        pairs = self._run(partial(jobs.twins, self._index, ids, labels, kinds))
        return [(found[first], found[second]) for first, second, _ in pairs]

    def map(self) -> Map:
        """Of the training split: a random sample, with room kept for the labelled sentences."""
        database = self.project.database
        labeled = sentences.sample(
            database, Filter(state="labeled", split="train"), MAX_MAPPED // 3
        )
        others = sentences.sample(database, Filter(split="train"), MAX_MAPPED)
        ids = list(dict.fromkeys([*labeled, *others]))[:MAX_MAPPED]
        if len(ids) < _MIN_MAPPED:
            raise UserError(f"A map needs at least {_MIN_MAPPED} training sentences.")
        found = list(sentences.each(database, np.random.default_rng(0).permutation(ids).tolist()))
        self._read(ids := [each.id for each in found])
        found = [self.project.reader.sees(each) for each in found]
        texts = [each.text for each in found]
        return Map(found, *self._run(partial(jobs.draw_map, self._index, ids, texts)))

    def _read(self, ids: Sequence[int]) -> None:
        missing, done = self._run(partial(jobs.unindexed, self._index, ids)), 0
        for page in sentences.pages(missing):  # each is kept, so a cancelled reading resumes
            texts = {each.id: each.text for each in sentences.each(self.project.database, page)}
            run = self._run.part("Reading sentences", done, len(page), len(missing))
            if texts:
                run(partial(jobs.add, self._index, list(texts), list(texts.values())))
            done += len(page)

    def _nearest(
        self, text: str, role: str, count: int, among: Sequence[int] | None = None
    ) -> list[tuple[int, float]]:
        return self._run(partial(jobs.nearest, self._index, text, role, count, among))

    def _matches(self, found: Sequence[tuple[int, float]]) -> list[Match]:
        cosines = dict(found)
        known = sentences.each(self.project.database, list(cosines))
        return [Match(each, min(cosines[each.id], 1)) for each in known]


def relabeled(project: Project, drawn: Map) -> Map:
    """The same map, with the labels as they are now."""
    found = sentences.each(project.database, [each.id for each in drawn.sentences])
    now = {each.id: project.reader.sees(each) for each in found}
    return replace(drawn, sentences=[now.get(each.id, each) for each in drawn.sentences])


def doubts(project: Project, run: Runner, found: Sequence[Sentence]) -> Floats:
    """From 0, where the model is sure, to 1, where its two likeliest classes tie."""
    model, texts = models.active_model(project), [each.input for each in found]
    if (predictions := models.predict_by_layer(project, run, model, texts)) is None:
        raise UserError("There is no model yet to be uncertain. Label a few sentences first.")
    second, first = np.sort(predictions.probabilities(project.scheme))[:, -2:].T
    return 1 - (first - second)
