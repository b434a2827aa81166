"""Working together by file: handing sentences out, and handing them back."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from annotator.core import outputs, ranking
from annotator.core.offers import Offers
from annotator.core.people import tidy
from annotator.core.project import Project
from annotator.files import published
from annotator.formats import bundles
from annotator.formats.bundles import SUFFIX, Act, Header, Line, Place
from annotator.store import annotations, sentences, settings
from annotator.store.records import Person
from annotator.store.sentences import Filter
from annotator.store.status import new_id
from model_core import hub
from model_core.errors import UserError

_RESERVED_SECONDS = 14 * 24 * 3600  # then a sentence that never came back is offered again
_NOBODY = "(nobody)"  # who has answered nothing


def hand_out(project: Project, names: Sequence[str], count: int, folder: Path) -> dict[Path, int]:
    """A bundle of `count` sentences for each name, with no labels in it. Returns their sizes."""
    names = list(dict.fromkeys(filter(None, map(tidy, names))))
    if not names:
        raise UserError("Name at least one person to hand sentences to.")
    project.reload()
    dealt = _deal(project, [_recipient(project, name) for name in names], count)
    if not any(dealt.values()):
        raise UserError("No sentences are left to hand out.")
    paths = {
        person: folder / f"{_file_name(project.name)}-for-{_file_name(person.name)}{SUFFIX}"
        for person in dealt
    }
    if len(set(paths.values())) < len(paths):
        raise UserError("Two of these names would give the same file name.")
    outputs.check(list(paths.values()), project)
    with ExitStack() as stack:
        for person, ids in dealt.items():
            _write(project, stack.enter_context(published(paths[person])), ids, person)
    project.enroll(dealt)
    for person, ids in dealt.items():
        project.pool(project.people.name(person.id)).reserve(ids, _RESERVED_SECONDS)
    return {paths[person]: len(ids) for person, ids in dealt.items()}


def hand_back(project: Project, path: Path, *, overwrite: bool = False) -> int:
    """A bundle of every annotated sentence, with its whole history."""
    project.reload()
    ids = sentences.find(project.database, Filter(state="annotated"))
    outputs.check([path], project)
    with published(path, replace=overwrite) as draft:
        _write(project, draft, ids, None)
    return len(ids)


def _recipient(project: Project, name: str) -> Person:
    """A colleague may have the name of whoever hands out, and is still someone else."""
    if (found := project.people.called(name)).id != project.me.id:
        return found
    namesakes = (each for each in project.people.by_id.values() if each.name == found.name)
    stranger = Person(new_id(), name, time.time())
    return next((each for each in namesakes if each.id != found.id), stranger)


def _deal(project: Project, people: list[Person], count: int) -> dict[Person, list[int]]:
    """In queue order. A sentence in the shared part goes to as many people as it still needs."""
    offers = Offers(project, _NOBODY, ranking.load(project))
    hands: dict[Person, list[int]] = {person: [] for person in people}
    turns = cycle(people)
    upcoming = offers.upcoming(sentences.tally(project.database), count * len(people))
    histories = annotations.histories(project.database, [offer.sentence.id for offer in upcoming])
    for offer in upcoming:
        sentence = offer.sentence
        wanted = (
            project.overlap.readers - sentence.people if project.overlap.covers(sentence.id) else 1
        )
        answered = {entry.annotator for entry in histories.get(sentence.id, [])}
        for person in islice(turns, len(people)):
            if len(hands[person]) < count and person.id not in answered:
                hands[person].append(sentence.id)
                if not (wanted := wanted - 1):
                    break
    return hands


def _write(project: Project, path: Path, ids: Sequence[int], recipient: Person | None) -> None:
    model, known = project.desk.model, project.people.by_id
    if recipient:
        people = [recipient]
    else:
        people = [known[id_] for id_ in annotations.annotators(project.database) if id_ in known]
    header = Header(
        finlabel_bundle=bundles.FORMAT,
        project=project.id,
        name=project.name,
        recipient=recipient.name if recipient else None,
        recipient_id=recipient.id if recipient else None,
        scheme=bundles.Scheme(list(project.scheme.classes), project.scheme.continuous),
        model=model if model and hub.is_hub_name(model) else None,
        requires_agreement=project.requires_agreement,
        overlap=(project.overlap.percent, project.overlap.readers),
        guidelines=[*settings.guidelines(project.database)],
        people=[(each.id, each.name, each.joined_at, each.renamed) for each in people],
        sentences=len(ids),
    )
    bundles.write(path, header, _lines(project, ids, is_blind=recipient is not None))


def _lines(project: Project, ids: Sequence[int], *, is_blind: bool) -> Iterator[Line]:
    for page in sentences.pages(sorted(ids)):
        rows = sentences.rows_of(project.database, page)
        histories = {} if is_blind else annotations.histories(project.database, page)
        for each in sentences.each(project.database, page):
            # Other imported columns stay behind: they may hold an answer, or something private.
            shown = [row._replace(extra=None) if is_blind else row for row in rows.get(each.id, [])]
            places = [Place(*(getattr(row, n) for n in Place.__struct_fields__)) for row in shown]
            acts = [
                Act(*(getattr(entry, name) for name in Act.__struct_fields__))
                for entry in histories.get(each.id, [])
            ]
            yield Line(each.text, each.target, each.split, places, acts, each.strictness)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "bundle"
