"""How a long job reports, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: float = 0
    total: float = 0  # 0 while the amount of work is unknown
    loss: float | None = None
    thawed: int | None = None  # encoder layers learning at this step


# A job calls this between small steps. The callback may block (pause) or raise `Cancelled`.
Report = Callable[[Progress], None]


def part_of(report: Report, stage: str, done: float, size: float, total: float) -> Report:
    """Report an inner job as the stretch from `done` to `done + size` of a larger one."""
    reached = 0.0

    def inner(progress: Progress) -> None:
        nonlocal reached
        reached = max(reached, progress.done / progress.total if progress.total else 0)
        report(Progress(stage, done + size * reached, total))

    return inner


def quietly(progress: Progress) -> None:
    """The callback of a caller that neither watches nor cancels."""
