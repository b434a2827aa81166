"""What a writer is given."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotator.formats.table import Cells
from model_core.schemes import SENTIMENT, Scheme


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, type]  # str, int, float, bool, or dict for a probability by class
    rows: Iterable[Cells]  # read once
    scheme: Scheme = SENTIMENT  # for the columns that hold labels or probabilities
