"""Where a use case's jobs run: on the spot for a command, in the worker for the window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from annotator.worker import downloads
from annotator.worker.client import Worker
from annotator.worker.server import Job, Priority
from model_core import hub
from model_core.progress import Report, part_of, quietly


@dataclass(frozen=True)
class Runner:
    """`run(partial(jobs.train, ...))` calls the job here, with `report` as its last argument."""

    report: Report = quietly
    tell: Callable[[str], object] = lambda notice: None  # for what the user should know

    def __call__[T](self, job: Job[T]) -> T:
        return job(report=self.report)

    def fetch(self, name: str) -> Path:
        """A model's folder, downloaded if need be."""
        return hub.fetch(name)

    def part(self, stage: str, done: float, size: float, total: float) -> Self:
        """For the stretch from `done` to `done + size` of a larger piece of work."""
        return replace(self, report=part_of(self.report, stage, done, size, total))


@dataclass(frozen=True, kw_only=True)
class WorkerRunner(Runner):
    worker: Worker
    priority: Priority

    def __call__[T](self, job: Job[T]) -> T:
        return self.worker.run(job, self.report, self.priority)

    def fetch(self, name: str) -> Path:
        return downloads.fetch(name, self.report)
