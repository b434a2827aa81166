"""Choosing the next sentence. It takes a few indexed queries, whatever the size of the pool."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from annotator.core.project import Project
from annotator.core.ranking import Ranking
from annotator.store import sentences
from annotator.store.pool import Pool
from annotator.store.records import Row, Sentence, Tally
from annotator.store.sentences import pages
from annotator.worker.orders import Pick
from model_core import pacing
from model_core.texts import SPLITS, Split

_LOOKAHEAD = 8


class Context(NamedTuple):
    """Where a sentence occurs, and the sentences on either side."""

    row: Row | None = None
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Offer:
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


class Offers:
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
        self._picks = deque(ranking.picks)

    def refresh(self) -> None:
        """Look again in places that were empty: the project has changed."""
        self._exhausted.clear()
        self._second_opinions = None

    @property
    def ranked_left(self) -> int:
        return len(self._picks)

    def put_back(self, offer: Offer) -> None:
        self._picks.appendleft(Pick(offer.sentence.id, offer.reason, offer.layers, offer.cut_short))
        self.refresh()

    def next(self, tally: Tally) -> Offer | None:
        return next(iter(self.take(tally, 1)), None)

    def take(self, tally: Tally, count: int, taken: Collection[int] = ()) -> list[Offer]:
        """Up to `count`, ready to show. On a server, they are also kept from colleagues."""
        seen = set(taken)
        while found := self.upcoming(tally, count, seen):
            ids = [offer.sentence.id for offer in found]
            won = self._pool.claim(ids) if self.project.is_on_server else ids
            if won:
                return ready(self.project, [each for each in found if each.sentence.id in won])
            seen.update(ids)
        return []

    def upcoming(self, tally: Tally, count: int, taken: Collection[int] = ()) -> list[Offer]:
        """What would be offered, with nothing claimed. Each source is asked in a few queries, and
        gives up only what is used."""
        seen, found = set(taken), list[Offer]()
        first = chain(self._picked(self._chosen, count), self._awaiting_another_reader(count))
        ranked = self._picked(self._picks, count)
        at_random = {split: self._at_random(split, count) for split in SPLITS}
        labeled = {split: tally.labeled(split) for split in SPLITS}
        while len(found) < count:
            # Seeded by the count, so that one command after another draws as the window would.
            draw = Random(f"{self._seed} {sum(labeled.values()) + len(seen)}")
            split = pacing.split_to_offer(labeled, draw)
            held_out = () if split == "train" else at_random[split]
            candidates = chain(first, held_out, ranked, *at_random.values())
            offer = next((each for each in candidates if each.sentence.id not in seen), None)
            if offer is None:
                break
            found.append(offer)
            seen.add(offer.sentence.id)
        return found

    def _awaiting_another_reader(self, count: int) -> Iterator[Offer]:
        if self._second_opinions is None:
            reason = "shared with colleagues, to measure agreement"
            waiting = self._pool.awaiting_another_reader(1000)
            self._second_opinions = deque(Pick(each.id, reason, None) for each in waiting)
        for pick, sentence in self._still_open(self._second_opinions, count):
            yield Offer(sentence, pick.reason)

    def _picked(self, picks: deque[Pick], count: int) -> Iterator[Offer]:
        model, round_id = self.ranking.model, self.ranking.round
        for pick, sentence in self._still_open(picks, count):
            if sentence.split == "train":
                yield Offer(sentence, pick.reason, model, round_id, pick.layers, pick.cut_short)

    def _still_open(self, picks: deque[Pick], count: int) -> Iterator[tuple[Pick, Sentence]]:
        while ahead := list(islice(picks, min(count + _LOOKAHEAD, sentences.PAGE))):
            still_open = self._pool.among([pick.id for pick in ahead])
            for pick in ahead:
                picks.popleft()
                if pick.id in still_open:
                    yield pick, still_open[pick.id]

    def _at_random(self, split: Split, count: int) -> Iterator[Offer]:
        if split in self._exhausted:
            return
        start = self._cursors[split]
        reason = "picked at random" if split == "train" else "held out, to score the model"
        for low, high in ((start, 2**63 - 1), (-1, start)):
            while found := self._pool.after(low, split, count, stop=high):
                for sentence in found:
                    low = self._cursors[split] = sentence.id
                    yield Offer(sentence, reason)
        self._exhausted.add(split)


def ready(project: Project, offers: Sequence[Offer]) -> list[Offer]:
    """Each with its context, and marked if it is shared."""
    rows = sentences.first_rows(project.database, [offer.sentence.id for offer in offers])
    near = [id_ for row in rows.values() for id_ in (row.before_id, row.after_id) if id_]
    texts: dict[int | None, str] = {s.id: s.text for s in sentences.each(project.database, near)}
    contexts = {
        id_: Context(row, texts.get(row.before_id, ""), texts.get(row.after_id, ""))
        for id_, row in rows.items()
    }
    return [
        replace(
            offer,
            context=contexts.get(offer.sentence.id, Context()),
            is_shared=project.overlap.covers(offer.sentence.id),
        )
        for offer in offers
    ]
