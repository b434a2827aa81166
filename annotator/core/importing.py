"""Bringing files in. Everything is read and checked before the project is touched."""

import gc
import hashlib
import json
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from annotator.core import ranking, safekeeping
from annotator.core.project import Project
from annotator.core.splits import SplitGuard
from annotator.core.spool import Item, Spool
from annotator.formats import sources
from annotator.formats.entries import Entry, Opinion, Remarks, entries
from annotator.formats.layout import Choices
from annotator.formats.table import MOST_ROWS
from annotator.store import imports, sentences
from annotator.store.imports import Added, Arrival
from annotator.store.records import Annotation, Row, Sentence
from annotator.store.status import new_id
from model_core import scripts
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.texts import sentence_id

_SCRIPT_SAMPLE = 300


@dataclass(frozen=True)
class Source:
    location: str  # a file, a folder, or hub:owner/name
    choices: Choices = field(default_factory=Choices)

    @classmethod
    def text_only(cls, location: str) -> "Source":
        return cls(location, Choices(dict.fromkeys(("label", "date", "split"), "")))


@dataclass(frozen=True)
class Outcome:
    number: int | None  # for undoing; None if nothing was new
    added: Added
    remarks: Remarks
    unreadable_script: str | None  # if the base model cannot read most of the text

    def __str__(self) -> str:
        refused = self.remarks.counts["set_aside"]
        return f"{self.added}{f' Set aside: {refused:,}.' * bool(refused)}"


def import_files(project: Project, chosen: Sequence[Source], report: Report = quietly) -> Outcome:
    remarks, sample = Remarks(), list[str]()
    names = _names(project, [source.location for source in chosen])
    project.cache.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=project.cache) as file, _without_collector():
        spool = Spool(file)
        for source in chosen:
            digest, name = names[source.location]
            for table, layout in sources.prepared(
                source.location, project.scheme, source.choices, remarks.refuse
            ):
                if digest:
                    table = replace(
                        table, name=table.name.replace(Path(source.location).name, name, 1)
                    )
                found = entries(table, layout, project.scheme, source.choices, remarks)
                report(Progress(f"Reading {table.name}"))
                _spool(found, spool, table.running_text, table.name, report)
        if not spool.count:
            raise UserError(" ".join(["No sentences were found.", *remarks.set_aside[:3]]))

        title = ", ".join(Path(source.location).name for source in chosen)
        fingerprint = json.dumps({digest: name for digest, name in names.values() if digest})
        continuous, done = project.scheme.continuous, 0
        guard, ties = SplitGuard(project, remarks), sentences.tally(project.database).ties
        with imports.importing(
            project.database, title, fingerprint, continuous=continuous
        ) as intake:
            for piece in spool.pieces():
                report(Progress("Adding sentences", done, spool.count))
                sample = sample or [item[2] for item in piece[:_SCRIPT_SAMPLE]]
                intake.add(_arrivals(piece, intake.id, guard), guard.resplit)
                done += len(piece)
    ranking.invalidate(project)
    for count, remark in (
        (
            intake.added.replaced_labels,
            "Labels that replaced an earlier one from the same person or file name",
        ),
        (
            intake.added.outdated_labels,
            "Labels left out because they have since been corrected here",
        ),
        (
            sentences.tally(project.database).ties - ties,
            "Sentences whose votes now tie, and wait for a decision",
        ),
    ):
        if count > 0:
            remarks.notices.insert(0, f"{remark}: {count:,}.")
            remarks.counts["notices"] += 1
    script = scripts.unreadable_script(project.desk.base, sample)
    return Outcome(intake.id if intake.has_news else None, intake.added, remarks, script)


def pasted(project: Project, text: str) -> str:
    """Pasted text as a file to import. Pasting the same again gives the same file."""
    data = text.encode("utf-8-sig", "replace")
    path = project.cache / f"Pasted text {hashlib.blake2b(data, digest_size=2).hexdigest()}.txt"
    project.cache.mkdir(exist_ok=True)
    path.write_bytes(data)
    return str(path)


def undo_import(project: Project, number: int, report: Report = quietly) -> None:
    report(Progress("Undoing the import"))
    safekeeping.back_up(project)
    imports.undo(project.database, number, continuous=project.scheme.continuous)
    ranking.invalidate(project)


def _names(project: Project, locations: list[str]) -> dict[str, tuple[str, str]]:
    """Each file's digest and name. A renamed copy keeps its first name, and so adds nothing."""
    known: dict[str, str] = {}
    for earlier in imports.finished(project.database):
        known |= json.loads(earlier.fingerprint)
    names = {}
    for location in locations:
        path, digest = Path(location), ""
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(2**24)  # with the size, enough; and an oversized file is not read
                digest = hashlib.blake2b(start, digest_size=8).hexdigest() + str(
                    path.stat().st_size
                )
        has_namesake = sum(Path(other).name == path.name for other in set(locations)) > 1
        name = f"{path.absolute().parent.name}/{path.name}" if has_namesake else path.name
        names[location] = digest, known.setdefault(digest, name) if digest else name
    return names


def _spool(
    found: Iterable[Entry], spool: Spool, running_text: bool, name: str, report: Report
) -> None:
    """Each entry is held back by one, so that it can be linked to the sentence after it."""
    held: tuple[int, Entry, int | None] | None = None

    def release(after: int | None) -> None:
        if held:
            id_, (text, target, split, place, opinion), before = held
            spool.add(
                (
                    id_,
                    spool.count,
                    text,
                    target,
                    split,
                    (*place, before, after),
                    opinion and (*opinion,),
                )
            )

    for entry in found:
        id_ = sentence_id(entry.text, entry.target)
        linked = (
            held
            if running_text and held and held[1].place.document == entry.place.document
            else None
        )
        release(id_ if linked else None)
        held = id_, entry, linked[0] if linked else None
        if not spool.count % 5000:
            report(Progress(f"Reading {name}: {spool.count:,} rows"))
            if spool.count >= MOST_ROWS:
                raise UserError(f"One import takes up to {MOST_ROWS:,} rows. Split the files.")
    release(None)


def _arrivals(piece: list[Item], import_id: int, guard: SplitGuard) -> list[Arrival]:
    arrivals, now = [], time.time()
    for id_, group in groupby(piece, itemgetter(0)):
        items = list(group)
        _, position, text, target, split, _, _ = items[0]
        if len(items) > 1:  # named differently in two places, it stays where it cannot leak
            named = {item[4] for item in items} - {None}
            split = "train" if "train" in named else min(named, default=None)
        rows = [Row(id_, import_id, item[1], *item[5]) for item in items]
        opinions = [Opinion(*item[6]) for item in items if item[6]]
        if len(opinions) > 1:
            opinions = _without_repeats(opinions, text, guard.project, guard.remarks)
        said = [
            entry for opinion in opinions for entry in _annotations(opinion, id_, import_id, now)
        ]
        split = split and guard.allowed(text, split)
        sentence = Sentence(id_, text, target, split or guard.usual(text), import_id, position)
        arrivals.append(Arrival(sentence, rows, said, split))
    return arrivals


def _without_repeats(
    opinions: list[Opinion], text: str, project: Project, remarks: Remarks
) -> list[Opinion]:
    """A label repeated by one source counts once, at the highest agreement that it is given."""
    kept: list[Opinion] = []
    last: dict[str, int] = {}
    for opinion in sorted(opinions, key=lambda opinion: opinion.labeled_at or 0):
        place = last.get(opinion.annotator)
        if place is not None and opinion.value is not None:
            earlier = kept[place]
            if earlier._replace(agreement=None) == opinion._replace(agreement=None):
                kept[place] = max(earlier, opinion, key=lambda each: each.agreement or 0)
                continue
            if opinion.from_file and earlier.value not in (None, opinion.value):
                label = project.scheme.show(opinion.value)
                remarks.notice(f"“{text[:80]}” has different labels. The last, {label}, counts.")
        last[opinion.annotator] = len(kept)
        kept.append(opinion)
    return kept


def _annotations(opinion: Opinion, id_: int, import_id: int, now: float) -> Iterator[Annotation]:
    who, from_file, value, agreement, skipped, flagged, note, labeled_at, seconds, is_exported = (
        opinion
    )
    entry = Annotation(
        id_, new_id(), who, "label", value, agreement,
        created_at=labeled_at or now, seconds=seconds, from_file=from_file, import_id=import_id,
    )  # fmt: skip
    if value is not None:
        yield entry._replace(reason=imports.REVISED) if is_exported else entry
    elif skipped:
        yield entry._replace(kind="skip", agreement=None)
    if flagged:
        yield entry._replace(id=new_id(), kind="flag", value=1.0, agreement=None)
    if note:
        yield entry._replace(id=new_id(), kind="note", value=None, agreement=None, note=note)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Millions of small tuples, none in a cycle: looking for cycles took a third of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
