"""The sentences to label next. From a server they are fetched ahead, so that a key never waits."""

from collections import deque
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from annotator.core.labeling.queue import Candidate, LabelQueue
from annotator.core.learning import ranking
from annotator.core.learning.ranking import Ranking
from annotator.core.project import Project
from annotator.gui.qt import timer
from annotator.gui.tasks import Lane, Tasks
from annotator.store.records import Change, Sentence, Tally

# What is fetched is kept from colleagues. Fetching takes about twenty round trips, so it begins
# while enough are left for the quickest hands.
_AT_ONCE, _RUNNING_LOW = 10, 8
_RENEW_MS = 40_000  # well within a claim's life


class Feed(QObject):
    arrived = Signal(object)  # the candidate that was asked for, or None if nothing is left
    failed = Signal(object)

    def __init__(self, project: Project, tasks: Tasks, tally: Callable[[], Tally]) -> None:
        super().__init__()
        self.project = project
        self.queue = LabelQueue(project, None, ranking.load(project))  # changed only in the lane
        self._tally = tally
        self._lane = Lane(tasks, is_remote=project.is_on_server)
        self._ready: deque[Candidate] = deque()
        self._out: set[int] = set()  # on screen, or answered and not yet saved
        self._person = project.me.id
        self.is_waiting = self._is_fetching = False
        self.renewing = timer(self, _RENEW_MS, self._renew, repeat=True)
        self.renewing.start()

    def ask(self) -> None:
        """`arrived` follows: before this returns, unless a server has fallen behind."""
        self.is_waiting = True
        self._hand_over()
        self._fetch()

    def put_back(self, candidate: Candidate) -> None:
        self._out.discard(candidate.sentence.id)
        self._ready.appendleft(candidate)

    def hold(self, id_: int) -> None:
        """For a sentence that is on screen again."""
        self._drop({id_})
        self._out.add(id_)
        self._renew()

    def choose(
        self, ids: Sequence[int], reason: str, most: int, then: Callable[[int], object]
    ) -> None:
        """Put some first. `then` is told how many of them can be labelled."""

        def chosen(count: int) -> None:
            while count and self._ready:
                self._lane.run(partial(self.queue.put_back, self._ready.pop()))
            then(count)

        self._lane.run(lambda: self.queue.choose(ids, reason, most), chosen)

    def pass_over(self, candidate: Candidate) -> None:
        """It waits until the chosen ones are done."""
        self._out.discard(candidate.sentence.id)
        self._lane.run(partial(self.queue.put_back, candidate))

    def follow(self, stored: Ranking) -> None:
        self.queue.ranking = stored  # at once, for the scheduler
        self._lane.run(partial(self.queue.follow, stored))

    def note_saved(self, change: Change) -> None:
        entry = change.annotation
        if entry.kind in ("label", "skip", "decision", "boilerplate") and not entry.undoes:
            self._drop({entry.sentence_id})
            self._out.discard(entry.sentence_id)
        if entry.kind in ("retract", "boilerplate") or entry.undoes:
            self._lane.run(self.queue.refresh)

    def refresh(self) -> None:
        """Anything may have changed: what is ready may have been answered, moved or removed."""
        if self._person != self.project.me.id:
            self._person = self.project.me.id
            self.queue = LabelQueue(self.project, None, self.queue.ranking)
        self._lane.run(self.queue.refresh)
        if ids := {candidate.sentence.id for candidate in self._ready}:
            check = partial(self.queue.still_open, ids)
            self._lane.run(check, partial(self._update, ids), lambda error: None)

    def _update(self, checked: set[int], still_open: dict[int, Sentence]) -> None:
        self._drop(checked - still_open.keys())
        self._ready = deque(
            replace(
                candidate,
                sentence=still_open.get(candidate.sentence.id, candidate.sentence),
                is_shared=self.project.overlap.covers(candidate.sentence.id),
            )
            for candidate in self._ready
        )

    def _drop(self, ids: set[int]) -> None:
        self._ready = deque(
            candidate for candidate in self._ready if candidate.sentence.id not in ids
        )

    def _hand_over(self) -> None:
        if self.is_waiting and self._ready:
            self.is_waiting = False
            self._out.add(self._ready[0].sentence.id)
            self.arrived.emit(self._ready.popleft())

    def _fetch(self) -> None:
        is_ahead = self.project.is_on_server
        is_wanted = self.is_waiting or (is_ahead and len(self._ready) <= _RUNNING_LOW)
        if is_wanted and not self._is_fetching:
            self._is_fetching = True
            held = self._out | {each.sentence.id for each in self._ready}
            taken = held if is_ahead else set()
            take = partial(
                self.queue.take, deepcopy(self._tally()), _AT_ONCE if is_ahead else 1, taken
            )
            self._lane.run(take, self._fetched, self._not_fetched)

    def _fetched(self, found: list[Candidate]) -> None:
        self._is_fetching = False
        self._ready += found
        self._hand_over()
        if self.is_waiting:
            self.is_waiting = False
            self.arrived.emit(None)

    def _not_fetched(self, error: BaseException) -> None:
        self._is_fetching = False
        if self.is_waiting:
            self.is_waiting = False
            self.failed.emit(error)

    def _renew(self) -> None:
        ids = self._out | {candidate.sentence.id for candidate in self._ready}
        if ids and self.project.is_on_server:
            self._lane.run(
                partial(self.queue.claim, ids),
                lambda won: self._drop(ids - won),
                lambda error: None,
            )
