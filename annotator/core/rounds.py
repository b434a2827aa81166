"""Finished rounds. Each is a folder that appears whole, by one rename, and never changes again
except to give up its weights when it is old."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from annotator.core import desk
from annotator.core.project import Project
from annotator.files import flush_to_disk, lock, read_json, write_json
from model_core.errors import UserError
from model_core.examples import Examples
from model_core.metrics import Estimate
from model_core.recipe import Recipe
from model_core.texts import Text, wording

WEIGHTS = "weights.safetensors"
_RECORD, _LABELS = "round.json", "labels.json"
_KEPT = 8  # recent rounds that keep their weights, beside the active one


class Label(NamedTuple):
    """One label as a round saw it."""

    id: int
    text: str
    target: str
    value: float
    agreement: int | None


@dataclass(frozen=True)
class BaseModel:
    name: str
    revision: str | None
    fingerprint: str
    stand_in: bool  # for the default, which could not be downloaded


@dataclass(frozen=True)
class Round:
    id: str
    number: int
    started_at: float
    seconds: float
    base: BaseModel
    recipe: Recipe
    seed: int
    epoch: int
    depth: int
    hardware: str
    guideline: str
    labels: int
    validation_labels: int
    scores: dict[str, Estimate]  # on the validation set; empty if it was too small
    layer_scores: list[float]
    losses: list[float]
    promoted: bool

    def folder(self, project: Project) -> Path:
        return project.rounds / f"{self.number:04d}"

    def has_weights(self, project: Project) -> bool:
        return (self.folder(project) / WEIGHTS).is_file()

    def learned_from(self, project: Project) -> list[Label]:
        return [Label(*row) for row in read_json(self.folder(project) / _LABELS)]


def as_examples(labels: Sequence[Label]) -> Examples:
    return Examples.of(
        (Text(each.text, each.target), each.value, each.agreement) for each in labels
    )


def every(project: Project) -> list[Round]:
    """Oldest first. A damaged round is passed over: it can be trained again, unlike a label."""
    found = []
    for path in sorted(project.rounds.glob(f"[0-9]*/{_RECORD}")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            found.append(_parse(read_json(path), int(path.parent.name)))
    return found


def active(project: Project) -> Round | None:
    chosen = desk.read(project.folder).active_round
    return next((r for r in every(project) if r.id == chosen and r.has_weights(project)), None)


def numbered(project: Project, number: int) -> Round:
    if found := next((each for each in every(project) if each.number == number), None):
        return found
    raise UserError(f"There is no round {number}.")


def trained_wordings(project: Project) -> set[bytes]:
    return {wording(label.text) for each in every(project) for label in each.learned_from(project)}


def publish(project: Project, draft: Path, record: Round, labels: Sequence[Label]) -> Round:
    """Give a draft that holds its weights the next number, and make it active if it earned that."""
    write_json(draft / _LABELS, labels, indent=None)
    write_json(draft / _RECORD, {k: v for k, v in asdict(record).items() if k != "number"})
    flush_to_disk(draft / WEIGHTS)
    with lock(project.rounds / ".lock"):
        taken = [int(path.name) for path in project.rounds.iterdir() if path.name.isdecimal()]
        number = max(taken, default=0) + 1
        draft.rename(project.rounds / f"{number:04d}")
    if record.promoted:
        project.configure(active_round=record.id)
    _prune(project)
    return numbered(project, number)


def _prune(project: Project) -> None:
    in_use = active(project)
    for old in every(project)[:-_KEPT]:
        if old != in_use:
            with suppress(OSError):  # Windows will not delete what a worker has open
                (old.folder(project) / WEIGHTS).unlink()


def _parse(values: dict[str, Any], number: int) -> Round:
    scores = {name: Estimate(**score) for name, score in values["scores"].items()}
    nested: dict[str, Any] = {
        "base": BaseModel(**values["base"]),
        "recipe": Recipe(**values["recipe"]),
        "scores": scores,
    }
    return Round(number=number, **values | nested)
