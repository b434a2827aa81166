"""Choosing the next sentence. It takes a few indexed queries, whatever the size of the pool."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from annotator.core.learning.jobs import Pick
from annotator.core.learning.quick import current_ranking
from annotator.core.learning.ranking import Ranking
from annotator.core.project import Project
from annotator.store import sentences
from annotator.store.pool import Pool
from annotator.store.records import Row, Sentence, Tally
from annotator.store.sentences import pages
from annotator.worker.runner import Runner
from model_core import pacing
from model_core.texts import SPLITS, Split, show_id

_LOOKAHEAD = 8


class Context(NamedTuple):
    """Where a sentence occurs, and the sentences on either side."""

    row: Row | None = None
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Candidate:
    sentence: Sentence
    reason: str
    model: str = ""  # the title of the model that gave `layers`
    round: str | None = None
    layers: list[list[float]] | None = None
    cut_short: bool = False
    is_shared: bool = False  # several people label it
    context: Context = field(default_factory=Context)

    @property
    def may_show_prediction(self) -> bool:
        """Not on held-out sentences, nor to one of several readers, nor where the model may have
        learned an earlier answer."""
        return self.sentence.split == "train" and not self.is_shared and not self.sentence.votes


class LabelQueue:
    def __init__(
        self, project: Project, annotator: str | None, ranking: Ranking, seed: int = 0
    ) -> None:
        self.project = project
        self.annotator = annotator
        self._seed = f"{seed} {project.people.name(self._pool.reader.id)}"
        self._cursors = {split: Random(self._seed + split).getrandbits(63) for split in SPLITS}
        self._exhausted: set[Split] = set()
        self._second_opinions: deque[Pick] | None = None
        self._chosen: deque[Pick] = deque()
        self._followed: list[Pick] = []
        self._picks: deque[Pick] = deque()
        self.follow(ranking)

    @property
    def _pool(self) -> Pool:
        return self.project.pool(self.annotator)

    def choose(self, ids: Sequence[int], reason: str, most: int) -> int:
        """Put some ahead of the ranking, and say how many. Held-out sentences are left out: they
        must stay a random sample."""
        pool = self._pool
        still_open = {id_: each for page in pages(ids) for id_, each in pool.among(page).items()}
        wanted = [id_ for id_ in ids if id_ in still_open and still_open[id_].split == "train"]
        self._chosen = deque(Pick(id_, reason, None) for id_ in wanted[:most])
        return len(self._chosen)

    def follow(self, ranking: Ranking) -> None:
        self.ranking = ranking
        if ranking.picks != self._followed:  # a sweep leaves them as they were
            self._followed, self._picks = ranking.picks, deque(ranking.picks)

    def still_open(self, ids: Collection[int]) -> dict[int, Sentence]:
        return self._pool.among(ids)

    def claim(self, ids: Collection[int]) -> set[int]:
        """Keep them from colleagues for a while. Returns those that no colleague had first."""
        return self._pool.claim(ids) if self.project.is_on_server else set(ids)

    def release(self) -> None:
        self._pool.release()

    def current(self, shown: Sentence) -> Sentence | None:
        """A sentence that is on screen, as it is now. None if it has been removed, or answered
        elsewhere and wants no more readers."""
        now = sentences.get(self.project.database, shown.id)
        is_answered = now and now.votes + now.decided > shown.votes + shown.decided
        return None if is_answered and not self.still_open([shown.id]) else now

    def refresh(self) -> None:
        """Look again in places that were empty: the project has changed."""
        self._exhausted.clear()
        self._second_opinions = None

    @property
    def ranked_left(self) -> int:
        return len(self._picks)

    def put_back(self, candidate: Candidate) -> None:
        self._picks.appendleft(
            Pick(candidate.sentence.id, candidate.reason, candidate.layers, candidate.cut_short)
        )
        self.refresh()

    def next(self, tally: Tally) -> Candidate | None:
        return next(iter(self.take(tally, 1)), None)

    def take(self, tally: Tally, count: int, taken: Collection[int] = ()) -> list[Candidate]:
        """Up to `count`, ready to show. On a server, they are also kept from colleagues."""
        seen = set(taken)
        while found := self.draw(tally, count, seen):
            ids = [candidate.sentence.id for candidate in found]
            won = self.claim(ids)
            if won:
                return ready(self.project, [each for each in found if each.sentence.id in won])
            seen.update(ids)
        return []

    def draw(self, tally: Tally, count: int, taken: Collection[int] = ()) -> list[Candidate]:
        """The next ones, taken off this queue but not kept from colleagues. Each source is asked
        in a few queries, and gives up only what is used."""
        seen, found = set(taken), list[Candidate]()
        first = chain(self._picked(self._chosen, count), self._awaiting_another_reader(count))
        ranked = self._picked(self._picks, count)
        at_random = {split: self._at_random(split, count) for split in SPLITS}
        labeled = {split: tally.labeled(split) for split in SPLITS}
        while len(found) < count:
            # Seeded by the count, so that one command after another draws as the window would.
            rng = Random(f"{self._seed} {sum(labeled.values()) + len(seen)}")
            split = pacing.split_to_offer(labeled, rng, is_estimated=self.ranking.is_quick)
            held_out = () if split == "train" else at_random[split]
            candidates = chain(first, held_out, ranked, *at_random.values())
            candidate = next((each for each in candidates if each.sentence.id not in seen), None)
            if candidate is None:
                break
            found.append(candidate)
            seen.add(candidate.sentence.id)
        return found

    def _awaiting_another_reader(self, count: int) -> Iterator[Candidate]:
        if self._second_opinions is None:
            reason = "shared with colleagues, to measure agreement"
            waiting = self._pool.awaiting_another_reader(1000)
            self._second_opinions = deque(Pick(each.id, reason, None) for each in waiting)
        for pick, sentence in self._open_picks(self._second_opinions, count):
            yield Candidate(sentence, pick.reason)

    def _picked(self, picks: deque[Pick], count: int) -> Iterator[Candidate]:
        model, round_id = self.ranking.model, self.ranking.round
        for pick, sentence in self._open_picks(picks, count):
            if sentence.split == "train":
                yield Candidate(sentence, pick.reason, model, round_id, pick.layers, pick.cut_short)

    def _open_picks(self, picks: deque[Pick], count: int) -> Iterator[tuple[Pick, Sentence]]:
        while ahead := list(islice(picks, min(count + _LOOKAHEAD, sentences.PAGE))):
            still_open = self._pool.among([pick.id for pick in ahead])
            for pick in ahead:
                picks.popleft()
                if pick.id in still_open:
                    yield pick, still_open[pick.id]

    def _at_random(self, split: Split, count: int) -> Iterator[Candidate]:
        if split in self._exhausted:
            return
        start = self._cursors[split]
        reason = "picked at random" if split == "train" else "held out, to score the model"
        for low, high in ((start, 2**63 - 1), (-1, start)):
            while found := self._pool.after(low, split, count, stop=high):
                for sentence in found:
                    low = self._cursors[split] = sentence.id
                    yield Candidate(sentence, reason)
        self._exhausted.add(split)


def next_sentences(
    project: Project, run: Runner, count: int, annotator: str | None = None
) -> list[dict[str, Any]]:
    """What the window would offer. It only lists, and keeps nothing from colleagues."""
    queue = LabelQueue(project, annotator, current_ranking(project, run, count))
    return [
        {
            "id": show_id(each.sentence.id),
            "text": each.sentence.text,
            "target": each.sentence.target or None,
            "reason": each.reason,
        }
        for each in queue.draw(project.tally(), count)
    ]


def ready(project: Project, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Each with its context, and marked if it is shared."""
    rows = sentences.first_rows(
        project.database, [candidate.sentence.id for candidate in candidates]
    )
    near = [id_ for row in rows.values() for id_ in (row.before_id, row.after_id) if id_]
    texts: dict[int | None, str] = {s.id: s.text for s in sentences.each(project.database, near)}
    contexts = {
        id_: Context(row, texts.get(row.before_id, ""), texts.get(row.after_id, ""))
        for id_, row in rows.items()
    }
    return [
        replace(
            candidate,
            context=contexts.get(candidate.sentence.id, Context()),
            is_shared=project.overlap.covers(candidate.sentence.id),
        )
        for candidate in candidates
    ]
