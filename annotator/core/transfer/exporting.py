"""Taking labels and models out."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from annotator.core.learning import evaluation, leaks, models, rounds
from annotator.core.project import Project, outputs
from annotator.core.transfer import cards, jobs
from annotator.files import exported, published
from annotator.formats import bundles, roles, stamps, values
from annotator.formats.roles import VOTES
from annotator.formats.stamps import Stamp
from annotator.formats.table import Cells
from annotator.formats.writers import format_for
from annotator.formats.writers.sheet import Sheet
from annotator.store import annotations, sentences
from annotator.store.records import Annotation, Row, Sentence
from annotator.store.sentences import Filter
from annotator.store.status import counted_votes, in_order, standing, with_status
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.progress import Progress, Report, quietly
from model_core.texts import Split, show_id

_OPTIONAL: dict[str, type] = {
    "target": str,
    "spread": float,
    "annotator": str,
    "note": str,
    "flagged": bool,
    "document": str,
    "page": int,
    "speaker": str,
    "date": str,
    "ticker": str,
}
_STRUCTURE: dict[str, type] = {"section": str, "role": str, "boilerplate": bool}  # of documents


@dataclass(frozen=True)
class Selection:
    unlabeled: bool = False
    split: Split | None = None
    min_agreement: int | None = None
    annotator: str | None = None  # only this person's own labels


@dataclass
class Contents:
    """What an export turned out to hold."""

    labels: Counter[tuple[str, str]] = field(default_factory=Counter)  # by split and class
    agreement: Counter[tuple[str | None, int | None]] = field(default_factory=Counter)
    annotators: Counter[str] = field(default_factory=Counter)
    sentences: int = 0


def export_labels(
    project: Project,
    path: Path,
    format_name: str | None = None,
    selection: Selection = Selection(),
    report: Report = quietly,
    *,
    overwrite: bool = False,
) -> int:
    """Write the labelled set with its data card. Returns the number of sentences."""
    chosen = format_for(path, format_name)
    outputs.check([path], project)
    if path.suffix == bundles.SUFFIX:  # which may be the only copy of a colleague's work
        raise UserError(f"{path.name} is the name of a bundle. Choose another.")
    contents = Contents()
    with ExitStack() as stack:
        draft = stack.enter_context(exported(path, replace=overwrite))
        card = draft / "README.md"
        if chosen.suffix:
            if outputs.card_of(path).exists() and not outputs.has_our_card(path):
                raise UserError(f"{outputs.card_of(path)} is not FinLabel’s. Choose another name.")
            card = stack.enter_context(published(outputs.card_of(path), replace=True))
        chosen.write(draft, labels_sheet(project, selection, report, contents))
        if not contents.sentences:
            raise UserError("There is nothing to export: no labelled sentence matches.")
        text = cards.data_card(project, contents.labels, contents.agreement, contents.annotators)
        card.write_text(text, encoding="utf-8")
    return contents.sentences


def labels_sheet(
    project: Project, selection: Selection, report: Report, contents: Contents | None = None
) -> Sheet:
    """`contents` is filled as the rows are read."""
    if selection.annotator:  # one person's levels are not the stored ones
        selection = replace(selection, annotator=project.person(selection.annotator).id)
        where = Filter(split=selection.split, annotator=selection.annotator)
    else:
        where = Filter(
            state=None if selection.unlabeled else "labeled",
            split=selection.split,
            min_agreement=selection.min_agreement,
            or_unlabeled=selection.unlabeled,
        )
    ids = sentences.find(project.database, where)
    columns, names = _columns(project, ids, report)
    rows = _rows(project, ids, selection, names, contents or Contents(), report)
    as_exported = {name: name for name in _OPTIONAL if name in columns} | names
    types = {as_exported[k]: kind for k, kind in project.column_types.items() if k in as_exported}
    return Sheet(columns, rows, project.scheme, types)


def export_model(project: Project, run: Runner, folder: Path, *, overwrite: bool = False) -> None:
    chosen = rounds.active(project)
    if chosen is None:
        raise UserError(
            "There is no trained model to export yet. Label some sentences, then train."
        )
    outputs.check([folder], project)
    with exported(folder, replace=overwrite) as draft:
        cuts_targets = run(partial(jobs.export_model, models.of_round(project, chosen), draft))
        leaks.of_round(project, chosen).save(draft)
        tested = evaluation.held_out(project, run, "test", chosen)
        (draft / "README.md").write_text(
            cards.model_card(project, chosen, tested, cuts_targets=cuts_targets), encoding="utf-8"
        )


def _columns(
    project: Project, ids: Sequence[int], report: Report
) -> tuple[dict[str, type], dict[str, str]]:
    """The fixed columns, and whichever of the others hold anything. With the names that the
    imported ones go by."""
    used, imported = {"annotator"}, dict[str, str]()
    for number, page in enumerate(sentences.pages(ids)):
        report(Progress("Exporting", number * sentences.PAGE, 3 * len(ids)))
        rows = sentences.first_rows(project.database, page)
        for sentence in sentences.each(project.database, page):
            used |= _details(sentence, row := rows.get(sentence.id)).keys()
            imported |= _imported(row)
    if "boilerplate" in used:
        used |= {"date", "ticker", *_STRUCTURE}
    fixed = {"id": str, "text": str, "label": project.scheme.label_type, "agreement": int}
    fixed |= {"agreement_source": str, "votes": int, "split": str}
    optional = {name: kind for name, kind in (_OPTIONAL | _STRUCTURE).items() if name in used}
    names = roles.exported_names(imported, optional)
    return fixed | optional | dict.fromkeys(names.values(), str) | {stamps.COLUMN: str}, names


def _details(sentence: Sentence, row: Row | None) -> Cells:
    found = {name: getattr(sentence, name) for name in ("target", "spread", "note", "flagged")}
    if row:
        found |= {name: getattr(row, name) for name in _OPTIONAL if name in Row._fields}
    found = {k: v for k, v in found.items() if v is not None and v != "" and v is not False}
    is_boilerplate = sentence.is_boilerplate(row)
    if row and (is_boilerplate or row.turn is not None or row.section or row.role):
        found |= {"section": row.section, "role": row.role, "boilerplate": is_boilerplate}
    return found


def _imported(row: Row | None) -> dict[str, str]:
    return json.loads(row.extra) if row and row.extra else {}


def _rows(
    project: Project,
    ids: Sequence[int],
    selection: Selection,
    names: dict[str, str],
    contents: Contents,
    report: Report,
) -> Iterator[Cells]:
    scheme = project.scheme
    for number, page in enumerate(sentences.pages(ids)):
        report(Progress("Exporting", len(ids) + 2 * number * sentences.PAGE, 3 * len(ids)))
        rows = sentences.first_rows(project.database, page)
        histories = annotations.histories(project.database, page)
        for sentence in sentences.each(project.database, page):
            history = histories.get(sentence.id, [])
            head = stamps.head_of(in_order(history)[-1].id) if history else ""
            if selection.annotator:
                history = [e for e in history if e.annotator == selection.annotator]
                history = [e for e in history if e.kind != "decision"]
                sentence = with_status(sentence, history, scheme)
                if sentence.value is None or (sentence.agreement or 0) < (
                    selection.min_agreement or 0
                ):
                    continue
            current = standing(history)
            votes = counted_votes(current.values())
            value = sentence.value
            contents.sentences += 1
            contents.labels[
                sentence.split, "unlabelled" if value is None else scheme.class_of(value)
            ] += 1
            contents.agreement[sentence.agreement_source, sentence.agreement] += value is not None
            contents.annotators.update(project.people.name(vote.annotator) for vote in votes)
            final = [current["decision", ""]] if sentence.decided else votes
            cast = [_vote(project, vote) for vote in final]
            annotator = cast[0]["annotator"] if len(cast) == 1 else None
            row = rows.get(sentence.id)
            others = {names[k]: cell for k, cell in _imported(row).items() if k in names}
            yield (
                others
                | _details(sentence, row)
                | {
                    "id": show_id(sentence.id),
                    "text": sentence.text,
                    "label": None if value is None else scheme.label(value),
                    "agreement": sentence.agreement,
                    "agreement_source": sentence.agreement_source,
                    "votes": sentence.votes,
                    "split": sentence.split,
                    "annotator": annotator,
                    stamps.COLUMN: str(_stamp(project, sentence, head, annotator)),
                    VOTES: cast,
                }
            )


def _stamp(project: Project, sentence: Sentence, head: str, annotator: str | None) -> Stamp:
    is_settled = sentence.decided or sentence.votes > 1
    return Stamp(
        key=stamps.key_of(project.id, sentence.id),
        head=head,
        basis="many" if is_settled else "one" if sentence.votes else "none",
        value=None if sentence.value is None else round(sentence.value, 4),
        agreement=sentence.agreement,
        split=sentence.split,
        flagged=sentence.flagged,
        note=stamps.mark(sentence.note),
        annotator=stamps.mark(annotator or ""),
    )


def _vote(project: Project, vote: Annotation) -> Cells:
    annotator = None if vote.from_file else project.people.name(vote.annotator)
    return {
        "annotator": annotator,
        "label": project.scheme.label(vote.value or 0),
        "labeled_at": values.show_moment(vote.created_at),
        "seconds": vote.seconds,
        "mark": stamps.mark_of_vote(annotator or "", vote.value or 0),
    }
