"""How a round trains: gradual unfreezing, discriminative rates and the slanted triangular
schedule, as in ULMFiT (Howard and Ruder 2018) and FinBERT (Araci 2019)."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from model_core.errors import UserError
from model_core.schemes import Scheme

MIN_LABELS = 20  # for a round to start by itself
_WHOLE_FROM = 0.88  # the share of a round after which no token is dropped
_SWITCH = {"yes": True, "true": True, "no": False, "false": False}
_FINE_LAYERS = 8
# Each table gives the setting that applies from a number of training labels.
_CPU_LAYERS = {0: 2, 60: 4, 2000: 6, 20_000: 12}
_GPU_LAYERS = {0: 2, 60: 4, 1000: 6, 4000: 12}
_EPOCHS, _FINE_EPOCHS = {0: 5, 300: 4, 1500: 3}, {0: 5, 1500: 3}
_BATCH_SIZE = {0: 16, 2000: 32}
_TOKENS_KEPT = {0: 1.0, 2000: 0.55}
# With so much to learn from, the lower layers need less shielding.
_TAUGHT_SCHEDULE = {"thawing": 0.1, "warmup": 0.1, "layer_decay": 1}
_HEADLINE = 120  # characters, or two headlines joined


@dataclass(frozen=True)
class Recipe:
    """A 0 leaves that choice to `resolved`, which makes it by the number of labels."""

    layers: int = 0
    epochs: int = 0
    learning_rate: float = 0
    batch_size: int = 0
    tokens_kept: float = 0  # the share of a sentence that the thawed layers see at a step
    layer_decay: float = 0.85  # each layer's rate, as a share of the one above
    warmup: float = 0.2  # the share of the round in which the rate climbs
    slanted: bool = True  # False keeps the rate constant
    thawing: float = 0.35  # the share of the round over which layers thaw; 0 thaws all at once
    dropout: float = 0
    class_balance: float = 0.1  # a class's weight is its frequency to the power of minus this
    weigh_agreement: bool = True
    max_length: int = 128  # tokens

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UserError(f"The setting {name} must lie between {low} and {high}.")

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        """With these settings, each given as its value or as the user typed it."""
        kinds: dict[str, Any] = {field.name: field.type for field in fields(self)}
        parsed = {}
        for name, value in settings.items():
            if name not in kinds:
                raise UserError(f"There is no setting {name}. The names are {', '.join(kinds)}.")
            try:
                text = str(value).lower()
                parsed[name] = _SWITCH[text] if kinds[name] is bool else kinds[name](text)
            except (KeyError, ValueError):
                wanted = {bool: "yes or no", int: "a whole number"}.get(kinds[name], "a number")
                raise UserError(f"{name}={value} is not a valid setting. Give {wanted}.") from None
        return replace(self, **parsed)

    def for_lessons(self, characters: float) -> "Recipe":
        """Its automatic choices for a round that also learns from thousands of a teacher's
        sentences, which are so many `characters` long. Short ones leave time for more layers."""
        usual = Recipe()
        schedule = {
            name: value
            for name, value in _TAUGHT_SCHEDULE.items()
            if getattr(self, name) == getattr(usual, name)
        }
        return replace(
            self.changed(schedule),
            layers=self.layers or (8 if characters < _HEADLINE else 6),
            epochs=self.epochs or 3,
            learning_rate=self.learning_rate or 2e-4,
            batch_size=self.batch_size or 32,
            tokens_kept=self.tokens_kept or 1,
        )

    def resolved(
        self, scheme: Scheme, labels: int, depth: int, *, gpu: bool, has_head: bool
    ) -> "Recipe":
        layers = _at(_GPU_LAYERS if gpu else _CPU_LAYERS, labels)
        epochs, rate = _at(_EPOCHS, labels), 2e-4
        if labels >= scheme.fine_from:
            layers, epochs, rate = max(layers, _FINE_LAYERS), _at(_FINE_EPOCHS, labels), 1e-4
        if has_head:  # a base that already knows the task has much to lose from a few labels
            rate *= min(1, 0.1 + labels / 500)
        layers = min(self.layers or layers, depth)
        # With every layer thawed, no token has read its neighbours yet, so none can be dropped.
        tokens_kept = 1 if layers == depth else _at(_TOKENS_KEPT, labels)
        return replace(
            self,
            layers=layers,
            epochs=self.epochs or epochs,
            learning_rate=self.learning_rate or rate,
            batch_size=self.batch_size or _at(_BATCH_SIZE, labels),
            tokens_kept=self.tokens_kept or tokens_kept,
        )

    def rate(self, done: float) -> float:
        """The head's learning rate when the share `done` of the round has passed."""
        if not self.slanted:
            return self.learning_rate
        rising = done < self.warmup
        return self.learning_rate * (
            done / self.warmup if rising else (1 - done) / (1 - self.warmup)
        )

    def kept(self, done: float) -> float:
        """The round ends on whole sentences, which is what the model will be given afterwards."""
        return self.tokens_kept if done < _WHOLE_FROM else 1

    def thawed(self, done: float) -> int:
        """How many layers, from the top, are learning by then. The head always is."""
        if done >= self.thawing:
            return self.layers
        return round(self.layers * done / self.thawing)


def _at[T](table: dict[int, T], labels: int) -> T:
    return table[max(start for start in table if start <= labels)]


LIMITS: dict[str, tuple[float, float]] = {
    "layers": (0, 48),
    "epochs": (0, 100),
    "learning_rate": (0, 0.01),
    "batch_size": (0, 512),
    "tokens_kept": (0, 1),
    "layer_decay": (0.1, 1),
    "warmup": (0, 0.9),
    "thawing": (0, 1),
    "dropout": (0, 0.5),
    "class_balance": (0, 1),
    "max_length": (8, 512),
}

# One more layer thaws each third of an epoch: four of the six epochs for twelve layers.
PAPER = Recipe(
    layers=12,
    epochs=6,
    learning_rate=2e-5,
    batch_size=64,
    tokens_kept=1,
    thawing=2 / 3,
    dropout=0.1,
    class_balance=0.5,
    weigh_agreement=False,
    max_length=64,
)
