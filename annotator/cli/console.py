"""What every command shares: its project, its progress and its output."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from annotator import errors
from annotator.cli.arguments import Options
from annotator.core.labeling.merging import GuidelinesDiffer
from annotator.core.learning import rounds
from annotator.core.project import Project, is_project, outputs
from annotator.files import refuse_taken
from annotator.formats.writers import format_for
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.progress import Progress

_OUTPUTS = "out", "documents", "folder", "report", "plot", "save"
_INPUTS = (
    *("files", "source", "scores", "prices", "news", "lexicon"),
    *("project", "model", "encoder", "nli", "writer", "load"),
)
_HINTS: dict[type[UserError], str] = {
    errors.AlreadyExists: "Choose another name, or replace it with --force.",
    errors.WrongEncoding: "An import takes it as --encoding.",
    errors.UnclearText: "Name it with --text-column.",
    errors.UnclearLabels: "Use --label-map, as in 0=negative,1=positive, or --no-labels.",
    errors.UnclearDates: "Use --date-order dmy or --date-order mdy.",
    errors.NeedsProject: "Name one with --project.",
    errors.NeedsWordList: "Name it with --lexicon.",
    GuidelinesDiffer: "Choose with --guidelines ours or --guidelines theirs.",
}


def check_outputs(options: Options) -> None:
    """For every command alike, by the names of its arguments."""

    def named(keys: tuple[str, ...]) -> list[Any]:
        values = (vars(options).get(key) or [] for key in keys)
        return [each for v in values for each in (v if isinstance(v, list) else [v])]

    if "force" not in options or not (written := named(_OUTPUTS)):
        return
    read = named(_INPUTS)
    outputs.check(written, inputs=read)
    for folder in map(Path, read):
        if is_project(folder):
            with closing(Project(folder)) as project:
                outputs.check(written, project)


def check_table_out(options: Options) -> None:
    """Before long work, so that a bad name does not waste it."""
    if options.out:
        format_for(options.out, general=True)
        if not options.force:
            refuse_taken(options.out)


@contextmanager
def opened(options: Options) -> Iterator[Project]:
    with closing(Project(options.project)) as project:
        for fault in rounds.faults(project):
            notice(fault)
        yield project


def with_hint(error: UserError, options: Options) -> str:
    """The message, and the flag that would put it right."""
    if isinstance(error, errors.AlreadyExists) and "force" not in options:
        return f"{error} Choose another name."
    return f"{error} {_HINTS.get(type(error), '')}".strip()


def emit(options: Options, value: Any, text: str) -> None:
    print(json.dumps(value, allow_nan=False) if options.json else printable(text))


def emit_lines(options: Options, listed: list[dict[str, Any]], line: str) -> None:
    emit(options, listed, "\n".join(line.format(**each) for each in listed))


def as_lines(facts: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {shown(part)}" for name, part in value.items())
        if isinstance(value, float):
            return f"{value:.4g}"
        return "none" if value is None else str(value)

    return "\n".join(f"{name.replace('_', ' '):<20}{shown(value)}" for name, value in facts.items())


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """Imported text must not be able to steer the terminal."""
    return "".join(char if char.isprintable() or char in "\n\t" else " " for char in text)


class Meter:
    """Progress on standard error, now and then, and only for work that takes a while."""

    def __init__(self) -> None:
        self._interval = 2 if sys.stderr.isatty() else 15
        self._shown_at = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() - self._shown_at > self._interval:
            share = f": {progress.done / progress.total:.0%}" if progress.total else ""
            notice(f"{progress.stage}{share}")
            self._shown_at = time.monotonic()


def runner() -> Runner:
    return Runner(Meter(), notice)
