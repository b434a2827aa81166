"""Working together by file: hand out sentences, and merge what comes back.

A bundle is gzipped JSON Lines: a header, then one line for each sentence in id order. Annotations
keep their ids and their places in history, so merging is a union: repeatable, and in any order.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path
from typing import Any, get_args

from annotator.core import ranking
from annotator.core.offers import Offers
from annotator.core.project import Project
from annotator.files import published
from annotator.store import annotations, imports, sentences, settings
from annotator.store.imports import Added, Arrival
from annotator.store.records import Annotation, Guideline, Kind, Row, Sentence
from annotator.store.sentences import Filter
from model_core import hub
from model_core.agreement import LEVELS
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.schemes import Scheme
from model_core.texts import SPLITS, sentence_id

SUFFIX = ".finlabel"
FORMAT = 1
_RESERVED_SECONDS = 14 * 24 * 3600  # then a sentence that never came back is offered again
_LONGEST_LINE = 2**26


def hand_out(project: Project, names: Sequence[str], count: int, folder: Path) -> dict[Path, int]:
    """A bundle of `count` sentences for each name, with no labels in it. Returns their sizes."""
    names = list(dict.fromkeys(" ".join(name.split()) for name in names if name.strip()))
    if not names:
        raise UserError("Name at least one person to hand sentences to.")
    dealt = _deal(project, names, count)
    if not any(dealt.values()):
        raise UserError("No sentences are left to hand out.")
    paths = {
        name: folder / f"{_file_name(project.name)}-for-{_file_name(name)}{SUFFIX}"
        for name in dealt
    }
    if len(set(paths.values())) < len(paths):
        raise UserError("Two of these names would give the same file name.")
    with ExitStack() as stack:
        for name, ids in dealt.items():
            _write(project, stack.enter_context(published(paths[name])), ids, name)
    for name, ids in dealt.items():
        project.pool(name).reserve(ids, _RESERVED_SECONDS)
    return {paths[name]: len(ids) for name, ids in dealt.items()}


def hand_back(project: Project, path: Path, *, overwrite: bool = False) -> int:
    """A bundle of every annotated sentence, with its whole history."""
    ids = sentences.find(project.database, Filter(state="annotated"))
    project.refuse_inside(path)
    with published(path, replace=overwrite) as draft:
        _write(project, draft, ids, None)
    return len(ids)


def start_from(bundle: Path, folder: Path) -> Project:
    """A new project for the person that a bundle was made for."""
    check(bundle)  # a damaged bundle must leave no project behind
    with _reading(bundle) as (header, _):
        scheme = Scheme.stored(header["scheme"])
        model = header["model"] if header["model"] and hub.is_hub_name(header["model"]) else None
        shared = {key: header[key] for key in ("name", "requires_agreement")}
    with closing(
        Project.create(folder, scheme, model=model, identity=header["project"])
    ) as project:
        project.share(**shared)
        project.configure(annotator=header["for"])
        settings.replace_guidelines(
            project.database, [Guideline(*each) for each in header["guidelines"]]
        )
        _merge(project, bundle, quietly)
    return Project(folder)


def check(bundle: Path, scheme: Scheme | None = None) -> None:
    """Read it to the end, and refuse it unless it is whole and has these classes."""
    with _reading(bundle) as (header, lines):
        theirs = Scheme.stored(header["scheme"])
        if scheme not in (None, theirs):
            raise UserError(f"{bundle.name} uses {theirs.describe()}, unlike this project.")
        if sum(1 for _ in _arrivals(lines, 0, theirs)) != header["sentences"]:
            raise EOFError


def merge_all(project: Project, bundles: Sequence[Path], report: Report = quietly) -> list[Added]:
    for bundle in bundles:  # all of them first, so that one bad bundle changes nothing
        check(bundle, project.scheme)
    return [_merge(project, bundle, report) for bundle in bundles]


def _merge(project: Project, bundle: Path, report: Report) -> Added:
    theirs = project.scheme
    with _reading(bundle) as (header, lines):
        versions = [Guideline(*version) for version in header["guidelines"]]
        with imports.importing(
            project.database, bundle.name, "{}", continuous=theirs.continuous
        ) as intake:
            arrivals, done = _arrivals(lines, intake.id, theirs), 0
            while piece := list(islice(arrivals, sentences.PAGE)):
                report(Progress(f"Merging {bundle.name}", done, header["sentences"]))
                # If the copies disagree, the split that cannot leak wins, whichever came first.
                intake.add(
                    piece,
                    lambda ours, named: min(ours.split, named, key=SPLITS.index),
                    verbatim=True,
                )
                done += len(piece)
            settings.add_guidelines(project.database, versions)
    project.reload()
    ranking.invalidate(project)
    return intake.added


def _deal(project: Project, names: list[str], count: int) -> dict[str, list[int]]:
    """In queue order. A sentence in the shared part goes to as many people as it still needs."""
    nobody = "\n".join(names)  # a name that has answered nothing
    offers = Offers(project, nobody, ranking.load(project))
    hands: dict[str, list[int]] = {name: [] for name in names}
    turns = cycle(names)
    upcoming = offers.upcoming(sentences.tally(project.database), count * len(names))
    histories = annotations.histories(project.database, [offer.sentence.id for offer in upcoming])
    for offer in upcoming:
        sentence = offer.sentence
        wanted = (
            project.overlap.readers - sentence.people if project.overlap.covers(sentence.id) else 1
        )
        answered = {entry.annotator for entry in histories.get(sentence.id, [])}
        for name in islice(turns, len(names)):
            if len(hands[name]) < count and name not in answered:
                hands[name].append(sentence.id)
                if not (wanted := wanted - 1):
                    break
    return hands


def _write(project: Project, path: Path, ids: Sequence[int], recipient: str | None) -> None:
    model = project.desk.model
    header = {
        "finlabel_bundle": FORMAT,
        "project": project.id,
        "name": project.name,
        "for": recipient,
        "scheme": asdict(project.scheme),
        "model": model if model and hub.is_hub_name(model) else None,
        "requires_agreement": project.requires_agreement,
        "guidelines": settings.guidelines(project.database),
        "sentences": len(ids),
    }
    with gzip.open(path, "wt", compresslevel=3, encoding="ascii") as file:
        print(json.dumps(header), file=file)
        for page in sentences.pages(sorted(ids)):
            rows = sentences.rows_of(project.database, page)
            histories = {} if recipient else annotations.histories(project.database, page)
            for each in sentences.each(project.database, page):
                # Other imported columns stay behind: they may hold an answer, or something private.
                places = [
                    row._replace(extra=None) if recipient else row for row in rows.get(each.id, [])
                ]
                line = {
                    "text": each.text,
                    "target": each.target,
                    "split": each.split,
                    "rows": [_portable(row) for row in places],
                    "annotations": [_portable(entry) for entry in histories.get(each.id, [])],
                }
                print(json.dumps(line), file=file)


def _portable(record: Row | Annotation) -> dict[str, Any]:
    local = ("sentence_id", "import_id", "position")
    return {
        key: value
        for key, value in record._asdict().items()
        if key not in local and value is not None
    }


@contextmanager
def _reading(bundle: Path) -> Iterator[tuple[dict[str, Any], Iterator[Any]]]:
    if not bundle.is_file():
        raise UserError(f"There is no file {bundle}.")
    try:
        with gzip.open(bundle) as file:
            lines = map(json.loads, iter(lambda: file.readline(_LONGEST_LINE), b""))
            header: dict[str, Any] = next(lines, {})
            if header["finlabel_bundle"] > FORMAT:
                raise UserError(
                    f"{bundle.name} is from a newer version of FinLabel. Update to open it."
                )
            yield header, lines
    except (
        gzip.BadGzipFile,
        zlib.error,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
    ) as error:
        raise UserError(
            f"{bundle.name} is not a whole FinLabel bundle. Ask for it again."
        ) from error


def _arrivals(lines: Iterable[Any], import_id: int, scheme: Scheme) -> Iterator[Arrival]:
    position, previous = 0, -1
    for line in lines:
        id_ = sentence_id(line["text"], line["target"])
        rows = [
            Row(id_, import_id, position + place, **row) for place, row in enumerate(line["rows"])
        ]
        history = [Annotation(id_, import_id=import_id, **entry) for entry in line["annotations"]]
        if (
            id_ <= previous
            or line["split"] not in SPLITS
            or not all(_is_sound(e, scheme) for e in history)
        ):
            raise ValueError(id_)
        sentence = Sentence(id_, line["text"], line["target"], line["split"], import_id, position)
        yield Arrival(sentence, rows, history, sentence.split)
        position, previous = position + len(rows), id_


def _is_sound(entry: Annotation, scheme: Scheme) -> bool:
    if entry.value is None:
        fits = entry.kind != "label"
    else:
        fits = -1 <= entry.value <= 1 if scheme.continuous else entry.value in scheme.choices
    return fits and entry.kind in get_args(Kind) and entry.agreement in (None, *LEVELS)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-") or "bundle"
