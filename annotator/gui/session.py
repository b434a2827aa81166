"""An open project, as the pages see it. Every change goes through here, and is announced here."""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from annotator.core import ranking, rounds, safekeeping
from annotator.core.labeling import Labeler
from annotator.core.offers import Offers
from annotator.core.project import Project
from annotator.gui.qt import timer
from annotator.gui.tasks import Task, Tasks
from annotator.store import sentences
from annotator.store.records import Change, Tally
from annotator.worker.orders import Runner
from annotator.worker.process import Worker
from annotator.worker.serving import Priority
from model_core.errors import UserError
from model_core.progress import Report

if TYPE_CHECKING:  # the readers load when they are first used
    from annotator.formats.entries import Remarks

T = TypeVar("T")
_WATCH_MS = 2000
_IDLE_MS = 5000  # without a label, before a backup may begin


@dataclass(frozen=True)
class Notice:
    text: str
    actions: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    is_problem: bool = False
    topic: str = "general"  # a notice replaces the last on its topic; one without text withdraws it


class Session(QObject):
    changed = Signal(Change)  # by something done in this window
    undone = Signal(object, Change)  # the annotation that was undone, and what that did
    reloaded = Signal()  # anything may be different
    rounds_changed = Signal()
    encoder_changed = Signal()  # another one searches, or one was downloaded or tuned
    picked = Signal(object, str, int)  # ids to label next, the reason to show, and how many at most
    noticed = Signal(Notice)
    began = Signal(Task)  # work that the user asked for and may want to watch

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.scheme = project.scheme
        self.labeler = Labeler(project)
        self.tasks = Tasks(self.show_error)
        self.model_worker = Worker()
        self.file_worker = Worker(patience=60)  # a cancelled import clears up after itself
        self._seen = self._outside_state()
        self.tally = sentences.tally(project.database)
        self.rounds, self.active_round = rounds.every(project), rounds.active(project)
        self.offers = Offers(project, self.labeler.name, ranking.load(project))
        self._changes = 0
        self._watching: Task | None = None
        self._watch = timer(self, _WATCH_MS, self._look_outside, repeat=True)
        self._idle = timer(self, _IDLE_MS, self._back_up)
        self._watch.start()
        self._idle.start()

    def act(self, action: Callable[[Labeler], Change]) -> Change | None:
        """Commit one change. None, after a message, if it could not be saved."""
        try:
            change = action(self.labeler)
        except UserError as error:
            self.noticed.emit(Notice(f"Not saved. {error}", is_problem=True, topic="saving"))
            return None
        self._announce(change)
        return change

    def undo(self) -> None:
        try:
            undone = self.labeler.undo()
        except UserError as error:
            self.show_error(error)
            return
        if undone:
            self._announce(undone[1])
            self.undone.emit(*undone)

    def runner(self, report: Report, priority: Priority = Priority.USER) -> Runner:
        return lambda job: self.model_worker.run(job, report, priority)

    def begin(
        self,
        title: str,
        work: Callable[[Report], T],
        done: Callable[[T], object],
        starter: QWidget | None = None,
    ) -> Task:
        """`starter` is disabled until the work ends."""
        task = self.tasks.start(work, done, title=title)
        if starter:
            starter.setEnabled(False)
            task.ended.connect(lambda: starter.setEnabled(True))
        self.began.emit(task)
        return task

    def watch(self, title: str, task: Task) -> None:
        task.title = title
        self.began.emit(task)

    def begin_on_files(
        self, title: str, job: Callable[[Report], T], done: Callable[[T], object]
    ) -> Task:
        """In a process of its own, so that a million rows do not compete with the keyboard."""
        return self.begin(title, lambda report: self.file_worker.run(job, report), done)

    def tell(self, text: str, **actions: Callable[[], object]) -> None:
        self.noticed.emit(Notice(text, actions))

    def tell_remarks(self, remarks: "Remarks") -> None:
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
        changes = self._changes

        def read(_: Report) -> tuple[tuple[object, ...], Tally]:
            state = self._outside_state()
            self.project.reload()
            return state, sentences.tally(self.project.database)

        def adopt(result: tuple[tuple[object, ...], Tally]) -> None:
            if changes != self._changes:  # a label was given meanwhile, which the count may lack
                self.reload()
                return
            self._seen, self.tally = result
            if self.offers.annotator != self.labeler.name:
                self.offers = Offers(self.project, self.labeler.name, self.offers.ranking)
            self.offers.refresh()
            self.read_rounds()
            self.reloaded.emit()
            if not self._idle.isActive():
                self._idle.start()

        self.tasks.start(read, adopt)

    def read_rounds(self) -> None:
        if (stored := ranking.load(self.project)).picks != self.offers.ranking.picks:
            self.offers.follow(stored)
        self.offers.ranking = stored
        found = rounds.every(self.project), rounds.active(self.project)
        if found != (self.rounds, self.active_round):
            self.rounds, self.active_round = found
            self.rounds_changed.emit()

    def close(self) -> None:
        self._watch.stop()
        self._idle.stop()
        self.tasks.close()
        # Not a daemon: the window need not wait for the last backup, but the program does.
        self.closing = threading.Thread(target=self._put_away, name="closing")
        self.closing.start()

    def _put_away(self) -> None:
        self.model_worker.close()
        self.file_worker.close()
        self.tasks.wait(2)
        with closing(self.project), suppress(UserError, OSError):
            if self.project.database.path is None:
                self.project.pool().release()
            elif self._changes:
                safekeeping.back_up(self.project, thin=False)  # one may be about to be restored

    def _announce(self, change: Change) -> None:
        self._changes += 1
        self.tally.apply(change)
        if change.annotation.kind == "retract" or change.annotation.undoes:
            self.offers.refresh()
        self._idle.start()
        self.noticed.emit(Notice("", topic="saving"))
        self.changed.emit(change)

    def _outside_state(self) -> tuple[object, ...]:
        database = self.project.database
        places = (self.project.rounds, self.project.folder / "desk.json")
        return database.tick() - database.writes, *(
            p.exists() and p.stat().st_mtime_ns for p in places
        )

    def _look_outside(self) -> None:
        if self._watching not in self.tasks.running:
            self._watching = self.tasks.start(
                lambda _: self._outside_state(),
                lambda state: None if state == self._seen else self.reload(),
                lambda error: logging.info("The project could not be checked: %s", error),
            )

    def _back_up(self) -> None:
        def failed(error: BaseException) -> None:
            self.noticed.emit(
                Notice(f"The automatic backup failed. {error}", is_problem=True, topic="backup")
            )

        if self.tally.sentences:
            self.tasks.start(lambda _: safekeeping.back_up_if_due(self.project), failed=failed)
