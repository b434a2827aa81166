"""The worker's end: run jobs one at a time, and let more urgent ones in between their steps."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from enum import IntEnum
from typing import Any, Protocol

lazy import psutil

from annotator.errors import explained
from model_core.errors import Cancelled, UserError
from model_core.progress import Progress, Report

_REPORT_SECONDS = 0.05
_TRIM_SECONDS = 1.5


class Job[T](Protocol):
    """A function that lacks only its progress callback, which may pause it or cancel it."""

    def __call__(self, *, report: Report) -> T: ...


class Priority(IntEnum):
    BACKGROUND = 0  # rounds and ranking, which Pause holds
    LONG = 1  # studies, and scoring files
    USER = 2  # something that the user is waiting for
    INSTANT = 3  # one sentence


def serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    # A spinning thread would fight the window for its core between operations.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")  # half a megabyte each
    _lower_priority()
    server = _Server(pipe)
    threading.Thread(target=server.listen, daemon=True).start()
    server.work()


class _Server:
    def __init__(self, pipe: Any) -> None:
        self.pipe = pipe
        self.news = threading.Condition()
        self.waiting: list[tuple[Priority, int, bytes]] = []
        self.cancelled: set[int] = set()
        self.paused = False

    def listen(self) -> None:
        """On its own thread."""
        try:
            while True:
                kind, ticket, payload = self.pipe.recv()
                with self.news:
                    if kind == "run":
                        self.waiting.append((payload[0], ticket, payload[1]))
                    elif kind == "cancel":
                        self.cancelled.add(ticket)
                    else:
                        self.paused = payload
                    self.news.notify()
        except EOFError, OSError:
            pass  # the parent has gone
        except Exception:
            traceback.print_exc()
        os._exit(1)

    def work(self) -> None:
        while True:
            began = time.monotonic()
            self._serve_above(-1)
            if time.monotonic() - began > _TRIM_SECONDS:  # a round leaves tensors in cycles
                gc.collect()
                _return_freed_memory()
            with self.news:
                self.news.wait_for(lambda: self.waiting)

    def _serve_above(self, floor: int) -> None:
        while True:
            with self.news:
                due = [
                    item for item in self.waiting if item[0] > floor or item[1] in self.cancelled
                ]
                if not due:
                    return
                item = min(due, key=lambda item: (-item[0], item[1]))
                self.waiting.remove(item)
            self._run(*item)

    def _run(self, priority: Priority, ticket: int, pickled: bytes) -> None:
        sent_at, trimmed_at = 0.0, time.monotonic()

        def report(progress: Progress) -> None:
            nonlocal sent_at, trimmed_at
            if time.monotonic() - trimmed_at > _TRIM_SECONDS:
                _return_freed_memory()
                trimmed_at = time.monotonic()
            if progress.loss is not None or time.monotonic() - sent_at > _REPORT_SECONDS:
                self.pipe.send(("progress", ticket, progress))
                sent_at = time.monotonic()
            while ticket not in self.cancelled:
                self._serve_above(priority)
                if not self.paused or priority > Priority.BACKGROUND:
                    return
                with self.news:
                    self.news.wait(0.2)
            raise Cancelled

        try:
            report(Progress("Starting"))
            job = pickle.loads(pickled)  # which may open a project, and so may fail
            self.pipe.send(("done", ticket, job(report=report)))
        except Exception as error:
            known = explained(error)
            if not isinstance(known, UserError | Cancelled):
                known = RuntimeError(str(error).partition("\n")[0])  # which can always be sent
                known.add_note(f"In the worker:\n{traceback.format_exc()}")
            self.pipe.send(("failed", ticket, known))
        self.cancelled.discard(ticket)


def _return_freed_memory() -> None:
    """Batches of ever different sizes leave gaps in the heap, which glibc would keep."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)


def _lower_priority() -> None:
    with suppress(psutil.Error):
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            psutil.Process().nice(10)
