"""Work off the window's thread, with its progress and its result delivered back on it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from annotator.errors import explained
from model_core.errors import Cancelled, UserError
from model_core.progress import Progress, Report


class BackgroundTask(QObject):
    progressed = Signal(object)
    ended = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.cancelled = False
        self.latest = Progress(title)
        self._stage_began = time.monotonic(), 0.0

    def cancel(self) -> None:
        self.cancelled = True

    def report(self, progress: Progress) -> None:
        """On the task's own thread."""
        if self.cancelled:
            raise Cancelled
        if progress != self.latest:
            if progress.stage != self.latest.stage or progress.done < self.latest.done:
                self._stage_began = time.monotonic(), progress.done
            self.latest = progress
            self.progressed.emit(progress)

    @property
    def seconds_left(self) -> float | None:
        """Of the current stage, once there is a pace to go by."""
        began, start = self._stage_began
        elapsed, done = time.monotonic() - began, self.latest.done - start
        has_pace = done > 0 and elapsed > 1
        return elapsed / done * (self.latest.total - self.latest.done) if has_pace else None


class Tasks(QObject):
    """Threads are daemons and never waited for long: a destroyed QThread would abort the
    program."""

    _finished = Signal(object)

    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        super().__init__()
        self.on_error = on_error
        self.running: dict[BackgroundTask, threading.Thread] = {}
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start[T](
        self,
        work: Callable[[Report], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[BaseException], object] | None = None,
        title: str = "",
    ) -> BackgroundTask:
        task = BackgroundTask(title)

        def run() -> None:
            outcome: tuple[Callable[[Any], object] | None, Any]
            try:
                outcome = done, work(task.report)
            except Cancelled:
                outcome = None, None
            except Exception as error:
                outcome = failed or self.on_error, explained(error)
            if not self._closed:
                self._finished.emit((task, *outcome))

        self.running[task] = threading.Thread(target=run, name=title or "task", daemon=True)
        self.running[task].start()
        return task

    def close(self) -> None:
        """No result is delivered after this."""
        self._closed = True
        for task in self.running:
            task.cancel()

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in list(self.running.values()):
            thread.join(max(0, deadline - time.monotonic()))

    def _deliver(self, message: tuple[BackgroundTask, Callable[[Any], object] | None, Any]) -> None:
        task, callback, value = message
        del self.running[task]
        if not self._closed:
            task.ended.emit()
            if callback:
                callback(value)


class LatestRequest[T]:
    """A question that is asked again and again, of which only the newest answer matters."""

    def __init__(
        self,
        tasks: Tasks,
        done: Callable[[T], object],
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        self._tasks = tasks
        self._done = done
        self._failed = failed or tasks.on_error
        self.task: BackgroundTask | None = None

    def ask(self, work: Callable[[Report], T]) -> BackgroundTask:
        self.drop()

        def unless_dropped(callback: Callable[[Any], object]) -> Callable[[Any], object]:
            return lambda value: task.cancelled or callback(value)

        task = self.task = self._tasks.start(
            work, unless_dropped(self._done), unless_dropped(self._failed)
        )
        return task

    def drop(self) -> None:
        if self.task:
            self.task.cancel()


class Lane:
    """Short database work, in the order asked. For a file it is done on the spot. For a server it
    is done on another thread, since the link may be slow or may stall."""

    def __init__(self, tasks: Tasks, *, is_remote: bool) -> None:
        self._tasks = tasks
        self._is_remote = is_remote
        self._waiting: deque[Callable[[], object]] = deque()
        self._is_busy = False

    def run[T](
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        on_error = failed or self._tasks.on_error
        if self._is_remote:
            self._waiting.append(
                lambda: self._tasks.start(lambda _: work(), self._then(done), self._then(on_error))
            )
            self._start_next()
            return
        try:
            result = work()
        except UserError as error:
            on_error(error)
        else:
            done(result)

    def forget_waiting(self) -> None:
        self._waiting.clear()

    def _then(self, callback: Callable[[Any], object]) -> Callable[[Any], None]:
        def call(value: Any) -> None:
            try:
                callback(value)
            finally:
                self._is_busy = False
                self._start_next()

        return call

    def _start_next(self) -> None:
        if self._waiting and not self._is_busy:
            self._is_busy = True
            self._waiting.popleft()()
