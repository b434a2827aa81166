"""The parent's end of a worker process.

Work happens in another process so that loading torch cannot freeze the window, running out of
memory cannot take it down, and a stuck job can be killed.
"""

import itertools
import multiprocessing
import pickle
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from annotator.worker.server import Job, Priority, serve
from model_core.errors import Cancelled, UserError
from model_core.progress import Progress, Report, quietly

_POLL_SECONDS = 0.1


class WorkerLost(UserError):
    pass


class Worker:
    """One process, started on first use and again after a crash. Any thread may call it."""

    def __init__(self, *, patience: float = 3) -> None:
        self.patience = patience  # seconds that a cancelled job has to stop before it is killed
        self._lock = threading.Lock()
        self._tickets = itertools.count()
        self._link: _Link | None = None
        self._paused = self._closed = False

    @property
    def pid(self) -> int | None:
        return self._link.process.pid if self._link and self._link.alive else None

    def run[T](
        self, job: Job[T], report: Report = quietly, priority: Priority = Priority.USER
    ) -> T:
        """Run the job in the worker. `report` is called here, at least ten times a
        second."""
        link, ticket = self._connect(), next(self._tickets)
        inbox = link.expect(ticket)
        link.send("pause", 0, self._paused)
        link.send("run", ticket, (priority, pickle.dumps(job)))
        latest, deadline = Progress("Starting"), None
        while True:
            with suppress(Empty):
                kind, payload = inbox.get(timeout=_POLL_SECONDS)
                if kind == "done":
                    result: T = payload
                    return result
                if kind == "failed":
                    raise Cancelled if deadline or self._closed else payload
                latest = payload
            if deadline is None:
                try:
                    report(latest)
                except Cancelled:
                    link.send("cancel", ticket, None)
                    deadline = time.monotonic() + self.patience
            elif time.monotonic() > deadline:
                if len(link.inboxes) > 1:  # it is only waiting its turn, or others need the process
                    raise Cancelled
                link.process.kill()

    def pause(self, paused: bool) -> None:
        """Hold background jobs at their next step. Other jobs still run."""
        self._paused = paused
        if link := self._link:  # from a thread, since the pipe may be busy with a large job
            threading.Thread(
                target=lambda: link.send("pause", 0, self._paused), daemon=True
            ).start()

    def close(self) -> None:
        """Kill it. Jobs publish their results by renaming, so nothing is left half done."""
        with self._lock:
            self._closed = True
            if self._link:
                self._link.process.kill()
                self._link.listener.join(5)

    def _connect(self) -> _Link:
        with self._lock:
            if self._closed:
                raise Cancelled
            if self._link is None or not self._link.alive:
                self._link = _Link()
            return self._link


class _Link:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self.process = context.Process(
            target=serve, args=(far_end,), name="FinLabel worker", daemon=True
        )
        self.process.start()
        far_end.close()
        self.alive = True
        self.inboxes: dict[int, SimpleQueue[tuple[str, Any]]] = {}
        self._sending, self._sorting = threading.Lock(), threading.Lock()
        self.listener = threading.Thread(target=self._listen, name="worker listener", daemon=True)
        self.listener.start()

    def expect(self, ticket: int) -> SimpleQueue[tuple[str, Any]]:
        with self._sorting:
            if not self.alive:
                raise self._loss()
            return self.inboxes.setdefault(ticket, SimpleQueue())

    def send(self, kind: str, ticket: int, payload: Any) -> None:
        with self._sending, suppress(OSError):  # the listener reports a dead worker
            self._pipe.send((kind, ticket, payload))

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                kind, ticket, payload = self._pipe.recv()
                with self._sorting:
                    inbox = self.inboxes[ticket] if kind == "progress" else self.inboxes.pop(ticket)
                inbox.put((kind, payload))
        self.process.join()
        with self._sorting:
            self.alive = False
            for inbox in self.inboxes.values():
                inbox.put(("failed", self._loss()))

    def _loss(self) -> WorkerLost:
        was_killed = self.process.exitcode == -9  # which is how the system reclaims memory
        cause = "was ended by the system, perhaps for lack of memory" if was_killed else "crashed"
        return WorkerLost(f"The background process {cause}. Your labels are safe.")
