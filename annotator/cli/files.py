"""import, imports, export and history."""

import argparse
from pathlib import Path
from typing import Any

from annotator.cli.arguments import Commands, Options, add_force, command
from annotator.cli.console import Meter, emit, emit_lines, notice, opened
from annotator.core.labeling import history
from annotator.core.learning import rounds
from annotator.core.project import overview
from annotator.core.transfer import exporting, importing
from annotator.formats import roles
from annotator.formats.entries import Remarks
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from annotator.formats.writers import FORMATS
from model_core import hub
from model_core.agreement import LEVELS
from model_core.texts import SPLITS

_REMARKS_SHOWN = 20


def add_commands(commands: Commands) -> None:
    parser = command(commands, "import", import_)
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a file, a folder, or hub:owner/name"
    )
    add_reading(parser)
    parser.add_argument("--annotator", metavar="NAME", help="who gave these labels")
    parser.add_argument("--split", choices=SPLITS)
    parser.add_argument("--ticker", metavar="T", help="unless a table has its own column")
    parser.add_argument("--date", metavar="D", help="likewise")
    parser.add_argument("--no-labels", action="store_true")
    add_date_order(parser)
    command(commands, "imports", imports_).add_argument("--undo", type=int, metavar="NUMBER")
    parser = command(commands, "export", export)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by suffix; no suffix gives datasets"
    )
    parser.add_argument("--min-agreement", type=int, choices=LEVELS)
    parser.add_argument("--split", choices=SPLITS)
    parser.add_argument("--annotator", metavar="NAME", help="only this person's own labels")
    parser.add_argument("--all", action="store_true", help="add the unlabelled sentences")
    add_force(parser)
    parser = command(commands, "history", history_)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument(
        "--round", type=int, metavar="N", help="the labels that it learned from, instead"
    )
    add_force(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text-column", metavar="C")
    parser.add_argument("--label-column", metavar="C")
    parser.add_argument(
        "--column", type=_pairs, default={}, metavar="ROLE=C,…", help=", ".join(roles.NAMES)
    )
    parser.add_argument("--label-map", type=_pairs, default={}, metavar="0=negative,…")
    parser.add_argument(
        "--split-sentences", action="store_true", help="the text column holds articles"
    )
    parser.add_argument("--encoding", metavar="E", help="such as cp1250; default: detected")
    parser.add_argument("--phrases", action="store_true", help="every node of sentiment trees")


def add_date_order(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates like 03/04/2024")


def choices_of(options: Options) -> Choices:
    given = vars(options)
    columns: dict[Any, str] = dict(options.column)
    columns |= {role: name for role in ("text", "label") if (name := given[f"{role}_column"])}
    choices = Choices(
        columns,
        options.label_map,
        date_order=given.get("date_order"),
        split=given.get("split"),
        annotator=given.get("annotator"),
        split_sentences=options.split_sentences,
        phrases=options.phrases,
        encoding=options.encoding,
    ).with_facts(ticker=given.get("ticker"), date=given.get("date"))
    return choices.without_labels() if given.get("no_labels") else choices


def import_(options: Options) -> None:
    """Add sentences, labelled or not. It is all or nothing, and adds nothing twice."""
    with opened(options) as project:
        chosen = [Source(file, choices_of(options)) for file in options.files]
        outcome = importing.import_files(project, chosen, Meter())
        show_remarks(outcome.remarks)
        if outcome.unreadable_script:
            notice(
                f"This text is mostly {outcome.unreadable_script}, which {project.settings.base} "
                f"cannot read. For a multilingual model: finlabel configure {options.project} "
                f"--model {hub.MULTILINGUAL_MODEL}"
            )
        emit(options, outcome.facts(), str(outcome))


def imports_(options: Options) -> None:
    """List the imports, or undo one. What was labelled since, or imported again, is kept."""
    with opened(options) as project:
        if options.undo is not None:
            notice(importing.undo_import(project, options.undo))
        emit_lines(options, overview.imports(project), "{import:>3}  {at}  {rows:>9,} rows  {name}")


def export(options: Options) -> None:
    """Write the labelled set, with a data card."""
    with opened(options) as project:
        selection = exporting.Selection(
            options.all, options.split, options.min_agreement, options.annotator
        )
        count = exporting.export_labels(
            project, options.out, options.format, selection, Meter(), overwrite=options.force
        )
        emit(options, {"sentences": count}, f"Wrote {count:,} sentences to {options.out}.")


def history_(options: Options) -> None:
    """Write every annotation: who, when, what, and under which guidelines."""
    with opened(options) as project:
        if options.round is None:
            history.export_history(project, options.out, Meter(), overwrite=options.force)
        else:
            chosen = rounds.numbered(project, options.round)
            history.export_round_labels(project, chosen, options.out, overwrite=options.force)
        emit(options, {"out": str(options.out)}, f"Wrote {options.out}.")


def show_remarks(remarks: Remarks) -> None:
    for title, kind, listed in (
        ("Set aside", "set_aside", remarks.set_aside),
        ("Note", "notices", remarks.notices),
    ):
        for remark in listed[:_REMARKS_SHOWN]:
            notice(f"{title}: {remark}")
        if (more := remarks.counts[kind] - _REMARKS_SHOWN) > 0:
            notice(f"{title}: {more:,} more like these.")


def _pairs(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise argparse.ArgumentTypeError("write it as name=value,name=value")
    return {name.strip(): value.strip() for name, _, value in pairs}
