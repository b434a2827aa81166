"""Taking bundles in. Annotations keep their ids and their places in history, so merging is a union:
repeatable, and the same in any order."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from annotator.core.learning import ranking
from annotator.core.project import Project
from annotator.core.project.people import newcomer
from annotator.core.transfer import reconciling
from annotator.core.transfer.reconciling import Added
from annotator.files import digest_of, published
from annotator.formats import bundles
from annotator.formats.bundles import BundleSentence, Header
from annotator.store import annotations, imports, sentences, shared_settings
from annotator.store.imports import Batch, Intake, Stored
from annotator.store.readers import Overlap
from annotator.store.records import Annotation, Guideline, Person, Row, Sentence
from annotator.store.status import new_id, with_status
from model_core import hub
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.schemes import Scheme
from model_core.texts import SPLITS, sentence_id

Whose = Literal["ours", "theirs"]


class GuidelinesDiffer(UserError):
    """Merging would replace this project's guidelines with an unrelated one's."""

    theirs = ""  # their text


class _Arrival(NamedTuple):
    sentence: Sentence
    rows: list[Row]
    history: list[Annotation]


def start_from(bundle: Path, folder: Path) -> Project:
    """A new project for the person that a bundle was made for."""
    header = _checked(bundle)
    scheme, overlap = _scheme(header), Overlap(*header.overlap)
    model = header.model if header.model and hub.is_hub_name(header.model) else None
    with (
        published(folder) as draft,
        closing(Project.create(draft, scheme, model=model, identity=header.project)) as project,
    ):
        project.share(
            name=header.name, requires_agreement=header.requires_agreement, overlap=asdict(overlap)
        )
        shared_settings.replace_guidelines(project.database, _guidelines(header))
        _merge(project, bundle, None, quietly)
        if header.recipient:
            # In format 1 a person's name was their id.
            own_id = header.recipient if header.finlabel_bundle == 1 else new_id()
            project.become(Person(header.recipient_id or own_id, header.recipient))
    return Project(folder)


def merge_all(
    project: Project,
    paths: Sequence[Path],
    report: Report = quietly,
    *,
    guidelines: Whose | None = None,
) -> list[Added]:
    """`guidelines` says whose count where a bundle is from an unrelated project. Within one
    project the latest version counts, whoever wrote it."""
    project.reload()
    for path in paths:  # all of them first, so that one bad bundle changes nothing
        header = _checked(path)
        if _scheme(header) != project.scheme:
            raise UserError(f"{path.name} uses {_scheme(header).describe()}, unlike this project.")
        latest = _guidelines(header)[-1]
        is_familiar = any(each.text == latest.text for each in project.guidelines)
        if guidelines is None and header.project != project.id and not is_familiar:
            error = GuidelinesDiffer(
                f"{path.name} holds {header.sentences:,} sentences from another project, "
                f"“{header.name}”, which has other guidelines."
            )
            error.theirs = latest.text
            raise error
    return [_merge(project, path, guidelines, report) for path in paths]


def _checked(path: Path) -> Header:
    """Read it to the end, and refuse it unless it is whole."""
    with bundles.reading(path) as (header, lines):
        for _ in _arrivals(lines, 0, _scheme(header)):
            pass
    return header


def _merge(project: Project, path: Path, guidelines: Whose | None, report: Report) -> Added:
    added, database = Added(), project.database
    digest, scheme = digest_of(path), project.scheme
    with (
        bundles.reading(path) as (header, lines),
        imports.importing(database, path.name, "{}", digest, scheme) as intake,
    ):
        people = {each[0]: Person(*each) for each in header.people}
        answers: list[tuple[int, str]] = []
        arrivals, done = _arrivals(lines, intake.id, project.scheme), 0
        while piece := list(islice(arrivals, sentences.PAGE)):
            report(Progress(f"Merging {path.name}", done, header.sentences))
            _add(intake, piece, added, scheme)
            for entry in (entry for each in piece for entry in each.history):
                if not entry.from_file and entry.annotator not in people:  # as in format 1
                    people[entry.annotator] = Person(
                        entry.annotator, entry.annotator, entry.created_at
                    )
            answers += [(e.sentence_id, e.annotator) for each in piece for e in each.history]
            done += len(piece)
        project.enroll(people.values())
        versions, is_related = _guidelines(header), header.project == project.id
        shared_settings.import_guidelines(database, versions, intake.id if is_related else None)
        if (
            guidelines == "theirs"
            and not is_related
            and versions[-1].text != project.guideline.text
        ):
            adopted = shared_settings.successor(
                project.guideline, versions[-1].text, versions[-1].author
            )
            shared_settings.import_guidelines(database, [adopted], intake.id)
            intake.has_news = True
    project.reload()
    handed = [(id_, newcomer(people[who].name)) for id_, who in answers if who in people]
    annotations.end_leases(database, answers + handed)
    ranking.invalidate(project)
    added.sentences, added.rows = intake.sentences, intake.rows
    return added


def _add(intake: Intake, piece: list[_Arrival], added: Added, scheme: Scheme) -> None:
    known, batch = intake.stored([each.sentence.id for each in piece]), Batch()
    for arrival in piece:
        if stored := known.get(arrival.sentence.id):
            _add_known(arrival, stored, batch, added)
        else:
            batch.sentences.append(with_status(arrival.sentence, arrival.history, scheme))
            batch.rows += arrival.rows
            batch.annotations += arrival.history
    intake.add(batch)
    labels = sum(entry.kind == "label" for each in piece for entry in each.history)
    new_labels = sum(entry.kind == "label" for entry in batch.annotations)
    added.labels += new_labels
    added.known_labels += labels - new_labels
    added.known_sentences += len(known)


def _add_known(arrival: _Arrival, stored: Stored, batch: Batch, added: Added) -> None:
    ours, met = stored.sentence, {entry.id: entry for entry in stored.history}
    news = [entry for entry in arrival.history if entry.id not in met]
    for entry in arrival.history:
        if entry.id in met and met[entry.id].import_id:
            reconciling.supply(batch, met[entry.id], entry)
    batch.annotations += news
    # If the copies disagree, the split that cannot leak wins, whichever came first.
    split = min(ours.split, arrival.sentence.split, key=SPLITS.index)
    otherwise = max(ours.split, ours.unnamed_split or ours.split, key=SPLITS.index)
    named = split if split == arrival.sentence.split != otherwise else None
    batch.rows += [row._replace(is_repeat=True, named_split=named) for row in arrival.rows]
    added.moved += split != ours.split
    if news or split != ours.split:
        batch.changed[ours.id] = split


def _arrivals(
    lines: Iterable[BundleSentence], import_id: int, scheme: Scheme
) -> Iterator[_Arrival]:
    position, previous = 0, -1
    for line in lines:
        id_ = sentence_id(line.text, line.target)
        rows = [
            Row(id_, import_id, position + index, **msgspec.structs.asdict(place))
            for index, place in enumerate(line.rows)
        ]
        history = [
            Annotation(id_, import_id=import_id, **msgspec.structs.asdict(act))
            for act in line.annotations
        ]
        is_sound = all(_fits(entry, scheme) for entry in history) and all(map(_has_columns, rows))
        if id_ <= previous or not is_sound or len({e.id for e in history}) < len(history):
            raise ValueError(id_)
        sentence = Sentence(id_, line.text, line.target, line.split, import_id, position)
        yield _Arrival(sentence._replace(strictness=line.strictness), rows, history)
        position, previous = position + len(rows), id_


def _fits(entry: Annotation, scheme: Scheme) -> bool:
    if (
        entry.prediction
        and len(msgspec.json.decode(entry.prediction, type=list[float])) != scheme.width
    ):
        return False
    if entry.kind == "boilerplate":
        return entry.value in (None, 0, 1)
    if entry.value is None:
        return entry.kind != "label"
    return scheme.allows(entry.value)


def _has_columns(row: Row) -> bool:
    return row.extra is None or bool(msgspec.json.decode(row.extra, type=dict[str, str]))


def _scheme(header: Header) -> Scheme:
    return Scheme.from_json(msgspec.structs.asdict(header.scheme))


def _guidelines(header: Header) -> list[Guideline]:
    return [Guideline(*version) for version in header.guidelines]
