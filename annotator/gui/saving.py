"""Getting each act into the database, in order, without the window waiting for a server."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from annotator.core.project import Project
from annotator.gui.qt import timer
from annotator.gui.tasks import Lane, Tasks
from annotator.store.records import Annotation, Change

_RETRY_MS = 2000
_PATIENCE_MS = 4000  # before the user is told that the server is slow to answer


class _Act(NamedTuple):
    entry: Annotation
    then: Callable[[Change], object]


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]


class Saver(QObject):
    saved = Signal(Change)
    lost = Signal(Annotation)  # its sentence was removed before it arrived
    delayed = Signal(int, str)  # acts that wait for the server, and why; 0 once none does

    def __init__(self, project: Project, tasks: Tasks) -> None:
        super().__init__()
        self.project = project
        self._lane = Lane(tasks, is_remote=project.is_on_server)
        self._steps: deque[_Act | _Job] = deque()
        self._is_sending = False
        self._retry = timer(self, _RETRY_MS, self._go_on)
        self._slow = timer(self, _PATIENCE_MS, lambda: self.delayed.emit(self.unsent, ""))

    @property
    def unsent(self) -> int:
        return sum(isinstance(step, _Act) for step in self._steps)

    def submit(self, entry: Annotation, then: Callable[[Change], object]) -> None:
        """It is on this computer's disk when this returns. `then` is called once it is saved."""
        project = self.project
        if not project.is_on_server:
            change = project.save(entry)
            self.saved.emit(change)
            then(change)
            return
        project.outbox.put(entry)
        self._steps.append(_Act(entry, then))
        if not self._slow.isActive():
            self._slow.start()
        self._go_on()

    def in_turn[T](
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        """Other work that must come after the acts so far, and before any later one."""
        self._steps.append(_Job(work, done, failed))
        self._go_on()

    def stop(self) -> None:
        self._retry.stop()
        self._slow.stop()

    def _go_on(self) -> None:
        while self._steps and not self._is_sending:
            if isinstance(job := self._steps[0], _Job):
                self._steps.popleft()
                self._lane.run(*job)
                continue
            acts: list[Any] = list(takewhile(lambda step: isinstance(step, _Act), self._steps))
            entries = [act.entry for act in acts]
            self._is_sending = True
            self._lane.run(partial(self.project.send, entries), self._sent, self._not_sent)

    def _sent(self, changes: list[Change | None]) -> None:
        acts: list[Any] = [self._steps.popleft() for _ in changes]
        self._is_sending = False
        self.stop()
        self.delayed.emit(0, "")
        if self.unsent:
            self._slow.start()
        self._go_on()
        for act, change in zip(acts, changes, strict=True):
            if change is None:
                self.lost.emit(act.entry)
            else:
                self.saved.emit(change)
                act.then(change)

    def _not_sent(self, error: BaseException) -> None:
        """The acts are tried again for as long as it takes. What was to follow them fails."""
        jobs = [step for step in self._steps if isinstance(step, _Job)]
        self._steps = deque(step for step in self._steps if isinstance(step, _Act))
        self._is_sending = False
        self._slow.stop()
        self._retry.start()
        self.delayed.emit(self.unsent, str(error))
        for job in jobs:
            job.failed(error)
