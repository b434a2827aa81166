"""Working together by file: handing sentences out, and handing them back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import ranking
from annotator.core.project import Project, outputs
from annotator.core.project.people import newcomer, tidy
from annotator.files import published
from annotator.formats import bundles
from annotator.formats.bundles import SUFFIX, Act, BundleRow, BundleSentence, Header
from annotator.store import annotations, sentences, shared_settings
from annotator.store.pool import Pool
from annotator.store.readers import Viewer
from annotator.store.records import Person
from annotator.store.sentences import Filter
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
        raise UserError(
            "No sentences are left to hand out. Any that are out with colleagues are set aside "
            "until they come back, or for two weeks."
        )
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
    for person, ids in dealt.items():
        Pool(project.database, Viewer(person.id, project.overlap)).reserve(ids, _RESERVED_SECONDS)
    return {paths[person]: len(ids) for person, ids in dealt.items()}


def hand_back(project: Project, path: Path, *, overwrite: bool = False) -> int:
    """A bundle of every annotated sentence, with its whole history."""
    project.reload()
    ids = sentences.find(project.database, Filter(state="annotated"))
    outputs.check([path], project)
    if overwrite and path.is_file():
        _refuse_anothers(project, path)
    with published(path, replace=overwrite) as draft:
        _write(project, draft, ids, None)
    return len(ids)


def _refuse_anothers(project: Project, path: Path) -> None:
    """A bundle may be the only copy of a colleague's work."""
    with bundles.reading(path) as (header, lines):
        annotations_in_it = {act.id for line in lines for act in line.annotations}
    for page in annotations.every_history(project.database):
        annotations_in_it -= {entry.id for history in page.values() for entry in history}
    if annotations_in_it or header.project != project.id:
        raise UserError(f"{path} holds work that this project lacks. Choose another name.")


def _recipient(project: Project, name: str) -> Person:
    """A colleague may have the name of whoever hands out, and is still someone else. A newcomer's
    id only holds their reservations: they get their own when they open the bundle."""
    known = project.people.by_name.get(name)
    if known and known.id != project.me.id:
        return known
    namesakes = (each for each in project.people.by_id.values() if each.name == name)
    return next(
        (each for each in namesakes if each.id != project.me.id), Person(newcomer(name), name)
    )


def _deal(project: Project, people: list[Person], count: int) -> dict[Person, list[int]]:
    """In queue order. A sentence in the shared part goes to as many people as it still needs."""
    queue = LabelQueue(project, _NOBODY, ranking.load(project))
    hands: dict[Person, list[int]] = {person: [] for person in people}
    turns = cycle(people)
    upcoming = queue.draw(project.tally(), count * len(people))
    histories = annotations.histories(
        project.database, [candidate.sentence.id for candidate in upcoming]
    )
    for candidate in upcoming:
        sentence = candidate.sentence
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
    model, known = project.settings.model, project.people.by_id
    if recipient:
        people = [recipient] if recipient.id in known else []
    else:
        people = [known[id_] for id_ in annotations.annotators(project.database) if id_ in known]
    header = Header(
        finlabel_bundle=bundles.FORMAT,
        project=project.id,
        name=project.name,
        recipient=recipient.name if recipient else None,
        recipient_id=recipient.id if recipient and people else None,
        scheme=bundles.BundleScheme(**project.scheme.to_json()),
        model=model if model and hub.is_hub_name(model) else None,
        requires_agreement=project.requires_agreement,
        overlap=(project.overlap.percent, project.overlap.readers),
        guidelines=[*shared_settings.guidelines(project.database)],
        people=[(each.id, each.name, each.joined_at, each.renamed) for each in people],
        sentences=len(ids),
    )
    bundles.write(path, header, _lines(project, ids, is_blind=recipient is not None))


def _lines(project: Project, ids: Sequence[int], *, is_blind: bool) -> Iterator[BundleSentence]:
    for page in sentences.pages(sorted(ids)):
        rows = sentences.rows_of(project.database, page)
        outdated = sentences.first_rows(project.database, [id_ for id_ in page if id_ not in rows])
        rows |= {id_: [row] for id_, row in outdated.items()}
        histories = {} if is_blind else annotations.histories(project.database, page)
        for each in sentences.each(project.database, page):
            # Other imported columns stay behind: they may hold an answer, or something private.
            shown = [row._replace(extra=None) if is_blind else row for row in rows.get(each.id, [])]
            places = [
                BundleRow(*(getattr(row, n) for n in BundleRow.__struct_fields__)) for row in shown
            ]
            acts = [
                Act(*(getattr(entry, name) for name in Act.__struct_fields__))
                for entry in histories.get(each.id, [])
            ]
            yield BundleSentence(each.text, each.target, each.split, places, acts, each.strictness)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "bundle"
