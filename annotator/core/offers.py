"""Choosing the next sentence. It takes a few indexed queries, whatever the size of the pool."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from annotator.core.project import Project
from annotator.core.ranking import Ranking
from annotator.store.records import Sentence, Tally
from annotator.store.sentences import pages
from annotator.worker.orders import Pick
from model_core import pacing
from model_core.texts import SPLITS, Split

_LOOKAHEAD = 8


@dataclass(frozen=True)
class Offer:
    sentence: Sentence
    reason: str
    model: str = ""  # the title of the model that gave `layers`
    round: str | None = None
    layers: list[list[float]] | None = None
    cut_short: bool = False

    @property
    def may_show_prediction(self) -> bool:
        """Not on held-out sentences, nor where the model may have learned a colleague's answer."""
        return self.sentence.split == "train" and not self.sentence.votes


class Offers:
    def __init__(self, project: Project, annotator: str, ranking: Ranking, seed: int = 0) -> None:
        self.project = project
        self.annotator = annotator
        self._seed = f"{seed} {annotator}"
        self._cursors = {split: Random(self._seed + split).getrandbits(63) for split in SPLITS}
        self._exhausted: set[Split] = set()
        self._second_opinions: deque[int] | None = None
        self._chosen: deque[Pick] = deque()
        self.follow(ranking)

    def choose(self, ids: Sequence[int], reason: str, most: int) -> int:
        """Put some ahead of the ranking, and say how many. Held-out sentences are left out: they
        must stay a random sample."""
        pool = self.project.pool(self.annotator)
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

    def next(self, tally: Tally, taken: Collection[int] = ()) -> Offer | None:
        """On a server, the sentence is also kept from colleagues until it is answered."""
        pool = self.project.pool(self.annotator)
        for offer in self._candidates(tally, taken):
            if self.project.database.path or pool.claim(offer.sentence.id):
                return offer
        return None

    def upcoming(self, tally: Tally, count: int) -> list[Offer]:
        """What would be offered, with nothing claimed."""
        found: dict[int, Offer] = {}
        while len(found) < count and (
            offer := next(self._candidates(tally, found, len(found)), None)
        ):
            found[offer.sentence.id] = offer
        return list(found.values())

    def _candidates(self, tally: Tally, taken: Collection[int], ahead: int = 0) -> Iterator[Offer]:
        yield from self._picked(self._chosen, taken)
        yield from self._awaiting_another_reader(taken)
        labeled = {split: tally.labeled(split) for split in SPLITS}
        # Seeded by the count, so that one command after another draws as the window would.
        draw = Random(f"{self._seed} {sum(labeled.values()) + ahead}")
        if (split := pacing.split_to_offer(labeled, draw)) != "train":
            yield from self._at_random(split, taken)
        yield from self._picked(self._picks, taken)
        for split in SPLITS:
            yield from self._at_random(split, taken)

    def _awaiting_another_reader(self, taken: Collection[int]) -> Iterator[Offer]:
        pool = self.project.pool(self.annotator)
        if self._second_opinions is None:
            self._second_opinions = deque(each.id for each in pool.awaiting_another_reader(1000))
        while self._second_opinions:
            id_ = self._second_opinions.popleft()
            if id_ not in taken and (found := pool.among([id_])):
                yield Offer(found[id_], "shared with colleagues, to measure agreement")

    def _picked(self, picks: deque[Pick], taken: Collection[int]) -> Iterator[Offer]:
        pool, ranking = self.project.pool(self.annotator), self.ranking
        while picks:
            ahead = [picks[place] for place in range(min(_LOOKAHEAD, len(picks)))]
            still_open = pool.among([pick.id for pick in ahead])
            for pick in ahead:
                picks.popleft()
                if (
                    (found := still_open.get(pick.id))
                    and pick.id not in taken
                    and found.split == "train"
                ):
                    yield Offer(
                        found,
                        pick.reason,
                        ranking.model,
                        ranking.round,
                        pick.layers,
                        pick.cut_short,
                    )

    def _at_random(self, split: Split, taken: Collection[int]) -> Iterator[Offer]:
        if split in self._exhausted:
            return
        pool, start = self.project.pool(self.annotator), self._cursors[split]
        reason = "picked at random" if split == "train" else "held out, to score the model"
        for low, high in ((start, 2**63 - 1), (-1, start)):
            while found := pool.after(low, split, 1, stop=high):
                low = self._cursors[split] = found[0].id
                if low not in taken:
                    yield Offer(found[0], reason)
        self._exhausted.add(split)
