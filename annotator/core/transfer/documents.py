"""A project's documents: looking them over, correcting them, and reading them in again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

from annotator.core.project import Project
from annotator.formats.about import Correction, Document, Facts, Piece, Speaker
from annotator.formats.documents import structure
from annotator.formats.sources import Source
from annotator.formats.table import MAX_SENTENCE_LENGTH, Table
from annotator.store import documents, sentences
from annotator.store.records import StoredDocument
from model_core.errors import UserError
from model_core.texts import sentence_id

_SAME_FROM = 0.8  # of the shorter one's sentences. Two quarters' filings share fewer.


def listed(project: Project) -> dict[str, Facts]:
    """By name, in the order of their tickers and dates."""
    found = {name: Facts(**each) for name, each in documents.facts(project.database).items()}
    return dict(sorted(found.items(), key=lambda item: (item[1].ticker, item[1].date, item[0])))


def read(project: Project, name: str) -> Document:
    """With people's boilerplate marks, and with what they have brought back."""
    entry = _entry(project, name)
    kept = [
        Piece(text, row.page, row.speaker, row.role, row.section, row.turn or 0)._replace(
            boilerplate=row.boilerplate if mark is None else mark
        )
        for row, text, mark in documents.contents(project.database, name)
    ]
    present = {(each.text, each.turn) for each in kept}
    pieces = (Piece(*each) for each in entry.left_out)
    missing = [each for each in pieces if (each.text, each.turn) not in present]
    return Document(Facts(**entry.facts), kept, missing, _correction(entry))


def overview(project: Project, name: str) -> dict[str, Any]:
    found = read(project, name)
    return {
        "document": name,
        **{key: value or None for key, value in found.facts._asdict().items()},
        "sentences": len(found.sentences),
        "boilerplate": sum(each.boilerplate for each in found.sentences),
        "left_out": len(found.left_out),
        "sections": [*dict.fromkeys(each.section for each in found.sentences if each.section)],
        "speakers": [each._asdict() for each in found.speakers],
    }


def correct(project: Project, name: str, correction: Correction) -> None:
    found, correction = read(project, name), correction.checked()
    if unknown := set(correction.speakers) - {each.name for each in found.speakers}:
        raise UserError(f"Nobody called {min(unknown)} speaks in {name}.")
    entry = _entry(project, name)
    whole = replace(found, left_out=[Piece(*each) for each in entry.left_out]).corrected(correction)
    documents.update(project.database, _stored(name, whole, entry.import_id), correction.speakers)


def left_out(project: Project, name: str) -> list[dict[str, Any]]:
    numbered = enumerate(read(project, name).left_out, 1)
    return [{"number": number, "text": each.text, "page": each.page} for number, each in numbered]


def left_out_as_source(project: Project, name: str, numbers: Sequence[int]) -> Source:
    """To import, and so to bring back. The numbers are those of `left_out`."""
    found = read(project, name)
    if wrong := [number for number in numbers if not 0 < number <= len(found.left_out)]:
        raise UserError(f"{name} has {len(found.left_out):,} lines left out, and no {wrong[0]}.")
    chosen = [found.left_out[number - 1] for number in sorted(set(numbers))]
    pieces = [
        each._replace(text=each.text[start : start + MAX_SENTENCE_LENGTH], boilerplate=False)
        for each in chosen
        for start in range(0, len(each.text), MAX_SENTENCE_LENGTH)
    ]
    table = structure.table(name, Document(found.facts, pieces, is_whole=False))
    return Source(
        f"Lines of {name.replace('/', ', ')}", tables=[replace(table, running_text=False)]
    )


class ArrivingDocuments:
    """An import's documents. One that the project has already is a new reading of it, and inherits
    its corrections. Another by the same name is told apart by a number."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.entries: dict[str, StoredDocument] = {}
        self.boilerplate: set[str] = set()

    def admit(self, table: Table, *, is_known_file: bool) -> Table:
        """`is_known_file` if the very same file has been imported before."""
        if (found := table.document) is None or not found.is_whole:
            return table
        name, earlier = self._identified(table.name, found, is_known_file)
        table = replace(table, name=name)
        if earlier:
            table = structure.corrected(table, _correction(earlier).without(found.correction))
        assert table.document
        self.entries[name] = _stored(name, table.document, 0)
        self.boilerplate |= {each.text for each in table.document.sentences if each.boilerplate}
        return table

    @cached_property
    def _sizes(self) -> dict[str, int]:
        return documents.sizes(self.project.database)

    def _identified(
        self, given: str, found: Document, is_known_file: bool
    ) -> tuple[str, StoredDocument | None]:
        database = self.project.database
        for name in _numbered(given):
            if name in self.entries:
                continue
            if name not in self._sizes:
                break
            earlier = documents.get(database, name)
            if self._is_same(name, found, earlier):
                return name, earlier
        # Release 0.1.0 kept no entries, and could read a file quite differently.
        is_reread = is_known_file and given not in self.entries
        return given if is_reread and not documents.get(database, given) else name, None

    def _is_same(self, name: str, found: Document, earlier: StoredDocument | None) -> bool:
        if earlier:
            corrected = {**earlier.correction["facts"], **found.correction.facts}
            for key in {"date", "period", "ticker"} - corrected.keys():
                ours, theirs = getattr(found.facts, key), earlier.facts[key]
                if ours and theirs and ours != theirs:
                    return False
        ids = sorted({sentence_id(each.text, "") for each in found.sentences})
        stored = sentences.rows_of(self.project.database, ids).values()
        shared = sum(any(row.document == name for row in rows) for rows in stored)
        return shared >= _SAME_FROM * min(len(ids), self._sizes[name])


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def _entry(project: Project, name: str) -> StoredDocument:
    if (entry := documents.get(project.database, name)) is None:
        raise UserError(f"This project has no document called {name}.")
    return entry


def _stored(name: str, found: Document, import_id: int) -> StoredDocument:
    correction = {
        "facts": dict(found.correction.facts),
        "speakers": dict(found.correction.speakers),
    }
    pieces = [list(each) for each in found.left_out]
    return StoredDocument(name, import_id, found.facts._asdict(), correction, pieces)


def _correction(entry: StoredDocument) -> Correction:
    speakers = {old: Speaker(*new) for old, new in entry.correction["speakers"].items()}
    return Correction(entry.correction["facts"], speakers)
