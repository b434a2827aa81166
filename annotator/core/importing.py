"""Bringing files in. Everything is read and checked before the project is touched."""

import gc
import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from annotator.core import ranking
from annotator.core.arrivals import Arrivals, Item, Origin, own_stamp
from annotator.core.project import Project
from annotator.core.reconciling import Added
from annotator.core.sheets import Sheet
from annotator.core.splits import Splitter
from annotator.core.spool import Spool
from annotator.files import digest_of
from annotator.formats import readers, sources, stamps
from annotator.formats.entries import Entry, Remarks, entries, is_export
from annotator.formats.layout import Choices, Layout
from annotator.formats.table import MOST_ROWS, Table
from annotator.store import backups, imports, sentences
from model_core import near_copies, scripts
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.texts import sentence_id

_SCRIPT_SAMPLE = 300

_Linked = tuple[int, Entry, int | None, int | None]  # with its id, and those of its neighbours


@dataclass(frozen=True)
class Source:
    location: str  # a file, a folder, or hub:owner/name
    choices: Choices = field(default_factory=Choices)

    @classmethod
    def text_only(cls, location: str) -> "Source":
        return cls(location, Choices(dict.fromkeys(("label", "date", "split"), "")))


@dataclass(frozen=True)
class Outcome:
    number: int | None  # for undoing; None for a repeat that changed nothing
    added: Added
    remarks: Remarks
    unreadable_script: str | None  # if the base model cannot read most of the text

    def __str__(self) -> str:
        refused = self.remarks.counts["set_aside"]
        return f"{self.added}{f' Set aside: {refused:,}.' * bool(refused)}"


def import_files(project: Project, chosen: Sequence[Source], report: Report = quietly) -> Outcome:
    project.reload()
    digests = {source.location: _digests(source.location) for source in chosen}
    names = _names(project, digests)
    project.cache.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=project.cache) as file, _without_collector():
        reading = _Reading(project, Spool(file), report)
        for source in chosen:
            reading.read(source, names.get(source.location))
        remarks, count = reading.remarks, reading.spool.count
        if not count:
            raise UserError(" ".join(["No sentences were found.", *remarks.set_aside[:3]]))

        title = ", ".join(Path(source.location).name for source in chosen)
        first_names = {
            digest: names.get(location, name)
            for location, found in digests.items()
            for name, digest in found.items()
        }
        asked = [(sorted(digests[s.location].values()) or s.location, s.choices) for s in chosen]
        ties, done, sample = sentences.tally(project.database).ties, 0, list[str]()
        with imports.importing(
            project.database,
            title,
            json.dumps(first_names),
            hashlib.blake2b(repr(asked).encode(), digest_size=8).hexdigest(),
            continuous=project.scheme.continuous,
        ) as intake:
            report(Progress("Looking for near-copies"))
            arrivals = Arrivals(project, intake, reading.origins, reading.splitter.place(), remarks)
            for piece in reading.spool.pieces():
                report(Progress("Adding sentences", done, count))
                sample = sample or [Item._make(item).text for item in piece[:_SCRIPT_SAMPLE]]
                arrivals.add(piece)
                done += len(piece)
            project.enroll(arrivals.people)
    project.reload()
    ranking.invalidate(project)
    new_ties = sentences.tally(project.database).ties - ties
    _sum_up(arrivals, reading.splitter.straddling, new_ties)
    script = scripts.unreadable_script(project.desk.base, sample)
    return Outcome(intake.id if intake.is_kept else None, arrivals.added, remarks, script)


def pasted(project: Project, text: str) -> str:
    """Pasted text as a file to import. Pasting the same again gives the same file."""
    data = text.encode("utf-8-sig", "replace")
    path = project.cache / f"Pasted text {hashlib.blake2b(data, digest_size=2).hexdigest()}.txt"
    project.cache.mkdir(exist_ok=True)
    path.write_bytes(data)
    return str(path)


def undo_import(project: Project, number: int, report: Report = quietly) -> None:
    if all(each.id != number for each in imports.finished(project.database)):
        raise UserError(f"There is no import number {number} to undo.")
    report(Progress("Undoing the import"))
    backups.make(project.database, project.backups, before="undo")
    imports.undo(project.database, number, continuous=project.scheme.continuous)
    project.reload()
    ranking.invalidate(project)


class _Reading:
    """Takes every row to the spool and to the splitter."""

    def __init__(self, project: Project, spool: Spool, report: Report) -> None:
        self.project, self.spool, self.report = project, spool, report
        self.remarks, self.splitter = Remarks(), Splitter(project)
        self.origins: list[Origin] = []

    def read(self, source: Source, name: str | None) -> None:
        scheme, choices = self.project.scheme, source.choices
        for table, layout in sources.prepared(
            source.location, scheme, choices, self.remarks.refuse
        ):
            self.origins.append(self._origin(source, table, layout, name))
            table = replace(table, name=self.origins[-1].name)
            found = entries(table, layout, scheme, choices, self.remarks)
            linked = _with_neighbors(found) if table.running_text else _alone(found)
            while some := list(islice(linked, near_copies.BATCH)):
                self.report(Progress(f"Reading {table.name}: {self.spool.count:,} rows"))
                self._add(some, is_asked=bool(choices.split))

    def _origin(self, source: Source, table: Table, layout: Layout, name: str | None) -> Origin:
        path, sheet = Path(source.location), None
        if is_export(table, layout):
            sheet = Sheet(stamps.mark(f"{path.resolve()} {table.name}"), frozenset(layout.columns))
        name = table.name.replace(path.name, name, 1) if name else table.name
        given = source.choices.annotator
        return Origin(
            name, table.voter or name, self.project.person(given) if given else None, sheet
        )

    def _add(self, some: list[_Linked], *, is_asked: bool) -> None:
        if self.spool.count + len(some) > MOST_ROWS:
            raise UserError(f"One import takes up to {MOST_ROWS:,} rows. Split the files.")
        origin = len(self.origins) - 1
        items = [
            (id_, position, text, target, (*place, before, after), opinion and (*opinion,), origin)
            for position, (id_, (text, target, _, place, opinion), before, after) in enumerate(
                some, self.spool.count
            )
        ]
        ids, found = [each[0] for each in some], [each[1] for each in some]
        is_firm = [True] * len(some)
        if self.origins[origin].sheet and not is_asked:
            is_firm = [not self._has_exported_split(*each) for each in zip(ids, found, strict=True)]
        texts = [entry.text for entry in found]
        self.spool.add(items, sum(map(len, texts)) + sum(len(e.place.extra or "") for e in found))
        is_labeled = [bool(e.opinion and e.opinion.value is not None) for e in found]
        self.splitter.add(ids, texts, [entry.split for entry in found], is_firm, is_labeled)

    def _has_exported_split(self, id_: int, entry: Entry) -> bool:
        """Then it is no wish of the user's. Without a stamp, that is taken to be so."""
        if entry.opinion and entry.opinion.revision:
            stamp = own_stamp(self.project, id_, entry.opinion)
            return stamp is not None and stamp.split == entry.split
        return True


def _alone(found: Iterable[Entry]) -> Iterator[_Linked]:
    return ((sentence_id(entry.text, entry.target), entry, None, None) for entry in found)


def _with_neighbors(found: Iterable[Entry]) -> Iterator[_Linked]:
    """Each entry is held back by one, so that it can be linked to the sentence after it."""
    held: tuple[int, Entry, int | None] | None = None
    for entry in found:
        id_, before = sentence_id(entry.text, entry.target), None
        if held:
            is_linked = held[1].place.document == entry.place.document
            yield *held, id_ if is_linked else None
            before = held[0] if is_linked else None
        held = id_, entry, before
    if held:
        yield *held, None


def _digests(location: str) -> dict[str, str]:
    """Of a file, or of each in a folder, by name."""
    path = Path(location)
    if path.is_dir():
        return {f.relative_to(path).as_posix(): digest_of(f) for f in readers.files_in(path)}
    return {path.name: digest_of(path)} if path.is_file() else {}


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


def _sum_up(arrivals: Arrivals, straddling: int, new_ties: int) -> None:
    """Counts of all that the user might not expect, ahead of the notes on single rows."""
    added, edits, name = arrivals.added, arrivals.edits, arrivals.project.people.name
    counts = {
        **{f"Sentences moved from {old} to {new}": n for (old, new), n in arrivals.moves.items()},
        "Held-out sentences that resemble training ones, and are not scored once those are "
        "learned": straddling,
        **{f"Edited labels, recorded as {name(who)}’s": n for who, n in edits.editors.items()},
        "Labels that replaced an earlier one": added.replaced_labels,
        "Edited labels that had also been changed here since the export": edits.conflicts,
        "Labels left out because they have since been corrected here": added.outdated_labels,
        "Emptied label cells, whose labels were kept": edits.cleared,
        "Sentences whose votes now tie, and wait for a decision": new_ties,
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
