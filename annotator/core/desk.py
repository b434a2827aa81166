"""The settings of one desktop. Unlike the labels, they are never shared with colleagues."""

import getpass
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from annotator.files import lock, read_json, write_json
from model_core import hub
from model_core.errors import UserError
from model_core.recipe import Recipe
from model_core.strategies import DEFAULT_STRATEGY

_FILE = "desk.json"


@dataclass(frozen=True)
class Desk:
    model: str | None = None  # None is the default, which unlike a named model may be stood in for
    stand_in: bool = False
    recipe: Recipe = field(default_factory=Recipe)
    strategy: str = DEFAULT_STRATEGY
    automatic_rounds: bool = True
    blind: bool = False
    annotator: str | None = None
    active_round: str | None = None
    encoder: str | None = None  # for search by meaning

    @property
    def base(self) -> str:
        return self.model or (hub.FALLBACK_MODEL if self.stand_in else hub.DEFAULT_MODEL)

    @property
    def search_encoder(self) -> str:
        return self.encoder or hub.SEARCH_MODEL

    @property
    def person(self) -> str:
        return self.annotator or getpass.getuser()


def read(folder: Path) -> Desk:
    if not (folder / _FILE).is_file():
        return Desk()
    try:
        values = read_json(folder / _FILE)
        return Desk(**values | {"recipe": Recipe(**values.get("recipe", {}))})
    except (ValueError, TypeError) as error:
        raise UserError(
            f"{folder / _FILE} cannot be read ({error}). It holds settings only, and no labels: "
            "delete it to start from the defaults."
        ) from error


def update(folder: Path, **changes: Any) -> Desk:
    """A window and a command may both be at work, so each changes only what it means to."""
    with lock(folder / ".desk.lock"):
        desk = replace(read(folder), **changes)
        # Only departures are stored, so that a later release's better defaults apply.
        recipe = {k: v for k, v in asdict(desk.recipe).items() if v != getattr(Recipe, k)}
        write_json(folder / _FILE, asdict(desk) | {"recipe": recipe})
    return desk
