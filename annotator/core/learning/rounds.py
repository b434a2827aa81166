"""Finished rounds. Each is a folder that appears whole, by one rename, and never changes again
except to give up its weights when it is old."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from annotator.core.project import Project, settings, stored
from annotator.files import flush_to_disk, lock, read_json, write_json
from model_core.errors import UserError
from model_core.examples import Examples, Lessons
from model_core.metrics import Estimate
from model_core.recipe import Recipe
from model_core.texts import Text

WEIGHTS = "weights.safetensors"
_RECORD, _LABELS, _LESSONS = "round.json", "labels.json", "lessons.json"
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
    taught: int = 0  # unlabelled sentences that it learned from the quick learner
    better_base: str | None = None  # one that its labels showed would do clearly better

    def folder(self, project: Project) -> Path:
        return project.rounds / f"{self.number:04d}"

    def has_weights(self, project: Project) -> bool:
        return (self.folder(project) / WEIGHTS).is_file()

    def learned_from(self, project: Project) -> list[Label]:
        return labels_in(self.folder(project))

    def facts(self) -> dict[str, Any]:
        scores = {name: score.value for name, score in self.scores.items()}
        return {
            "round": self.number,
            "seconds": self.seconds,
            "trainable_layers": self.recipe.layers,
            "promoted": self.promoted,
            "labels": self.labels,
            "taught": self.taught,
            "model": self.base.name,
            "better_base": self.better_base,
            "hardware": self.hardware,
            "validation": {"n": self.validation_labels} | scores,
            "recipe": asdict(self.recipe),
        }


def as_examples(labels: Sequence[Label]) -> Examples:
    return Examples.of(
        (Text(each.text, each.target), each.value, each.agreement) for each in labels
    )


def every(project: Project) -> list[Round]:
    """Oldest first. A damaged round is passed over: it can be trained again, unlike a label."""
    return [found for found, _ in map(_read, folders(project)) if found]


def faults(project: Project) -> list[str]:
    """What the user should be told about rounds that are not as they were written."""
    return [fault for _, fault in map(_read, folders(project)) if fault]


def folders(project: Project) -> list[Path]:
    """Of all rounds, whether or not they can be read."""
    return sorted(path for path in project.rounds.glob("[0-9]*") if path.name.isdecimal())


def labels_in(folder: Path) -> list[Label]:
    return _decoded(folder / _LABELS, list[Label])


def lessons_in(folder: Path) -> Lessons | None:
    if not (folder / _LESSONS).exists():
        return None
    texts, outputs, weight = _decoded(
        folder / _LESSONS, tuple[list[Text], list[list[float]], float]
    )
    return Lessons(texts, np.array(outputs), weight)


def texts_in(folder: Path) -> list[str]:
    """All that a round learned from, whoever labelled it."""
    taught = lessons.texts if (lessons := lessons_in(folder)) else ()
    return [each.text for each in labels_in(folder)] + [each.text for each in taught]


def active(project: Project) -> Round | None:
    chosen = settings.read(project.folder).active_round
    return next((r for r in every(project) if r.id == chosen and r.has_weights(project)), None)


def numbered(project: Project, number: int) -> Round:
    if found := next((each for each in every(project) if each.number == number), None):
        return found
    raise UserError(f"There is no round {number}.")


def publish(
    project: Project,
    draft: Path,
    record: Round,
    labels: Sequence[Label],
    lessons: Lessons | None = None,
) -> Round:
    """Give a draft that holds its weights the next number, and make it active if it earned that."""
    write_json(draft / _LABELS, labels, indent=None)
    if lessons:
        outputs = lessons.outputs.astype(float).round(4).tolist()
        write_json(draft / _LESSONS, [lessons.texts, outputs, lessons.weight], indent=None)
    values = {key: value for key, value in asdict(record).items() if key != "number"}
    values["base"]["name"] = stored.portable(project.folder, record.base.name)
    write_json(draft / _RECORD, values)
    flush_to_disk(draft / WEIGHTS)
    with lock(project.rounds / ".lock"):
        number = max((int(path.name) for path in folders(project)), default=0) + 1
        draft.rename(project.rounds / f"{number:04d}")
    if record.promoted:
        project.configure(active_round=record.id)
    _prune(project)
    return numbered(project, number)


def _decoded[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except stored.FAULTS as error:
        raise UserError(
            f"The list of what round {int(path.parent.name)} learned from cannot be read, so it "
            "cannot be scored. Retrain to replace it."
        ) from error


def _prune(project: Project) -> None:
    in_use = active(project)
    for old in every(project)[:-_KEPT]:
        if old != in_use:
            with suppress(OSError):  # Windows will not delete what a worker has open
                (old.folder(project) / WEIGHTS).unlink()


def _read(folder: Path) -> tuple[Round | None, str]:
    """The round, and what is wrong with it."""
    number = int(folder.name)
    try:
        values = read_json(folder / _RECORD) | {"number": number}
        found = msgspec.convert(values, Round)
    except stored.FAULTS as error:
        return None, f"Round {number} cannot be used: its {_RECORD} is damaged ({error})."
    base = replace(found.base, name=stored.located(folder.parent.parent, found.base.name))
    unknown = ", ".join(stored.unknown_keys(values, found))
    fault = f"Round {number}’s {_RECORD} has a key that this version does not know: {unknown}."
    return replace(found, base=base), fault if unknown else ""
