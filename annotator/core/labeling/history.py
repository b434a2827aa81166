"""Taking the record out: who said what, and what each round learned from."""

from collections.abc import Iterator
from pathlib import Path

from annotator.core.learning import rounds
from annotator.core.project import Project, outputs
from annotator.formats import values
from annotator.formats.table import Cells
from annotator.formats.writers import write_tables
from annotator.formats.writers.sheet import Sheet
from annotator.store import annotations, sentences
from model_core.progress import Progress, Report, quietly
from model_core.texts import show_id

_CLEARING = {"flag": "unflag", "boilerplate": "not boilerplate"}


def export_history(
    project: Project, path: Path, report: Report = quietly, *, overwrite: bool = False
) -> None:
    outputs.check([path], project)
    write_tables({path: history_sheet(project, report)}, overwrite=overwrite)


def history_sheet(project: Project, report: Report = quietly) -> Sheet:
    """Every annotation ever made, undone ones too."""
    label = project.scheme.label
    numbers = {each.id: each.number for each in rounds.every(project)}

    def rows() -> Iterator[Cells]:
        for page in annotations.every_history(project.database):
            report(Progress("Writing the history"))
            for sentence in sentences.each(project.database, list(page)):
                for entry in page[sentence.id]:
                    is_label = entry.kind in ("label", "decision") and entry.value is not None
                    yield entry._asdict() | {
                        "annotator": project.people.name(entry.annotator),
                        "annotator_id": None if entry.from_file else entry.annotator,
                        "sentence": show_id(sentence.id),
                        "text": sentence.text,
                        "target": sentence.target,
                        "kind": entry.kind
                        if entry.value
                        else _CLEARING.get(entry.kind, entry.kind),
                        "label": label(entry.value or 0) if is_label else None,
                        "at": values.show_moment(entry.created_at),
                        "round_number": numbers.get(entry.round or ""),
                    }

    columns: dict[str, type] = {
        **dict.fromkeys(("sentence", "text", "target", "id", "at", "annotator", "kind"), str),
        "label": project.scheme.label_type,
        "agreement": int,
        "note": str,
        "seconds": float,
        **dict.fromkeys(("guideline", "reason", "round"), str),
        "round_number": int,
        "prediction_visible": bool,
        "from_file": bool,
        **dict.fromkeys(("supersedes", "undoes", "annotator_id"), str),
    }
    return Sheet(columns, rows(), project.scheme)


def export_round_labels(
    project: Project, chosen: rounds.Round, path: Path, *, overwrite: bool = False
) -> None:
    """Exactly the labels that a round learned from."""
    columns: dict[str, type] = dict.fromkeys(("id", "text", "target"), str)
    columns |= {"label": project.scheme.label_type, "agreement": int}
    rows = (
        each._asdict() | {"id": show_id(each.id), "label": project.scheme.label(each.value)}
        for each in chosen.learned_from(project)
    )
    outputs.check([path], project)
    write_tables({path: Sheet(columns, rows, project.scheme)}, overwrite=overwrite)
