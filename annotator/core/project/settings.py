"""The settings of one desktop. Unlike the labels, they are never shared with colleagues."""

import getpass
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from annotator.core.project import stored
from annotator.files import lock, read_json, write_json
from model_core import hub
from model_core.errors import UserError
from model_core.recipe import Recipe
from model_core.strategies import DEFAULT_STRATEGY, STRATEGIES

FILE = "desk.json"
FORMAT = 2  # the first had no number, no ids, and full paths
_MODELS = "model", "encoder"


@dataclass(frozen=True)
class LocalSettings:
    model: str | None = None  # None is the default, which unlike a named model may be stood in for
    stand_in: bool = False
    fallback: str = hub.FALLBACK_MODEL  # which stands in
    quick_learner: bool = True
    recipe: Recipe = field(default_factory=Recipe)
    strategy: str = DEFAULT_STRATEGY
    automatic_rounds: bool = True
    blind: bool = False
    annotator: str | None = None
    active_round: str | None = None
    encoder: str | None = None  # for search by meaning
    people: dict[str, str] = field(default_factory=dict)  # ids, by each name that was used here

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise UserError(f"strategy is “{self.strategy}”, not one of {', '.join(STRATEGIES)}")

    @property
    def base(self) -> str:
        return self.model or (self.fallback if self.stand_in else hub.DEFAULT_MODEL)

    @property
    def search_encoder(self) -> str:
        return self.encoder or hub.SEARCH_MODEL

    @property
    def person(self) -> str:
        return self.annotator or getpass.getuser()


def read(folder: Path) -> LocalSettings:
    if not (folder / FILE).is_file():
        return LocalSettings()
    try:
        values = dict(read_json(folder / FILE))
        if "format" not in values and values.get("stand_in"):
            values["fallback"] = hub.PLAIN_BERT  # as it was in format 1
        if values.pop("format", 1) > FORMAT:
            raise UserError("it is from a newer version of FinLabel")
        settings = msgspec.convert(values, LocalSettings)
        if unknown := stored.unknown_keys(values, settings):
            raise UserError(f"there is no setting called {unknown[0]}")
    except stored.FAULTS as error:
        raise UserError(
            f"{folder / FILE} cannot be read: {str(error).rstrip('.')}. It holds settings only, "
            "and no labels. Correct it, or delete it to start from the defaults."
        ) from error
    places: dict[str, Any] = {
        key: stored.located(folder, values[key]) for key in _MODELS if values.get(key)
    }
    return replace(settings, **places)


def update(folder: Path, **changes: Any) -> LocalSettings:
    """A window and a command may both be at work, so each changes only what it means to."""
    with lock(folder / ".desk.lock"):
        settings = replace(read(folder), **changes)
        values = {"format": FORMAT} | asdict(settings)
        for key in filter(values.get, _MODELS):
            values[key] = stored.portable(folder, getattr(settings, key))
        # Only departures are stored, so that a later release's better defaults apply.
        recipe = {k: v for k, v in asdict(settings.recipe).items() if v != getattr(Recipe, k)}
        write_json(folder / FILE, values | {"recipe": recipe})
    return settings
