"""What no output may replace, even when it is told to replace."""

import json
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from annotator.core.learning import rounds
from annotator.core.project.project import OWN_NAMES, Project, is_project
from annotator.files import digest_of
from model_core import hub
from model_core.errors import UserError

SIGNATURE = "Written by FinLabel"  # in every card


def check(
    outputs: Sequence[Path], project: Project | None = None, inputs: Iterable[str | Path] = ()
) -> None:
    """Before any work is done. It asks nothing of the database."""
    for first, second in combinations(outputs, 2):
        if _is_within(first, second) or _is_within(second, first):
            raise UserError(f"{first} and {second} would replace each other. Name two places.")
    read = [path for path in map(Path, inputs) if path.exists() and not is_project(path)]
    for path in outputs:
        _refuse_a_projects_own(path)
        if path.exists() and any(_is_within(path, each) or _is_within(each, path) for each in read):
            raise UserError(f"{path} is read to make this, so it cannot be replaced by it.")
        if project:
            _refuse_a_model_in_use(path, project)
            _refuse_an_original(path, project)


def card_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.card.md")


def has_our_card(path: Path) -> bool:
    return card_of(path).is_file() and SIGNATURE.encode() in card_of(path).read_bytes()


def _refuse_a_projects_own(path: Path) -> None:
    place = path.resolve()
    is_own = any(
        each.name.casefold() in OWN_NAMES and is_project(each.parent)
        for each in (place, *place.parents)
    )
    if is_own or is_project(place):
        raise UserError(f"{path} belongs to a project. Choose another place.")


def _refuse_a_model_in_use(path: Path, project: Project) -> None:
    settings = project.settings
    for name in {
        settings.base,
        settings.search_encoder,
        *(r.base.name for r in rounds.every(project)),
    }:
        model = Path(name)
        if not hub.is_hub_name(name) and (_is_within(path, model) or _is_within(model, path)):
            raise UserError(f"This project needs the model in {model}. Choose another place.")


def _refuse_an_original(path: Path, project: Project) -> None:
    """An export that came back is no original: its edits are in the project."""
    if path.is_file() and not has_our_card(path):
        digest = digest_of(path)
        if any(digest in json.loads(each.fingerprint) for each in project.imports):
            raise UserError(
                f"{path} was imported into this project, and is not FinLabel’s to replace. "
                "Choose another name."
            )


def _is_within(inner: Path, outer: Path) -> bool:
    """Or the same, through links and on a disk that ignores case too."""
    inner, outer = inner.resolve(), outer.resolve()
    if not outer.exists():
        return inner.is_relative_to(outer)
    return any(each.exists() and each.samefile(outer) for each in (inner, *inner.parents))
