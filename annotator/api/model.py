"""Scoring text with a model."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from annotator.api import frames
from annotator.api.notices import running, warn_of
from annotator.core.learning import models
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.transfer.scoring import RESULTS, Scoring
from annotator.formats.layout import Choices
from annotator.formats.roles import Role
from annotator.formats.writers.sheet import Sheet


def load_model(name: str | os.PathLike[str], *, progress: bool = True) -> Model:
    """An exported model's folder, a classifier on the Hugging Face Hub, or a project for its
    active model."""
    with running(progress) as run:
        return Model(models.by_name(os.fspath(name), run), progress=progress)


class Model:
    def __init__(self, spec: ModelSpec, *, progress: bool = True) -> None:
        self._spec, self._progress = spec, progress

    def __repr__(self) -> str:
        return f"<finlabel.Model {self._spec.weights or self._spec.base}>"

    def predict(
        self,
        data: Any,
        *,
        text_column: str | None = None,
        target_column: str | None = None,
        encoding: str | None = None,
        fast: bool = False,
    ) -> Any:
        """Score a DataFrame, a Dataset, a list of dicts or of sentences, or files.

        Each row keeps its columns, their types and its index, and gains `label`, a `p_CLASS` for
        each class, `score` and `cut_short`. A Dataset gives a Dataset, and the rest a DataFrame.
        A column that has one of those names is renamed `source_NAME`.
        """
        given = frames.normalized(data)
        if isinstance(given, dict):  # of data sets
            options: dict[str, Any] = {"text_column": text_column, "target_column": target_column}
            return type(given)({k: self.predict(v, **options, fast=fast) for k, v in given.items()})
        named: dict[Role, str | None] = {"text": text_column, "target": target_column}
        choices = Choices({k: str(v) for k, v in named.items() if v is not None}, encoding=encoding)
        with running(self._progress) as run:
            scoring = Scoring(self._spec, run, frames.sources(given, "data", choices), fast=fast)
            columns = scoring.columns
            if not isinstance(given, list):
                columns = {name: kind for name, kind in columns.items() if name in RESULTS}
            results = _flat(
                frames.frame_of(Sheet(columns, scoring.rows(), scoring.scheme)), scoring
            )
        warn_of(scoring.remarks)
        return results if isinstance(given, list) else _beside(given, results)


def _flat(frame: pd.DataFrame, scoring: Scoring) -> pd.DataFrame:
    """With a column for each probability."""
    if "probabilities" in frame:
        frame = frame.rename(
            columns=_out_of_the_way(frame, [f"p_{c}" for c in scoring.scheme.classes])
        )
        index, shares = frame.columns.get_loc("probabilities"), frame.pop("probabilities")
        for name in scoring.scheme.classes[::-1]:
            column = shares.map(lambda row, name=name: row[name], na_action="ignore")
            frame.insert(index, f"p_{name}", column.astype(float))
    return frame


def _beside(given: Any, results: pd.DataFrame) -> Any:
    is_frame = isinstance(given, pd.DataFrame)
    renamed = _out_of_the_way(given.columns if is_frame else given.column_names, results)
    if is_frame:
        return given.rename(columns=renamed).assign(**{k: v.array for k, v in results.items()})
    scored = given.rename_columns(renamed)
    for name, column in results.items():
        scored = scored.add_column(name, column.astype(object).where(column.notna(), None).tolist())
    return scored


def _out_of_the_way(columns: Iterable[Any], wanted: Iterable[str]) -> dict[str, str]:
    """New names for those of the `columns` whose own are `wanted`."""
    taken, renamed = set(columns), {}
    for name in taken.intersection(wanted):
        renamed[name] = f"source_{name}"
        while renamed[name] in taken:  # its own results, scored again
            renamed[name] = f"source_{renamed[name]}"
    return renamed
