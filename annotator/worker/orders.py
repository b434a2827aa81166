"""What can be asked of the model, and the answers. Importing this loads no torch.

An order names its job instead of importing it, so that only the process that runs it pays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from model_core.arrays import Floats
from model_core.examples import Examples
from model_core.lexicon import Lexicon
from model_core.metrics import Estimate, Perplexity
from model_core.progress import Report
from model_core.reading import Reading
from model_core.recipe import Recipe
from model_core.schemes import Scheme
from model_core.texts import Text

T = TypeVar("T")


class Runner(Protocol):
    """Runs a job: on the spot for the command line, in the worker for the window."""

    def __call__(self, job: Callable[[Report], T], /) -> T: ...


def on_the_spot(report: Report) -> Runner:
    return lambda job: job(report)


class Order(Generic[T]):
    job: ClassVar[str]

    def __call__(self, report: Report) -> T:
        return _job(self.job)(self, report)


def _job(name: str) -> Any:
    return resolve_name(f"annotator.worker.jobs.{name}")


@dataclass(frozen=True)
class ModelSpec:
    scheme: Scheme | None  # None for a checkpoint that names its own classes
    base: Path
    cache: Path | None = None
    weights: Path | None = None  # None for the base with its own head: round 0
    thawed: int = 0
    max_length: int = Recipe.max_length


@dataclass(frozen=True)
class Shortlist:
    ids: Sequence[int]
    texts: Sequence[Text]
    strategy: str
    seed: int = 0


class Pick(NamedTuple):
    id: int
    reason: str
    layers: list[list[float]] | None  # [depth, width]
    cut_short: bool = False


@dataclass(frozen=True)
class Ranked:
    picks: list[Pick]
    by_doubt: list[int]  # the whole shortlist, the least certain first
    by: str  # "model", "words" or "variety"


@dataclass(frozen=True)
class Rank(Order[Ranked]):
    job = "ranking:rank"
    scheme: Scheme
    model: ModelSpec | None
    labels: Examples  # for word counts, should there be no model
    shortlist: Shortlist


@dataclass(frozen=True)
class Sweep(Order[list[int]]):
    """The places of these texts, the least certain first."""

    job = "ranking:sweep"
    model: ModelSpec
    texts: Sequence[Text]


@dataclass(frozen=True)
class Trained:
    recipe: Recipe
    epoch: int
    depth: int
    hardware: str
    losses: list[float]
    scores: dict[str, Estimate] = field(default_factory=dict)
    layer_scores: list[float] = field(default_factory=list)
    promoted: bool = True
    ranked: Ranked | None = None


@dataclass(frozen=True)
class Train(Order[Trained]):
    job = "rounds:train"
    scheme: Scheme
    base: ModelSpec
    recipe: Recipe
    seed: int
    examples: Examples
    validation: Examples
    holder: ModelSpec | None  # the active model, which the new one must not clearly lose to
    shortlist: Shortlist
    weights: Path  # where to save


@dataclass(frozen=True)
class Read(Order[Reading | None]):
    """None if there is no model yet, nor labels enough for word counts."""

    job = "scoring:read"
    scheme: Scheme
    model: ModelSpec | None
    labels: Examples
    texts: Sequence[Text]


@dataclass(frozen=True)
class Explain(Order[list[tuple[int, int, float]]]):
    job = "scoring:explain"
    model: ModelSpec
    text: Text


class Predicted(NamedTuple):
    scheme: Scheme
    outputs: Floats
    cut_short: list[bool]


@dataclass(frozen=True)
class Predict(Order[Predicted]):
    job = "scoring:predict"
    model: ModelSpec
    texts: Sequence[Text]
    fast: bool = False


@dataclass(frozen=True)
class OutOfFold(Order[Floats]):
    job = "scoring:out_of_fold"
    scheme: Scheme
    base: ModelSpec
    examples: Examples


@dataclass(frozen=True)
class CudaFault(Order[str | None]):
    job = "rounds:cuda_fault"


@dataclass(frozen=True)
class ExportModel(Order[None]):
    job = "rounds:export"
    model: ModelSpec
    folder: Path


@dataclass(frozen=True)
class Adapt(Order[Perplexity]):
    job = "trials:adapt"
    base: ModelSpec
    texts: Sequence[Text]
    folder: Path
    epochs: int


class Outcome(NamedTuple):
    name: str
    scores: dict[str, Estimate]
    seconds: float | None
    x: float | None = None  # the layer, the number of layers or the number of labels
    curve: Sequence[float] = ()  # the validation loss after each epoch
    base: str | None = None  # the folder of a base that was made for it


@dataclass(frozen=True)
class Trial:
    """One experiment of a study. `method` names its job in `jobs.trials`."""

    scheme: Scheme
    base: ModelSpec
    recipe: Recipe
    examples: Examples
    validation: Examples
    name: str = ""
    method: str = "fine_tune"
    with_curve: bool = False
    lexicon: Lexicon | None = None

    def __call__(self, report: Report) -> list[Outcome]:
        return _job(f"trials:{self.method}")(self, report)
