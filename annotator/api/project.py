"""A project, with a method for each command that a notebook needs."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, Self, get_args

import pandas as pd
lazy import datasets

from annotator.api import frames
from annotator.api.model import Model
from annotator.api.notices import running, warn, warn_of
from annotator.core import project as core
from annotator.core.labeling import agreement, history
from annotator.core.labeling.labeler import Labeler, find_sentence, sentence_facts
from annotator.core.labeling.queue import next_sentences
from annotator.core.learning import evaluation, models, rounds, training
from annotator.core.project import backups, overview
from annotator.core.project.people import tidy
from annotator.core.transfer import documents, exporting, importing
from annotator.formats.about import Correction, Speaker
from annotator.formats.layout import Choices
from annotator.formats.readers import HUB_PREFIX
from annotator.formats.roles import Role
from annotator.formats.values import DateOrder
from annotator.formats.writers import FORMATS
from annotator.store.records import Change
from annotator.worker.runner import Runner
from model_core.agreement import LEVELS
from model_core.errors import UserError
from model_core.schemes import SCHEMES, Scheme
from model_core.strategies import STRATEGIES
from model_core.texts import SPLITS, Split

StrPath = str | os.PathLike[str]
Facts = dict[str, Any]  # with the keys of the same command's JSON


def create(
    folder: StrPath,
    *,
    model: StrPath | None = None,
    scheme: str | None = None,
    labels: Sequence[str] | None = None,
    database: str | None = None,
    progress: bool = True,
) -> Project:
    """A new project, or a new desktop for the one on the PostgreSQL `database`.

    `scheme` is "sentiment" (the default), "five-class" or "score". Or give your own `labels`,
    the most negative first.
    """
    if labels is not None and (scheme or isinstance(labels, str)):
        raise UserError("Give either a scheme, or the labels as a list of names.")
    chosen = SCHEMES[_one_of("scheme", scheme, list(SCHEMES))] if scheme else None
    created = core.Project.create(
        Path(folder).expanduser(),
        chosen if labels is None else Scheme.of(labels),
        model=os.fspath(model) if model else None,
        server=database,
    )
    return Project(created, progress=progress)


def open(folder: StrPath, *, password: str | None = None, progress: bool = True) -> Project:
    """An existing project. It may be open in the window too. `password` is its server's."""
    opened = core.Project(Path(folder).expanduser(), password)
    for fault in rounds.faults(opened):
        warn(fault)
    return Project(opened, progress=progress)


class Project:
    """Made by `finlabel.create` or `finlabel.open`. Each change is saved when its call returns."""

    def __init__(self, project: core.Project, *, progress: bool = True) -> None:
        self._project, self._progress = project, progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        tally = self._project.tally()
        return (
            f"<finlabel.Project {self.folder}: {tally.labeled():,} of {tally.sentences:,} labelled>"
        )

    @property
    def folder(self) -> Path:
        return self._project.folder

    @property
    def classes(self) -> list[str]:
        return list(self._project.scheme.classes)

    def close(self) -> None:
        self._project.close()

    def status(self) -> Facts:
        with self._running():
            return overview.status(self._project)

    def configure(
        self,
        *,
        model: StrPath | None = None,
        strategy: str | None = None,
        annotator: str | None = None,
        quick_learner: bool | None = None,
        prompt: str | None = None,
        **training_settings: Any,
    ) -> Facts:
        """Change any of the settings, such as `epochs=3`, and return them all."""
        project = self._project
        with self._running():
            changes: Facts = {"recipe": project.settings.recipe.changed(training_settings)}
            if strategy:
                changes["strategy"] = _one_of("strategy", strategy, list(STRATEGIES))
            if name := tidy(annotator or ""):
                changes["annotator"] = name
            if quick_learner is not None:
                changes["quick_learner"] = bool(quick_learner)
            if prompt is not None:
                project.set_prompt(prompt)
            if model:
                models.choose_base(project, os.fspath(model))
            project.configure(**changes)
            return overview.settings(project)

    def add(
        self,
        data: Any,
        *,
        name: str = "data",
        text_column: str | None = None,
        label_column: str | None = None,
        columns: Mapping[Any, str] | None = None,
        label_map: Mapping[Any, str | None] | None = None,
        labels: bool = True,
        annotator: str | None = None,
        split: Split | None = None,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        split_sentences: bool = False,
        ticker: str | None = None,
        date: str | None = None,
    ) -> Facts:
        """Import a DataFrame, a Dataset, a list of dicts, or paths. It is all or nothing.

        `name` stands for a file's name: data that is added again under it replaces its earlier
        labels, and data under two names gives two votes. `columns` names the other roles, as in
        `{"target": "Company"}`. What `labels()` returned can be edited and added again.
        """
        named: dict[Role, str | None] = {"text": text_column, "label": label_column}
        chosen = {role: str(column) for role, column in named.items() if column is not None}
        choices = Choices(
            {**(columns or {}), **chosen},
            {str(theirs): ours or "" for theirs, ours in (label_map or {}).items()},
            date_order=date_order and _one_of("date_order", date_order, get_args(DateOrder)),
            split=split and _one_of("split", split, SPLITS),
            annotator=annotator,
            split_sentences=split_sentences,
            encoding=encoding,
        ).with_facts(ticker=ticker, date=date and str(date))
        if isinstance(data, str) and not data.startswith(HUB_PREFIX):
            data = Path(data)  # it may be a folder
        given, project = frames.normalized(data), self._project
        with self._running() as run:
            sources = frames.sources(given, name, choices if labels else choices.without_labels())
            result = importing.import_files(project, sources, run.report)
        warn_of(result.remarks)
        return result.facts()

    def imports(self) -> pd.DataFrame:
        with self._running():
            listed = overview.imports(self._project)
        return _with_times(pd.DataFrame(listed, columns=["import", "at", "rows", "name"]))

    def undo_import(self, number: int) -> None:
        """Take back what that import alone did, after a backup."""
        with self._running() as run:
            importing.undo_import(self._project, int(number), run.report)

    def documents(self) -> pd.DataFrame:
        """Each call, filing or article, with its ticker, date, period and speakers."""
        with self._running():
            names = documents.listed(self._project)
            return pd.DataFrame([documents.overview(self._project, name) for name in names])

    def correct_document(
        self,
        name: str,
        *,
        speakers: Mapping[str, tuple[str, str | None]] | None = None,
        **facts: str,
    ) -> Facts:
        """Such as `ticker="ACME"`. `speakers` gives each a new name and a role."""
        people = {old: Speaker(*new) for old, new in (speakers or {}).items()}
        with self._running():
            stated = {key: str(value or "") for key, value in facts.items()}
            documents.correct(self._project, name, Correction(stated, people))
            return documents.overview(self._project, name)

    def left_out(self, name: str) -> pd.DataFrame:
        """A document's headings, table rows and other lines that were not taken for sentences."""
        with self._running():
            listed = documents.left_out(self._project, name)
        return pd.DataFrame(listed, columns=["number", "text", "page"])

    def bring_back(self, name: str, numbers: Sequence[int]) -> Facts:
        """Import these lines of `left_out` after all."""
        with self._running() as run:
            source = documents.left_out_as_source(self._project, name, list(map(int, numbers)))
            return importing.import_files(self._project, [source], run.report).facts()

    def mark_boilerplate(self, id: str, is_boilerplate: bool = True) -> Facts:
        """Boilerplate stays out of the queue."""
        return self._saved(self._labeler(None).mark(self._id(id), is_boilerplate))

    def next(self, n: int = 10, *, annotator: str | None = None) -> pd.DataFrame:
        """The sentences to label next, and why."""
        with self._running() as run:
            listed = next_sentences(self._project, run, n, annotator)
        return pd.DataFrame(listed, columns=["id", "text", "target", "reason"])

    def label(
        self,
        id: str,
        label: str | float,
        agreement: int | None = None,
        *,
        annotator: str | None = None,
    ) -> Facts:
        """Give your label for the sentence with this id."""
        labeler, value = self._labeler(annotator), self._project.scheme.parse(str(label))
        level = None if pd.isna(agreement) else int(agreement or 0)
        return self._saved(labeler.label(self._id(id), value, level))

    def decide(self, id: str, label: str | float, *, annotator: str | None = None) -> Facts:
        """Settle a sentence's label over its votes, which stay on record."""
        value = self._project.scheme.parse(str(label))
        return self._saved(self._labeler(annotator).decide(self._id(id), value))

    def skip(self, id: str, *, annotator: str | None = None) -> Facts:
        return self._saved(self._labeler(annotator).skip(self._id(id)))

    def undo(self, *, annotator: str | None = None) -> Facts:
        """Undo your last label, skip or decision."""
        if undone := self._labeler(annotator).undo():
            return self._saved(undone[1])
        raise UserError("You have no label to undo. What `add` did is undone by `undo_import`.")

    def labels(
        self,
        *,
        split: Split | None = None,
        min_agreement: int | None = None,
        annotator: str | None = None,
        unlabeled: bool = False,
    ) -> pd.DataFrame:
        """The labelled sentences, with the columns of an export. `unlabeled` adds the rest."""
        selection = _selection(split, min_agreement, annotator, unlabeled)
        with self._running() as run:
            sheet = exporting.labels_sheet(self._project, selection, run.report)
            return frames.frame_of(sheet)

    def dataset(self, **filters: Any) -> Any:
        """What `labels` gives, as a `datasets.DatasetDict` by split, with a `ClassLabel`."""
        frame = self.labels(**filters)
        has_classes = isinstance(frame["label"].dtype, pd.CategoricalDtype)
        if has_classes:
            frame["label"] = frame["label"].cat.codes.astype("int64")
        for name, column in frame.items():  # in the types that a data set can hold
            if isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype) or (
                column.dtype == object and column.isna().all()
            ):
                frame[name] = column.astype("string")
        features = datasets.Dataset.from_pandas(frame, preserve_index=False).features
        if has_classes:
            features["label"] = datasets.ClassLabel(names=self.classes)
        parts = {split: frame[frame["split"] == split] for split in SPLITS}
        return datasets.DatasetDict(
            {
                split: datasets.Dataset.from_pandas(part, features, preserve_index=False)
                for split, part in parts.items()
                if len(part)
            }
        )

    def history(self) -> pd.DataFrame:
        """Every annotation ever made: who, when and what."""
        with self._running() as run:
            return _with_times(frames.frame_of(history.history_sheet(self._project, run.report)))

    def agreement(self) -> Facts:
        with self._running() as run:
            return agreement.facts(self._project, run.report)

    def train(self, *, seed: int = 0) -> Facts:
        """Train a round on the labels as they stand."""
        with self._running() as run:
            return training.train_now(self._project, run, seed).facts()

    def rounds(self) -> pd.DataFrame:
        with self._running():
            return pd.json_normalize(overview.trained_rounds(self._project))

    def activate(self, round: int) -> None:
        """Make this round the one that scores and is exported."""
        with self._running() as run:
            training.activate(self._project, run, rounds.numbered(self._project, round))

    def evaluate(self, split: Literal["test", "validation"] = "test") -> Facts:
        """The active round's scores on held-out sentences, with their 95% intervals."""
        _one_of("split", split, ["test", "validation"])
        with self._running() as run:
            return evaluation.scored(self._project, run, split).facts()

    def errors(self, of: evaluation.Origin = "validation") -> pd.DataFrame:
        """Where the model and the labels disagree, the most confident first."""
        _one_of("of", of, get_args(evaluation.Origin))
        with self._running() as run:
            listed = evaluation.mistakes(self._project, run, of)
        return pd.DataFrame(listed, columns=["id", "label", "predicted", "text", "target"])

    def predict(self, data: Any, **options: Any) -> Any:
        """With the active model. See `Model.predict`."""
        with self._running() as run:
            spec = models.fetch_active(self._project, run)
        return Model(spec, progress=self._progress).predict(data, **options)

    def export(
        self,
        path: StrPath,
        *,
        format: str | None = None,
        split: Split | None = None,
        min_agreement: int | None = None,
        annotator: str | None = None,
        unlabeled: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write the labels with a data card, in the format of the suffix. Returns how many."""
        selection = _selection(split, min_agreement, annotator, unlabeled)
        chosen, out = format and _one_of("format", format, list(FORMATS)), Path(path).expanduser()
        with self._running() as run:
            return exporting.export_labels(
                self._project, out, chosen, selection, run.report, overwrite=overwrite
            )

    def export_model(self, folder: StrPath, *, overwrite: bool = False) -> Path:
        """Write the active round as a plain transformers folder, with a model card."""
        out = Path(folder).expanduser()
        with self._running() as run:
            exporting.export_model(self._project, run, out, overwrite=overwrite)
        return out

    def _running(self) -> AbstractContextManager[Runner]:
        self._project.reload()  # the window or a command may have been at work
        return running(self._progress)

    def _labeler(self, annotator: str | None) -> Labeler:
        self._project.reload()
        return Labeler(self._project, annotator)

    def _id(self, typed: str) -> int:
        return find_sentence(self._project, str(typed)).id

    def _saved(self, change: Change) -> Facts:
        if not self._project.is_on_server:
            backups.back_up_if_due(self._project)
        return sentence_facts(self._project, change.after)


def _selection(
    split: Split | None, min_agreement: int | None, annotator: str | None, unlabeled: bool
) -> exporting.Selection:
    split = split and _one_of("split", split, SPLITS)
    min_agreement = min_agreement and _one_of("min_agreement", min_agreement, LEVELS)
    return exporting.Selection(unlabeled, split, min_agreement, annotator)


def _with_times(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(at=pd.to_datetime(frame["at"], utc=True, format="ISO8601"))


def _one_of[T](name: str, value: T, allowed: Sequence[object]) -> T:
    if value not in allowed:
        raise UserError(f"{name} is {value!r}, not one of {', '.join(map(str, allowed))}.")
    return value
