"""search, and embeddings evaluate, tune and topics."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import get_args

from annotator.cli import console
from annotator.cli.arguments import Commands, Options, add_force, command, positive, seed
from annotator.cli.console import emit, emit_lines, notice, opened, runner
from annotator.cli.files import add_reading, choices_of, show_remarks
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from annotator.formats.table import Cells
from annotator.formats.tasks import task_files
from annotator.formats.writers import write_tables
from annotator.store.records import Sentence
lazy from annotator.core.embeddings import comparing, similar, tuning
lazy from annotator.core.learning.simulation import read_labeled
lazy from annotator.core.project import Project, is_project
lazy from model_core import hub
lazy from model_core.embeddings.tasks import TITLES, Searches, TaskKind
lazy from model_core.errors import UserError
lazy from model_core.schemes import SENTIMENT
lazy from model_core.texts import show_id


def add_commands(commands: Commands) -> None:
    parser = command(commands, "search", search)
    parser.add_argument("query", metavar="QUERY")
    parser.add_argument("-n", type=positive, default=20, help="how many")
    parser.add_argument("--unlabeled", action="store_true", help="leave out the labelled ones")

    group = commands.add_parser("embeddings", help="Compare, tune and use sentence encoders.")
    commands = group.add_subparsers(required=True, metavar="COMMAND")
    parser = command(commands, "evaluate", evaluate, project=False)
    parser.add_argument(
        "source", metavar="FILE", help="a file, a folder, hub:owner/name or a project"
    )
    parser.add_argument("--task", choices=get_args(TaskKind), required=True, type=_task_name)
    parser.add_argument(
        "--model",
        action="extend",
        nargs="+",
        metavar="M",
        help=f"Hub names, folders, projects, round:N or {comparing.BAG_OF_WORDS}",
    )
    parser.add_argument("--project", type=Path, help="whose rounds round:N means")
    parser.add_argument("--out", type=Path, help="also write the table")
    add_force(parser)

    parser = command(commands, "tune", tune, project=False)
    parser.add_argument("aim", choices=["polarity", "retrieval"])
    parser.add_argument("source", metavar="PROJECT_OR_FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--model", default=hub.SEARCH_MODEL, help="default: %(default)s")
    parser.add_argument(
        "--writer",
        nargs="?",
        const=hub.INSTRUCTION_MODEL,
        metavar="MODEL",
        help="have this model write the queries; default: %(const)s",
    )
    parser.add_argument("--epochs", type=positive)
    parser.add_argument("--seed", type=seed, default=0)
    add_reading(parser)
    add_force(parser)
    command(commands, "topics", topics)


def search(options: Options) -> None:
    """Find the sentences closest in meaning to some words."""
    with opened(options) as project:
        finder = _finder(project)
        finder.read_all()
        listed = [
            _facts(project, each.sentence) | {"similarity": round(each.cosine, 4)}
            for each in finder.search(options.query, options.n, unlabeled=options.unlabeled)
        ]
        emit_lines(options, listed, "{id}  {similarity:.2f}  {text}")


def evaluate(options: Options) -> None:
    """Score encoders on a task. With several, the first keys are those of the best."""
    console.check_table_out(options)
    remarks, from_labels = Remarks(), is_project(Path(options.source))
    with ExitStack() as stack:
        folder = Path(options.source) if from_labels else options.project
        project = stack.enter_context(closing(Project(folder))) if folder else None
        if project and from_labels:
            task = comparing.from_labels(project, options.task)
        else:
            task = task_files.read(options.source, options.task, remarks)
        show_remarks(remarks)
        names = options.model or [comparing.BAG_OF_WORDS, hub.SEARCH_MODEL]
        found = list(comparing.compare([task], names, project, runner()))
    if derived := found[0].task.derived:
        notice(f"Derived: {derived}")
    sheet = comparing.table(found)
    if options.out:
        write_tables({options.out: sheet}, overwrite=options.force)
    lines = (
        "  ".join([*(f"{TITLES[k]} {v:.4f}" for k, v in each.scores.items()), each.encoder])
        for each in found
    )
    best = max(sheet.rows, key=lambda row: row["score"])
    emit(options, best | {"results": sheet.rows}, "\n".join(lines))


def tune(options: Options) -> None:
    """Tune an encoder by polarity or for retrieval, and write a sentence-transformers folder."""
    plan = tuning.Plan(options.out, options.model, options.epochs, options.seed, options.force)
    remarks, project = Remarks(), None
    with ExitStack() as stack:
        if is_project(Path(options.source)):
            project = stack.enter_context(closing(Project(Path(options.source))))
        if options.aim == "polarity":
            scheme = project.scheme if project else SENTIMENT
            source = Source(options.source, choices_of(options))
            labeled = tuning.project_labels(project) if project else read_labeled(source, scheme)
            tuned = tuning.by_polarity(labeled, scheme, plan, runner())
        else:
            given = _searches_or_passages(options, project, remarks)
            show_remarks(remarks)
            writer = options.writer or hub.INSTRUCTION_MODEL
            tuned = tuning.for_retrieval(given, plan, runner(), writer)
    facts = {"folder": str(tuned.folder), "method": tuned.method}
    emit(options, facts | {"gains": [gain._asdict() for gain in tuned.gains]}, str(tuned))


def topics(options: Options) -> None:
    """List the topics on the map of the pool."""
    with opened(options) as project:
        found = _finder(project).map()
        listed: list[Cells] = [
            {"topic": name, "share": round(float((found.topics == number).mean()), 4)}
            for number, name in enumerate(found.names)
        ]
        emit_lines(options, listed, "{share:>4.0%}  {topic}")


def _searches_or_passages(
    options: Options, project: Project | None, remarks: Remarks
) -> Searches | list[str]:
    if project:
        return tuning.project_passages(project)
    if options.writer:
        return tuning.file_passages([options.source], remarks)
    try:
        return tuning.file_searches(options.source, remarks)
    except UserError as error:
        raise UserError(f"{error} For text without queries, add --writer.") from error


def _finder(project: Project) -> similar.Finder:
    hub.fetch(project.settings.search_encoder)
    return similar.Finder(project, runner())


def _facts(project: Project, sentence: Sentence) -> Cells:
    sentence = project.reader.sees(sentence)
    label = None if sentence.value is None else project.scheme.label(sentence.value)
    return {"id": show_id(sentence.id), "text": sentence.text, "label": label}


def _task_name(typed: str) -> str:
    name = typed.lower().replace("_", "-").replace(" ", "-").replace("isation", "ization")
    return {"sts": "similarity"}.get(name, name)
