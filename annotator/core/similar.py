"""Finding sentences by meaning: search, neighbours, look-alikes and the map of the pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotator.core import models
from annotator.core.project import Project, model_name
from annotator.store import sentences
from annotator.store.records import Sentence
from annotator.store.sentences import Filter
from annotator.worker.embedding_orders import Draw, IndexSpec, Nearest, Remember, Twins, Unindexed
from annotator.worker.orders import Read, Runner
from model_core import hub
from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.progress import Report, part_of, quietly

MOST_MAPPED = 5000
_FEWEST_MAPPED = 20
_MOST_PAIRED = 20_000  # labels; every one is compared with every other
_SPARE = 50  # the index keeps sentences whose import was undone


class Match(NamedTuple):
    sentence: Sentence
    cosine: float


@dataclass(frozen=True)
class Map:
    sentences: list[Sentence]
    places: Floats  # [n, 2], within the unit square
    topics: Ints
    names: list[str]


def choose_encoder(project: Project, name: str | None) -> None:
    project.configure(encoder=name and model_name(name))


def is_ready(project: Project) -> bool:
    """Whether the search encoder is on this machine. It is downloaded only on request."""
    try:
        return hub.on_disk(project.desk.search_encoder) is not None
    except UserError:
        return False


class Finder:
    """Each method first reads into the index whatever it needs and does not find there."""

    def __init__(
        self, project: Project, runner: Callable[[Report], Runner], report: Report = quietly
    ) -> None:
        folder = hub.on_disk(project.desk.search_encoder)
        if folder is None:
            raise UserError(f"{project.desk.search_encoder} has not been downloaded yet.")
        self.project, self._runner, self._report = project, runner, report
        self._index, self._run = IndexSpec(folder, project.cache), runner(report)

    def read_all(self) -> None:
        self._read(sentences.sample(self.project.database, Filter()))

    def search(
        self, query: str, count: int, *, unlabeled: bool = False, held_out: bool = True
    ) -> list[Match]:
        """Among what `read_all` has read so far."""
        database = self.project.database
        unwanted = set(sentences.sample(database, Filter(state="labeled")) if unlabeled else ())
        wanted = 2 * count + _SPARE
        found = self._run(Nearest(self._index, query, wanted + len(unwanted)))
        matches = self._matches([each for each in found if each[0] not in unwanted][:wanted])
        return [each for each in matches if held_out or each.sentence.split == "train"][:count]

    def neighbors(self, sentence: Sentence, count: int) -> list[Match]:
        """The closest labelled training sentences. A held-out label is never shown as a guide."""
        where = Filter(state="labeled", split="train")
        ids = sentences.sample(self.project.database, where, models.MOST_LABELS["train"])
        self._read(ids)
        found = self._run(Nearest(self._index, sentence.text, count + 1, ids, "document"))
        matches = self._matches([each for each in found if each[0] != sentence.id][:count])
        return [each for each in matches if not self.project.reader.is_awaited(each.sentence)]

    def twins(self) -> list[tuple[Sentence, Sentence, float]]:
        """Labelled differently though alike and about one target; the closest pair first."""
        database, scheme = self.project.database, self.project.scheme
        found = [
            each
            for split in ("train", "validation")
            for each in sentences.labeled(database, split, _MOST_PAIRED)
            if not self.project.reader.is_awaited(each)
        ]
        if not found:
            return []
        self._read(ids := [each.id for each in found])
        labels = scheme.bands(np.array([each.value for each in found]))
        _, kinds = np.unique([each.target.casefold() for each in found], return_inverse=True)
        pairs = self._run(Twins(self._index, ids, labels, kinds))
        return [(found[first], found[second], cosine) for first, second, cosine in pairs]

    def map(self) -> Map:
        """Of the training split: a random sample, with room kept for the labelled sentences."""
        database = self.project.database
        labeled = sentences.sample(
            database, Filter(state="labeled", split="train"), MOST_MAPPED // 3
        )
        others = sentences.sample(database, Filter(split="train"), MOST_MAPPED)
        ids = list(dict.fromkeys([*labeled, *others]))[:MOST_MAPPED]
        if len(ids) < _FEWEST_MAPPED:
            raise UserError(f"A map needs at least {_FEWEST_MAPPED} training sentences.")
        found = list(sentences.each(database, np.random.default_rng(0).permutation(ids).tolist()))
        self._read(ids := [each.id for each in found])
        found = [self.project.reader.sees(each) for each in found]
        return Map(found, *self._run(Draw(self._index, ids, [each.text for each in found])))

    def _read(self, ids: Sequence[int]) -> None:
        missing, done = self._run(Unindexed(self._index, ids)), 0
        for page in sentences.pages(missing):  # each is kept, so a cancelled reading resumes
            found = list(sentences.each(self.project.database, page))
            report = part_of(self._report, "Reading sentences", done, len(page), len(missing))
            order = Remember(self._index, [s.id for s in found], [s.text for s in found])
            if found:
                self._runner(report)(order)
            done += len(page)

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
    speaker = models.speaker(project)
    labels, texts = models.stand_in_labels(project, speaker), [each.input for each in found]
    if (reading := run(Read(project.scheme, speaker.spec, labels, texts))) is None:
        raise UserError("There is no model yet to be uncertain. Label a few sentences first.")
    second, first = np.sort(reading.probabilities(project.scheme))[:, -2:].T
    return 1 - (first - second)
