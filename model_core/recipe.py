"""How a round trains: gradual unfreezing, discriminative rates and the slanted triangular
schedule, as in ULMFiT (Howard and Ruder 2018) and FinBERT (Araci 2019)."""

from dataclasses import dataclass, replace

from model_core.errors import UserError

FEWEST_LABELS = 20  # for a round to start by itself
_WHOLE_FROM = 0.88
_FINE_FROM = 500  # labels, from which a score repays more layers and gentler steps than classes do
# From this many training labels, this many layers thaw.
_CPU_DEPTHS = {0: 2, 60: 4, 2000: 6, 20_000: 12}
_GPU_DEPTHS = {0: 2, 60: 4, 1000: 6, 4000: 12}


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

    def resolved(
        self, labels: int, depth: int, *, gpu: bool, has_head: bool, continuous: bool = False
    ) -> "Recipe":
        depths = _GPU_DEPTHS if gpu else _CPU_DEPTHS
        usual = max(count for start, count in depths.items() if labels >= start)
        is_fine = continuous and labels >= _FINE_FROM
        layers = min(self.layers or max(usual, 8 * is_fine), depth)
        # A base that already knows the task has much to lose from a few labels.
        rate = (1e-4 if is_fine else 2e-4) * (min(1, 0.1 + labels / 500) if has_head else 1)
        return replace(
            self,
            layers=layers,
            epochs=self.epochs
            or (5 if labels < (1500 if is_fine else 300) else 4 if labels < 1500 else 3),
            learning_rate=self.learning_rate or rate,
            batch_size=self.batch_size or (16 if labels < 2000 else 32),
            tokens_kept=self.tokens_kept or (1 if labels < 2000 or layers == depth else 0.55),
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
