"""What a writer is given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from annotator.formats.table import Cells
from model_core.schemes import SENTIMENT, Scheme


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, type]  # str, int, float, bool, or dict for a probability by class
    rows: Iterable[Cells]  # read once
    scheme: Scheme = SENTIMENT  # for the columns that hold labels or probabilities
    types: Mapping[str, str] = field(default_factory=dict)  # that columns of text had before
    arrow_types: Mapping[str, Any] = field(default_factory=dict)  # that cells still have
