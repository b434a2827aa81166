"""What the store hands out. Each tuple has its table's columns, in order."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from model_core.texts import Split, Text

# label, skip and retract replace one another for each annotator. The others are each one
# shared setting of the sentence, and are withdrawn by an annotation with no value.
Kind = Literal["label", "skip", "retract", "decision", "flag", "note", "boilerplate"]


class Sentence(NamedTuple):
    id: int
    text: str
    target: str
    split: Split
    import_id: int
    position: int
    value: float | None = None
    agreement: int | None = None
    agreement_source: str | None = None
    spread: float | None = None
    votes: int = 0
    people: int = 0  # the votes given by people rather than by files
    decided: bool = False
    skips: int = 0
    flagged: bool = False
    note: str = ""
    boilerplate: bool | None = None  # a person's mark
    changed_at: float | None = None
    answered_by: str = ""  # the ids of those who have labelled or skipped it, each between newlines
    strictness: int = 0
    unnamed_split: Split | None = None

    @property
    def input(self) -> Text:
        return Text(self.text, self.target)

    @property
    def stated_agreement(self) -> int | None:
        return self.agreement if self.agreement_source == "stated" else None

    @property
    def tied(self) -> bool:
        return self.votes > 1 and self.value is None

    def is_boilerplate(self, first: Row | None) -> bool:
        """Given its first row, which is boilerplate if any of them is."""
        return bool(first and first.boilerplate) if self.boilerplate is None else self.boilerplate


class Row(NamedTuple):
    sentence_id: int
    import_id: int
    position: int
    document: str
    page: int | None = None
    speaker: str | None = None
    date: str | None = None
    ticker: str | None = None
    extra: str | None = None
    role: str | None = None
    section: str | None = None
    boilerplate: bool = False
    turn: int | None = None
    before_id: int | None = None
    after_id: int | None = None
    named_split: Split | None = None
    is_repeat: bool = False


def places(found: Iterable[Row]) -> Callable[[Row], object]:
    """Tells which of one sentence's rows are the same. A table's are if they say the same, wherever
    in their file they have moved to. A document's are, however it was read or corrected."""
    whole = {row.document for row in found if row.turn is not None}

    def place(row: Row) -> object:
        if row.document in whole:
            return row.document
        return row.document, row.page, row.speaker, row.date, row.ticker, row.extra

    return place


class StoredDocument(NamedTuple):
    name: str
    import_id: int
    facts: dict[str, str]
    correction: dict[str, Any]
    left_out: list[list[Any]]


class Annotation(NamedTuple):
    sentence_id: int
    id: str
    annotator: str  # a person's id, or a file's name
    kind: Kind
    value: float | None = None
    agreement: int | None = None
    note: str | None = None
    revision: int = 0  # one more than any that the author could see, so order needs no clock
    supersedes: str | None = None
    undoes: str | None = None
    created_at: float = 0
    seconds: float | None = None
    guideline: str | None = None
    round: str | None = None
    reason: str | None = None
    prediction: str | None = None  # JSON: the outputs of the model that offered the sentence
    prediction_visible: bool | None = None
    from_file: bool = False  # the annotator is an imported file, not a person
    import_id: int | None = None
    source: str | None = None


class Supply(NamedTuple):
    sentence_id: int
    annotation_id: str
    import_id: int
    source: str | None = None


class Person(NamedTuple):
    id: str
    name: str
    joined_at: float = 0
    renamed: int = 0
    has_desktop: bool = False


class Guideline(NamedTuple):
    id: str
    text: str
    author: str
    created_at: float


class Import(NamedTuple):
    id: int
    name: str
    fingerprint: str
    state: str
    created_at: float
    rows: int
    digest: str | None


class Change(NamedTuple):
    """What one annotation did."""

    annotation: Annotation
    before: Sentence
    after: Sentence


@dataclass
class Tally:
    rows: int = 0
    sentences: int = 0
    ties: int = 0
    labels: Counter[tuple[Split, float]] = field(default_factory=Counter)

    def labeled(self, split: Split | None = None) -> int:
        return sum(count for (where, _), count in self.labels.items() if split in (None, where))

    def values(self, split: Split) -> set[float]:
        return {value for (where, value), count in self.labels.items() if where == split and count}

    def apply(self, change: Change) -> None:
        for sentence, step in ((change.before, -1), (change.after, 1)):
            self.ties += step * sentence.tied
            if sentence.value is not None:
                self.labels[sentence.split, sentence.value] += step
