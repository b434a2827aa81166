"""From a table's lines to sentences and labels, with an account of what did not fit."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from annotator.formats import roles, values
from annotator.formats.about import SPEAKER_ROLES
from annotator.formats.layout import Choices, Layout, label_value
from annotator.formats.table import (
    MAX_SENTENCE_LENGTH,
    Cells,
    Fault,
    Table,
    as_text,
    whole_characters,
)
from model_core.schemes import Scheme
from model_core.texts import Split, is_shown_id, parse_id, sentence_id

_LISTED = 1000  # remarks of each kind that are kept word for word
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NOT_A_SENTENCE = re.compile(r"```\w*|(Grand )?Totals?:?", re.IGNORECASE)  # around a table
_OPINIONS = {"label", "note", "flagged", "skipped", "revision"}


class Place(NamedTuple):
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


class Opinion(NamedTuple):
    annotator: str  # a name, or nothing where the row is unsigned
    value: float | None
    agreement: int | None = None
    skipped: bool = False
    flagged: bool = False
    note: str = ""
    labeled_at: float | None = None
    seconds: float | None = None
    revision: str = ""  # in FinLabel's own exports: see `stamps`


class Entry(NamedTuple):
    text: str
    target: str
    split: Split | None
    place: Place
    opinion: Opinion | None


# A named tuple's own constructor is written in Python, which shows over millions of rows.
_as_place, _as_entry = partial(tuple.__new__, Place), partial(tuple.__new__, Entry)
_NO_STRUCTURE = None, None, False, None


@dataclass
class Remarks:
    """Rows that were set aside, and notices about rows that were kept."""

    counts: Counter[str] = field(default_factory=Counter)
    set_aside: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def refuse(self, remark: str) -> None:
        self._add("set_aside", self.set_aside, remark)

    def notice(self, remark: str) -> None:
        self._add("notices", self.notices, remark)

    def _add(self, kind: str, listed: list[str], remark: str) -> None:
        self.counts[kind] += 1
        if len(listed) < _LISTED:
            listed.append(remark)


class _Unfit(Exception):
    pass


def entries(
    table: Table,
    layout: Layout,
    scheme: Scheme,
    choices: Choices,
    remarks: Remarks,
    is_stored: Callable[[int], bool] | None = None,
) -> Iterator[Entry]:
    """`is_stored` says whether the project that they are for has the sentence with some id."""
    if layout.question:
        raise layout.question
    for remark in table.left_out:
        remarks.notice(f"{table.name}: {remark}")
    for name in layout.unread if choices.columns.get("label") != "" else ():
        if roles.key(name) == roles.SCORE_NAMES[0] and "label" not in layout.columns:
            remarks.notice(f"{table.name}: {name} gives labels only in a project that has scores")
        else:
            remarks.notice(f"{table.name}: {name} looks like labels, but is only kept as a column")
    if "cut_short" in table.columns and layout.columns.get("label") == "label":
        remarks.notice(
            f"{table.name}: its labels are a model’s predictions, and now count as true."
        )
    if table.encoding and not choices.encoding and not table.encoding.startswith(("utf", "cp1252")):
        remarks.notice(f"{table.name}: its encoding was taken to be {table.encoding}")
    reader, has_ids = _Reader(table, layout, scheme, choices), is_export(table, layout)
    for number, cells in table.lines():
        try:
            if isinstance(cells, Fault):
                raise _Unfit(cells.cause)
            entry = reader.entry(cells)
            if has_ids and is_stored:
                _require_same_text(entry, cells, is_stored)
            yield entry
        except _Unfit as cause:
            remarks.refuse(f"{table.name}, {table.unit} {number}: {cause}")
        while reader.notices:
            remarks.notice(f"{table.name}, {table.unit} {number}: {reader.notices.pop()}")


def is_export(table: Table, layout: Layout) -> bool:
    """Whether FinLabel wrote it, whichever of its own columns have been deleted since."""
    if "agreement_source" in table.columns or "revision" in layout.columns:
        return True
    first = islice(table.lines(), 1) if "id" in table.columns else ()
    return any(
        not isinstance(row, Fault) and is_shown_id(as_text(row.get("id"))) for _, row in first
    )


def _require_same_text(entry: Entry, cells: Cells, is_stored: Callable[[int], bool]) -> None:
    """Or an exported sentence would come back as a second one, and its own label would stay."""
    id_ = parse_id(as_text(cells.get("id")))
    if id_ is not None and id_ != sentence_id(entry.text, entry.target) and is_stored(id_):
        raise _Unfit(
            "its text or target is not what was exported under its id. Put that back (an old "
            "encoding loses letters), or clear the id to add it as a new sentence"
        )


class _Reader:
    """Runs once for each of up to millions of rows, so it skips the parts that a table lacks."""

    def __init__(self, table: Table, layout: Layout, scheme: Scheme, choices: Choices) -> None:
        self.columns = layout.columns
        self.order = layout.date_order
        self.scheme = scheme
        self.choices = choices
        self.notices: list[str] = []
        is_ours = is_export(table, layout)
        # Anyone else's "section" or "role" may mean something else, and is one more column.
        self.has_structure = bool(table.document or is_ours) and "boilerplate" in table.columns
        self.is_document = table.document is not None
        self.numbers_people = "annotation_id" in table.columns  # as Label Studio's flat files do
        ignored = roles.BOOKKEEPING if is_ours else set()
        if self.has_structure:
            ignored = ignored | {"role", "section", "boilerplate", "turn"}
        if choices.columns.get("label") == "":
            ignored = ignored | {
                n for n in table.columns if roles.role_of(n) in ("label", "agreement")
            }
        self.others = [n for n in table.columns if n not in {*self.columns.values(), *ignored}]
        placing = self.columns.keys() & {"document", "page", "speaker", "date", "ticker"}
        self.document = table.name
        self.fixed_place = (
            None if placing or self.others or self.has_structure else Place(table.name)
        )
        self.opinionated = bool(self.columns.keys() & _OPINIONS)
        self.value_of = lru_cache(4096)(self._value_of)

    def entry(self, cells: Cells) -> Entry:
        found: dict[str, str] = {
            role: as_text(cells.get(name)) for role, name in self.columns.items()
        }
        text = found["text"]
        if not text:
            raise _Unfit("it has no text")
        if _NOT_A_SENTENCE.fullmatch(text) and not found.get("label"):
            raise _Unfit(f"“{text}” is not a sentence")
        if len(text) > MAX_SENTENCE_LENGTH:
            raise _Unfit(
                f"its text is longer than {MAX_SENTENCE_LENGTH:,} characters"
                ", and needs splitting into sentences"
            )
        whole = "".join(found.values())
        if ("\0" in whole or not whole.isascii()) and _UNSTORABLE.search(whole):
            raise _Unfit("it holds a null character or half of a character")
        split = self.choices.split
        if not split and (named := found.get("split")) and not (split := values.parse_split(named)):
            raise _Unfit(f"the split “{named}” is not train, validation or test")
        opinion = self._opinion(found) if self.opinionated else None
        place = self.fixed_place or self._place(found, cells)
        return _as_entry((text, found.get("target", ""), split, place, opinion))

    def _place(self, found: dict[str, str], cells: Cells) -> Place:
        extra = {}
        for name in self.others:
            if text := as_text(cells.get(name)):
                extra[name] = whole_characters(text)
        date = page = None
        if (typed := found.get("date")) and not (date := values.parse_date(typed, self.order)):
            self.notices.append(f"“{typed}” is not a date, and was kept as typed")
            extra[self.columns["date"]] = typed
        if typed := found.get("page"):
            if typed.isdecimal() and len(typed) < 9:
                page = int(typed)
            else:
                extra[self.columns["page"]] = typed
        document = found.get("document") or self.document
        speaker, ticker = found.get("speaker") or None, found.get("ticker") or None
        place = document, page, speaker, date, ticker, json.dumps(extra) if extra else None
        return _as_place(place + (self._structure(cells) if self.has_structure else _NO_STRUCTURE))

    def _structure(self, cells: Cells) -> tuple[str | None, str | None, bool, int | None]:
        role, section, mark = (as_text(cells.get(n)) for n in ("role", "section", "boilerplate"))
        turn = cells["turn"] if self.is_document else None
        section = whole_characters(section.replace("\0", ""))
        return role if role in SPEAKER_ROLES else None, section or None, values.is_yes(mark), turn

    def _opinion(self, found: dict[str, str]) -> Opinion | None:
        value = self.value_of(found.get("label", ""))
        name = " ".join(found.get("annotator", "").split())
        if self.numbers_people and name.isdecimal():
            name = f"Label Studio user {name}"
        agreement = None
        if (typed := found.get("agreement")) and not (agreement := values.parse_agreement(typed)):
            self.notices.append(f"“{typed}” is not an agreement level, so it is left unstated")
        skipped = "skipped" in found and values.is_yes(found["skipped"])
        flagged = "flagged" in found and values.is_yes(found["flagged"])
        note, revision = found.get("note", ""), found.get("revision", "")
        if value is None and not (skipped or flagged or note or revision):
            return None
        when = values.parse_moment(typed) if (typed := found.get("labeled_at")) else None
        seconds = values.parse_moment(typed) if (typed := found.get("seconds")) else None
        return Opinion(name, value, agreement, skipped, flagged, note, when, seconds, revision)

    def _value_of(self, typed: str) -> float | None:
        value = label_value(typed, self.scheme, self.choices) if typed else None
        if typed and value is None and self.choices.label_map.get(typed) != "":
            raise _Unfit(f"the label “{typed[:60]}” is not one of: {self.scheme.describe()}")
        return value
