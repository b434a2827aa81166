"""Working out what a table's columns mean, and asking where that cannot be known."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean

from annotator.errors import UnclearLabels, UnclearText
from annotator.formats import roles, values
from annotator.formats.about import Correction
from annotator.formats.roles import Role
from annotator.formats.table import MAX_SENTENCE_LENGTH, Fault, Table, as_text
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS, Scheme, plain
from model_core.texts import Split, is_shown_id

_SAMPLE = 200
_LABEL_SAMPLE = 20_000
_MAX_LABEL_NAMES = 20
_LABEL_WORDS = {"label", "labels", "sentiment", "polarity", "annotations", "completions"}


@dataclass(frozen=True)
class Choices:
    """What the user has said about their files. The rest is guessed."""

    columns: Mapping[Role, str] = field(default_factory=dict)  # "" means that there is none
    label_map: Mapping[str, str] = field(default_factory=dict)  # to "" means no label
    date_order: values.DateOrder | None = None
    split: Split | None = None
    annotator: str | None = None
    split_sentences: bool = False  # the text column holds whole articles
    phrases: bool = False  # take every node of a sentiment tree, not only its root
    encoding: str | None = None  # of text files, by any name that Python knows
    corrections: Mapping[str, Correction] = field(default_factory=dict)  # by name; "" is for all

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(roles.NAMES):
            raise UserError(f"“{min(unknown)}” is not one of {', '.join(roles.NAMES)}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise UserError(
                    f"“{self.encoding}” is not a text encoding. Try utf-8, cp1252 or utf-16."
                ) from error

    def with_facts(self, **facts: str | None) -> Choices:
        """Such as a ticker or a date that goes for all of the files."""
        stated = Correction({name: value for name, value in facts.items() if value}).checked()
        return replace(self, corrections={**self.corrections, "": stated}) if stated.facts else self

    def without_labels(self) -> Choices:
        unread: dict[Role, str] = {"label": "", "agreement": "", "skipped": ""}
        return replace(self, columns={**self.columns, **unread})


@dataclass(frozen=True)
class Layout:
    columns: dict[Role, str]
    labels: dict[str, float | None]  # the label column's usual entries, and what each stands for
    date_order: values.DateOrder | None
    question: UserError | None  # what must be answered before the table can be read
    unread: Sequence[str] = ()  # columns that look like labels, and are not taken for them


def guess(table: Table, scheme: Scheme, choices: Choices) -> Layout:
    sample = _sample(table)
    chosen = {role: _column_called(table, name) for role, name in choices.columns.items() if name}
    free = {name: cells for name, cells in sample.items() if name not in chosen.values()}
    found = _by_name(free, scheme)
    if "label" not in found and (label := _label_column(table, free, scheme, found)):
        found = {role: name for role, name in found.items() if name != label} | {"label": label}
    if (cells := free.get(found.get("target", ""))) and all(map(values.is_number, cells)):
        del found["target"]  # a return to be predicted, and no company
    columns = {role: name for role, name in found.items() if role not in choices.columns} | chosen

    questions: list[UserError] = []
    if "text" not in chosen:
        unused = {
            n: c for n, c in free.items() if n not in columns.values() or n == columns.get("text")
        }
        candidates = _text_columns(unused)
        if not candidates:  # the sentences may be under a name such as "comments"
            others = columns.get("note"), columns.get("document")
            candidates = _text_columns({n: cells for n, cells in free.items() if n in others})
        columns = {role: name for role, name in columns.items() if name not in candidates[:1]}
        columns.pop("text", None)
        if len(candidates) == 1:
            columns["text"] = candidates[0]
        else:
            names = ", ".join(candidates or table.columns)
            ask = f"{table.name}: which column holds the sentences: {names}?"
            questions.append(UnclearText(ask))

    labels = _label_meanings(table, columns.get("label"), scheme, choices)
    unknown = [
        name for name, value in labels.items() if value is None and not _mapped(name, choices)
    ]
    if unknown and (len(unknown) == len(labels) or all(map(values.is_number, unknown))):
        ask = f"{table.name}: what do the labels {', '.join(sorted(unknown))} mean?"
        questions.append(UnclearLabels(f"{ask} This project has {scheme.describe()}."))

    order, example = (choices.date_order, None)
    if "date" in columns and not order:
        order, example = values.date_order(_entries(table, columns["date"]), _LABEL_SAMPLE)
    if example:
        questions.append(values.unclear_order(table.name, example))
    rest = {name: cells for name, cells in sample.items() if name not in columns.values()}
    unread = [name for name, cells in rest.items() if _is_label_like(name, cells)]
    return Layout(columns, labels, order, questions[0] if questions else None, unread)


def label_value(text: str, scheme: Scheme, choices: Choices) -> float | None:
    """What an entry of the label column stands for, by the user's map or else by its name."""
    for source, name in choices.label_map.items():
        if _same_label(source, text):
            return scheme.parse(name) if name else None
    return scheme.find(text)


def _sample(table: Table) -> dict[str, list[str]]:
    """The start of each column's first entries."""
    sample: dict[str, list[str]] = {name: [] for name in table.columns}
    for _, cells in islice(table.lines(), _SAMPLE):
        if not isinstance(cells, Fault):
            for name, texts in sample.items():
                if text := as_text(cells.get(name)):
                    texts.append(text[:MAX_SENTENCE_LENGTH])
    return sample


def _is_label_like(name: str, cells: list[str]) -> bool:
    if not cells or name.startswith("source_"):  # which an export of ours set aside before
        return False
    is_named = bool(_LABEL_WORDS.intersection(roles.key(name).split()))
    are_classes = (not values.is_number(c) and FIVE_CLASS.find(c) is not None for c in cells)
    return is_named or fmean(are_classes) > 0.8


def _mapped(text: str, choices: Choices) -> bool:
    return any(_same_label(source, text) for source in choices.label_map)


def _same_label(first: str, second: str) -> bool:
    return plain(first).removesuffix(".0") == plain(second).removesuffix(".0")


def _column_called(table: Table, name: str) -> str:
    keys = roles.key(name), f"column {name}"
    matches = (
        [name] if name in table.columns else [c for c in table.columns if roles.key(c) in keys]
    )
    if not matches:
        raise UserError(f"{table.name} has no column “{name}”. It has {', '.join(table.columns)}.")
    return matches[0]


def _by_name(sample: dict[str, list[str]], scheme: Scheme) -> dict[Role, str]:
    by_key = {roles.key(name): name for name in reversed(sample)}
    if "annotation id" in by_key:  # a Label Studio export, whose "agreement" is its own measure
        by_key.pop("agreement", None)
        if "created at" in by_key:
            by_key["labeled at"] = by_key.pop("created at")
    found: dict[Role, str] = {}
    for role, names in roles.NAMES.items():
        spellings = (
            names + roles.SCORE_NAMES if role == "label" and scheme.label_type is float else names
        )
        if name := next((by_key[spelling] for spelling in spellings if spelling in by_key), None):
            found[role] = name
    return found


def _label_column(
    table: Table, sample: dict[str, list[str]], scheme: Scheme, found: dict[Role, str]
) -> str | None:
    """A column of class names, or of a few small numbers where nothing else explains them."""
    taken = {name for role, name in found.items() if role != "target"}
    unnamed = {name: cells for name, cells in sample.items() if cells and name not in taken}
    for name, cells in unnamed.items():
        if (
            fmean(scheme.find(cell) is not None and not values.is_number(cell) for cell in cells)
            > 0.8
        ):
            return name
    for name, cells in unnamed.items():
        if not table.named or name == found.get("target"):
            codes = set(cells) <= {"-2", "-1", "0", "1", "2", "3", "4", "5"}
            if codes or all(scheme.find(cell) is not None for cell in cells):
                return name
    return None


def _text_columns(sample: dict[str, list[str]]) -> list[str]:
    """The columns that could hold the sentences: those named so, or else those that read so."""
    filled = {name: cells for name, cells in sample.items() if cells} or sample
    filled = {name: cells for name, cells in filled.items() if not any(map(is_shown_id, cells))}
    named = [name for name in filled if roles.role_of(name) == "text"]
    if surest := [name for name in named if roles.key(name) in ("text", "sentence")]:
        return surest
    wordy = [name for name, cells in filled.items() if cells and _wordiness(cells) > 3]
    lettered = [name for name, cells in filled.items() if any(map(str.isalpha, "".join(cells)))]
    return named or wordy or lettered


def _wordiness(cells: list[str]) -> float:
    """Words in a cell, roughly, and none for a column that repeats a few phrases."""
    if len(set(cells)) < len(cells) / 5:
        return 0
    words = (sum(part[0].isalpha() for part in cell.split()) for cell in cells)
    return fmean(words) + fmean(sum(ord(char) > 0x2E80 for char in cell) for cell in cells) / 2


def _entries(table: Table, column: str) -> Iterator[str]:
    for _, cells in table.lines():
        yield "" if isinstance(cells, Fault) else as_text(cells.get(column))[:MAX_SENTENCE_LENGTH]


def _label_meanings(
    table: Table, column: str | None, scheme: Scheme, choices: Choices
) -> dict[str, float | None]:
    if column is None:
        return {}
    counts = Counter(filter(None, islice(_entries(table, column), _LABEL_SAMPLE)))
    usual = sorted(name for name, _ in counts.most_common(_MAX_LABEL_NAMES))
    return {name: label_value(name, scheme, choices) for name in usual}
