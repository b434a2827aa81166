"""An open project, as the pages see it. Every change goes through here, and is announced here."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from annotator.core.embeddings import similar
from annotator.core.labeling.labeler import Drafter, Labeler
from annotator.core.labeling.queue import Candidate, Context, LabelQueue, ready
from annotator.core.learning import models, ranking, rounds
from annotator.core.project import Project, backups
from annotator.errors import SentenceGone, Unreachable, explained
from annotator.gui.feed import Feed
from annotator.gui.qt import timer
from annotator.gui.saving import Saver
from annotator.gui.tasks import BackgroundTask, Lane, Tasks
from annotator.gui.wording import counted
from annotator.store.records import Annotation, Change, Tally
from annotator.worker.client import Worker
from annotator.worker.runner import Runner, WorkerRunner
from annotator.worker.server import Job, Priority
from model_core.errors import UserError
from model_core.progress import Report
lazy from annotator.formats.entries import Remarks

_WATCH_MS = 2000
_LEAVING_SECONDS = 3
_IDLE_MS = 5000  # without a label, before a backup may begin


@dataclass(frozen=True)
class Notice:
    text: str
    actions: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    is_problem: bool = False
    topic: str = "general"  # a notice replaces the last on its topic; one without text withdraws it


class Session(QObject):
    changed = Signal(Change)  # by something done in this window
    undone = Signal(object, Change, Context)  # the annotation that was undone, what that did, where
    reloaded = Signal()  # anything may be different
    configured = Signal()  # this desktop's settings
    base_changed = Signal()
    rounds_changed = Signal()
    encoder_changed = Signal()  # another one searches, or one was downloaded or tuned
    picked = Signal(object, str, int)  # ids to label next, the reason to show, and how many at most
    noticed = Signal(Notice)
    began = Signal(BackgroundTask)  # work that the user asked for and may want to watch

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.scheme = project.scheme
        self.tasks = Tasks(self.show_error)
        self.model_worker = Worker()
        self.file_worker = Worker(patience=60)  # a cancelled import clears up after itself
        self.tally = Tally()
        self.rounds, self.active_round = rounds.every(project), rounds.active(project)
        self.saver = Saver(project, self.tasks)
        self.saver.saved.connect(self._announce)
        self.saver.lost.connect(lambda _: self._not_saved(SentenceGone()))
        self.saver.delayed.connect(self._tell_delay)
        self.feed = Feed(project, self.tasks, lambda: self.tally)
        self.undos_waiting = self._changes = 0
        self._seen: tuple[object, ...] = ()
        self._is_reloading = self._is_outdated = False
        self._watching: BackgroundTask | None = None
        self._watch = timer(self, _WATCH_MS, self._look_outside, repeat=True)
        self._idle = timer(self, _IDLE_MS, self._back_up)
        self._watch.start()
        self._idle.start()
        if project.is_on_server:
            self.reload()
        else:
            self._seen, self.tally = self.project.outside_state(), project.tally()

    @property
    def queue(self) -> LabelQueue:
        return self.feed.queue

    def lane(self) -> Lane:
        return Lane(self.tasks, is_remote=self.project.is_on_server)

    def act(
        self,
        action: Callable[[Drafter], Annotation],
        then: Callable[[Change], object] = lambda change: None,
    ) -> bool:
        """Whether one act is now safe from a crash; if not, a message says why. `then` is called
        once the database has it, which for a server is later."""
        try:
            self.saver.submit(action(Drafter(self.project)), then)
        except (UserError, OSError) as error:
            self._not_saved(explained(error))
            return False
        return True

    def undo(self) -> None:
        def work() -> tuple[Annotation, Change, Context] | None:
            if undone := Labeler(self.project).undo():
                return *undone, ready(self.project, [Candidate(undone[1].after, "")])[0].context
            return None

        def done(undone: tuple[Annotation, Change, Context] | None) -> None:
            self.undos_waiting -= 1
            if undone:
                self._announce(undone[1])
                self.undone.emit(*undone)

        def failed(error: BaseException) -> None:
            self.undos_waiting -= 1
            self.show_error(error)

        self.undos_waiting += 1
        self.saver.in_turn(work, done, failed)

    def change(
        self,
        work: Callable[[Project], object],
        done: Callable[[], object] = lambda: None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """A short change, such as to the guidelines or a person's name, after the acts so far."""

        def finish(_: object) -> None:
            self.reload()
            done()

        self.saver.in_turn(partial(work, self.project), finish, failed or self.show_error)

    def configure(self, **changes: Any) -> None:
        """Change this desktop's settings."""
        self.project.configure(**changes)
        self.configured.emit()

    def use_base(self, name: str | None) -> None:
        models.choose_base(self.project, name)
        self.noticed.emit(Notice("", topic="script"))
        self.base_changed.emit()
        self.configured.emit()

    def use_encoder(self, name: str) -> None:
        similar.choose_encoder(self.project, name)

    def begin_change[T](
        self,
        title: str,
        work: Callable[[Report], T],
        done: Callable[[T], object] = lambda result: None,
        failed: Callable[[BaseException], object] | None = None,
    ) -> None:
        """A long change, such as an import. Every page then shows what it did."""

        def finish(result: T) -> None:
            self.reload()
            done(result)

        self.began.emit(self.tasks.start(work, finish, failed, title))

    def runner(self, report: Report, priority: Priority = Priority.USER) -> Runner:
        return WorkerRunner(report, worker=self.model_worker, priority=priority)

    def on_files[T](self, job: Job[T]) -> Callable[[Report], T]:
        """In a process of its own, so that a million rows do not compete with the keyboard."""
        return partial(self.file_worker.run, job)

    def begin[T](
        self,
        title: str,
        work: Callable[[Report], T],
        done: Callable[[T], object],
        starter: QWidget | None = None,
    ) -> BackgroundTask:
        """`starter` is disabled until the work ends."""
        task = self.tasks.start(work, done, title=title)
        if starter:
            starter.setEnabled(False)
            task.ended.connect(lambda: starter.setEnabled(True))
        self.began.emit(task)
        return task

    def watch(self, title: str, task: BackgroundTask) -> None:
        task.title = title
        self.began.emit(task)

    def tell(self, text: str, **actions: Callable[[], object]) -> None:
        self.noticed.emit(Notice(text, actions))

    def tell_remarks(self, remarks: Remarks) -> None:
        """What was not read of some files."""
        if count := remarks.counts["set_aside"]:
            more = f" And {count - 1:,} more." * (count > 1)
            self.noticed.emit(Notice(f"Set aside: {remarks.set_aside[0]}{more}", topic="remarks"))

    def show_error(self, error: BaseException) -> None:
        if not isinstance(error, UserError):
            raise error  # to the program's hook, which logs it and apologises
        self.noticed.emit(Notice(str(error), is_problem=True))

    def reload(self) -> None:
        """Read again whatever an import, a command or a colleague may have changed."""
        if self._is_reloading:
            self._is_outdated = True
            return
        self._is_reloading, self._is_outdated, changes = True, False, self._changes

        def read() -> tuple[tuple[object, ...], Tally]:
            state = self.project.outside_state()
            self.project.reload()
            return state, self.project.tally()

        def adopt(result: tuple[tuple[object, ...], Tally]) -> None:
            self._is_reloading = False
            # A file's count may lack a label that was given meanwhile. A server's came in turn.
            if changes != self._changes and not self.project.is_on_server:
                self.reload()
                return
            self._seen, self.tally = result
            self.feed.refresh()
            self.read_rounds()
            self.reloaded.emit()
            if not self._idle.isActive():
                self._idle.start()
            if self._is_outdated:
                self.reload()

        def failed(error: BaseException) -> None:
            self._is_reloading, self._seen = False, ()  # so that it is tried again
            if not isinstance(error, Unreachable):
                self.show_error(error)

        if self.project.is_on_server:
            self.saver.in_turn(read, adopt, failed)
        else:
            self.tasks.start(lambda _: read(), adopt, failed)

    def read_rounds(self) -> None:
        self.feed.follow(ranking.load(self.project))
        found = rounds.every(self.project), rounds.active(self.project)
        if found != (self.rounds, self.active_round):
            self.rounds, self.active_round = found
            self.rounds_changed.emit()

    def close(self) -> None:
        self._watch.stop()
        self._idle.stop()
        self.saver.stop()
        self.feed.renewing.stop()
        self.tasks.close()
        # Not a daemon: the window need not wait for the last backup, but the program does.
        self.closing = threading.Thread(target=self._put_away, name="closing")
        self.closing.start()

    def _put_away(self) -> None:
        self.model_worker.close()
        self.file_worker.close()
        self.tasks.wait(2)
        with closing(self.project), suppress(UserError, OSError):
            if self.project.is_on_server:
                leaving = threading.Thread(target=self._leave_server, name="leaving", daemon=True)
                leaving.start()
                leaving.join(_LEAVING_SECONDS)
            elif self._changes:
                backups.back_up(self.project, thin=False)  # one may be about to be restored

    def _leave_server(self) -> None:
        """What cannot be sent now is sent when the project is next opened."""
        with suppress(UserError, OSError):
            self.project.send(self.project.outbox.waiting())
            self.queue.release()

    def _announce(self, change: Change) -> None:
        self._changes += 1
        self.tally.apply(change)
        self.feed.note_saved(change)
        self._idle.start()
        self.noticed.emit(Notice("", topic="saving"))
        self.changed.emit(change)

    def _not_saved(self, error: BaseException) -> None:
        self.noticed.emit(Notice(f"Not saved. {error}", is_problem=True, topic="saving"))

    def _tell_delay(self, count: int, cause: str) -> None:
        text = (
            f"Waiting for the server to save {counted(count, 'change')}. Your work is kept on "
            f"this computer until it answers, even if you close FinLabel. {cause}"
        )
        self.noticed.emit(Notice(text.strip() if count else "", is_problem=True, topic="server"))

    def _look_outside(self) -> None:
        if self._watching not in self.tasks.running:
            self._watching = self.tasks.start(
                lambda _: self.project.outside_state(),
                lambda state: None if state == self._seen else self.reload(),
                lambda error: logging.info("The project could not be checked: %s", error),
            )

    def _back_up(self) -> None:
        def failed(error: BaseException) -> None:
            self.noticed.emit(
                Notice(f"The automatic backup failed. {error}", is_problem=True, topic="backup")
            )

        if self.tally.sentences:
            self.tasks.start(lambda _: backups.back_up_if_due(self.project), failed=failed)
