"""Bringing files in. Everything is read and checked before the project is touched."""

import gc
import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from annotator.core.learning import ranking
from annotator.core.project import Project
from annotator.core.transfer.arrivals import Arrivals, IncomingRow, SourceTable, own_stamp
from annotator.core.transfer.documents import ArrivingDocuments
from annotator.core.transfer.external_sort import ExternalSort
from annotator.core.transfer.reconciling import Added
from annotator.core.transfer.sheets import ReturnedSheet
from annotator.core.transfer.splits import Splitter
from annotator.formats import stamps
from annotator.formats.entries import Entry, Remarks, entries, is_export
from annotator.formats.layout import Layout
from annotator.formats.sources import Source
from annotator.formats.table import MAX_ROWS, Table
from annotator.store import backups, imports, sentences
from model_core import near_copies, writing_systems
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.texts import sentence_id

_SCRIPT_SAMPLE = 300


class _Linked(NamedTuple):
    id: int
    entry: Entry
    before: int | None = None  # the ids of its neighbours
    after: int | None = None


@dataclass(frozen=True)
class ImportResult:
    number: int | None  # for undoing; None for a repeat that changed nothing
    added: Added
    remarks: Remarks
    unreadable_script: str | None  # if the base model cannot read most of the text
    documents: int
    boilerplate: int  # of their sentences

    def __str__(self) -> str:
        refused = self.remarks.counts["set_aside"]
        counts = {"Boilerplate": self.boilerplate, "Set aside": refused}
        return str(self.added) + "".join(f" {name}: {n:,}." for name, n in counts.items() if n)

    def facts(self) -> dict[str, Any]:
        remarks = {"set_aside": self.remarks.set_aside, "notices": self.remarks.notices}
        return asdict(self.added) | {"import": self.number, "documents": self.documents} | remarks


def import_files(
    project: Project, chosen: Sequence[Source], report: Report = quietly
) -> ImportResult:
    project.reload()
    digests = {source.location: source.digests() for source in chosen}
    names = _names(project, digests)
    known = {digest for each in project.imports for digest in json.loads(each.fingerprint)}
    project.cache.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=project.cache) as file, _without_collector():
        reader = _ImportReader(project, ExternalSort(file), report)
        for source in chosen:
            is_known = known.issuperset(digests[source.location].values())
            reader.read(source, names.get(source.location), is_known_file=is_known)
        remarks, count = reader.remarks, reader.sorter.count
        if not count:
            raise UserError(" ".join(["No sentences were found.", *remarks.set_aside[:3]]))

        title = ", ".join(Path(source.location).name for source in chosen)
        first_names = {
            digest: names.get(location, name)
            for location, found in digests.items()
            for name, digest in found.items()
        }
        asked = [(sorted(digests[s.location].values()) or s.location, s.choices) for s in chosen]
        ties, done, sample = project.tally().ties, 0, list[str]()
        with imports.importing(
            project.database,
            title,
            json.dumps(first_names),
            hashlib.blake2b(repr(asked).encode(), digest_size=8).hexdigest(),
            project.scheme,
        ) as intake:
            report(Progress("Looking for near-copies"))
            arrivals = Arrivals(project, intake, reader.origins, reader.splitter.place(), remarks)
            for piece in reader.sorter.pieces():
                report(Progress("Adding sentences", done, count))
                sample = sample or [IncomingRow._make(item).text for item in piece[:_SCRIPT_SAMPLE]]
                arrivals.add(piece)
                done += len(piece)
            intake.add_documents(list(reader.documents.entries.values()))
            project.enroll(arrivals.people)
    project.reload()
    if (types := reader.types | project.column_types) != project.column_types:  # the first stand
        project.share(column_types=types)
    ranking.invalidate(project)
    new_ties = project.tally().ties - ties
    _sum_up(arrivals, reader, new_ties)
    script = writing_systems.unreadable_script(project.settings.base, sample)
    number = intake.id if intake.is_kept else None
    counts = len(reader.documents.entries), len(reader.documents.boilerplate)
    return ImportResult(number, arrivals.added, remarks, script, *counts)


def pasted(project: Project, text: str) -> str:
    """Pasted text as a file to import. Pasting the same again gives the same file."""
    data = text.encode("utf-8-sig", "replace")
    path = project.cache / f"Pasted text {hashlib.blake2b(data, digest_size=2).hexdigest()}.txt"
    project.cache.mkdir(exist_ok=True)
    path.write_bytes(data)
    return str(path)


def undo_import(project: Project, number: int, report: Report = quietly) -> str:
    """Returns what it did, in words."""
    if all(each.id != number for each in imports.finished(project.database)):
        raise UserError(f"There is no import number {number} to undo.")
    report(Progress("Undoing the import"))
    backups.make(project.database, project.backups, before="undo")
    before = project.tally()
    imports.undo(project.database, number, project.scheme)
    project.reload()
    ranking.invalidate(project)
    after = project.tally()
    return (
        f"Undid the import, after a backup. Sentences: {before.sentences:,} before, "
        f"{after.sentences:,} now. Labelled: {before.labeled():,} before, {after.labeled():,} now."
    )


class _ImportReader:
    """Takes every row to the sorter and to the splitter."""

    def __init__(self, project: Project, sorter: ExternalSort, report: Report) -> None:
        self.project, self.sorter, self.report = project, sorter, report
        self.remarks, self.splitter = Remarks(), Splitter(project)
        self.origins: list[SourceTable] = []
        self.documents = ArrivingDocuments(project)
        self.types: dict[str, str] = {}  # by the name of a column, or of its role

    def read(self, source: Source, name: str | None, *, is_known_file: bool) -> None:
        scheme, choices = self.project.scheme, source.choices
        for table, layout in source.prepared(scheme, self.remarks):
            origin = self._origin(source, table, layout, name)
            self.origins.append(origin)
            table = self.documents.admit(
                replace(table, name=origin.name), is_known_file=is_known_file
            )
            role_of = {column: role for role, column in layout.columns.items()}
            for column, kind in table.types.items():
                if (role := role_of.get(column)) in (None, "date", "ticker", "speaker", "document"):
                    self.types.setdefault(role or column, kind)
            found = entries(table, layout, scheme, choices, self.remarks, self._is_stored)
            linked = _with_neighbors(found) if table.running_text else _alone(found)
            while some := list(islice(linked, near_copies.BATCH)):
                self.report(Progress(f"Reading {table.name}: {self.sorter.count:,} rows"))
                self._add(some, is_asked=bool(choices.split))

    def _is_stored(self, id_: int) -> bool:
        return sentences.get(self.project.database, id_) is not None

    def _origin(
        self, source: Source, table: Table, layout: Layout, name: str | None
    ) -> SourceTable:
        path, sheet = Path(source.location), None
        if is_export(table, layout):
            sheet = ReturnedSheet(
                stamps.mark(f"{path.resolve()} {table.name}"), frozenset(layout.columns)
            )
        name = table.name.replace(path.name, name, 1) if name else table.name
        given = source.choices.annotator
        return SourceTable(
            name, table.voter or name, self.project.person(given) if given else None, sheet
        )

    def _add(self, some: list[_Linked], *, is_asked: bool) -> None:
        if self.sorter.count + len(some) > MAX_ROWS:
            raise UserError(f"One import takes up to {MAX_ROWS:,} rows. Split the files.")
        origin = len(self.origins) - 1
        items, size = [], 0
        for position, (id_, entry, before, after) in enumerate(some, self.sorter.count):
            # The fields of an `IncomingRow`, in plain tuples, which are all that marshal takes.
            text, target, _, place, opinion = entry
            said = tuple(opinion) if opinion else None
            items.append((id_, position, text, target, (*place, before, after), said, origin))
            size += len(text) + len(place.extra or "")
        self.sorter.add(items, size)

        ids, found = [each.id for each in some], [each.entry for each in some]
        is_firm = [True] * len(some)
        if self.origins[origin].sheet and not is_asked:
            is_firm = [not self._has_exported_split(each.id, each.entry) for each in some]
        is_labeled = [bool(e.opinion and e.opinion.value is not None) for e in found]
        self.splitter.add(
            ids, [e.text for e in found], [e.split for e in found], is_firm, is_labeled
        )

    def _has_exported_split(self, id_: int, entry: Entry) -> bool:
        """Then it is no wish of the user's. Without a stamp, that is taken to be so."""
        if entry.opinion and entry.opinion.revision:
            stamp = own_stamp(self.project, id_, entry.opinion)
            return stamp is not None and stamp.split == entry.split
        return True


def _alone(found: Iterable[Entry]) -> Iterator[_Linked]:
    linked = partial(tuple.__new__, _Linked)  # its own constructor is slow over millions of rows
    return (linked((sentence_id(each.text, each.target), each, None, None)) for each in found)


def _with_neighbors(found: Iterable[Entry]) -> Iterator[_Linked]:
    """Each entry is held back by one, so that it can be linked to the sentence after it."""
    held = None
    for each in _alone(found):
        if held and held.entry.place.document == each.entry.place.document:
            held, each = held._replace(after=each.id), each._replace(before=held.id)
        if held:
            yield held
        held = each
    if held:
        yield held


def _names(project: Project, digests: dict[str, dict[str, str]]) -> dict[str, str]:
    """Each file's name. A renamed copy keeps its first name, and so adds nothing."""
    known: dict[str, str] = {}
    for earlier in project.imports:
        known |= json.loads(earlier.fingerprint)
    names = {}
    for location, found in digests.items():
        if (path := Path(location)).is_file():
            has_namesake = sum(Path(other).name == path.name for other in digests) > 1
            name = f"{path.absolute().parent.name}/{path.name}" if has_namesake else path.name
            names[location] = known.setdefault(found[path.name], name)
    return names


def _sum_up(arrivals: Arrivals, reader: _ImportReader, new_ties: int) -> None:
    """Counts of all that the user might not expect, ahead of the notes on single rows."""
    added, edits, name = arrivals.added, arrivals.edits, arrivals.project.people.name
    counts = {
        **{f"Sentences moved from {old} to {new}": n for (old, new), n in arrivals.moves.items()},
        "Sentences that cannot become held-out, because they or a near-copy have been trained "
        "on": arrivals.kept_in_training,
        "Held-out sentences that resemble training ones, and are not scored once those are "
        "learned": reader.splitter.straddling,
        **{f"Edited labels, recorded as {name(who)}’s": n for who, n in edits.editors.items()},
        "Labels that replaced an earlier one": added.replaced_labels,
        "Edited labels that had also been changed here since the export": edits.conflicts,
        "Unchanged labels that differ from the project’s own, which stay": added.outdated_labels,
        "Emptied label cells, whose labels were kept": edits.cleared,
        "Sentences whose votes now tie, and wait for a decision": new_ties,
        "Headings, table rows and the like, which are listed with their documents and can be "
        "brought back": sum(len(each.left_out) for each in reader.documents.entries.values()),
    }
    lines = [f"{remark}: {count:,}." for remark, count in counts.items() if count > 0]
    arrivals.remarks.notices[:0] = lines
    if lines:
        arrivals.remarks.counts["notices"] += len(lines)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Millions of small tuples, none in a cycle: looking for cycles took a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
