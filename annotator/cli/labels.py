"""next, label, decide, boilerplate and undo."""

from annotator.cli.arguments import Commands, Options, command, positive
from annotator.cli.console import emit, opened, runner
from annotator.core.labeling import labeler
from annotator.core.labeling.labeler import Labeler
from annotator.core.labeling.queue import next_sentences
from annotator.core.project import Project, backups
from annotator.store.records import Change
from model_core.agreement import LEVELS
from model_core.errors import UserError


def add_commands(commands: Commands) -> None:
    listing = command(commands, "next", next_)
    listing.add_argument("-n", type=positive, default=10, help="how many")
    labelling, deciding = command(commands, "label", label), command(commands, "decide", decide)
    for parser in (labelling, deciding):
        parser.add_argument("id", metavar="ID")
        parser.add_argument("label", metavar="LABEL")
    labelling.add_argument("--agreement", type=int, choices=LEVELS)
    marking = command(commands, "boilerplate", boilerplate)
    marking.add_argument("id", metavar="ID")
    marking.add_argument("mark", choices=["yes", "no"])
    for parser in (listing, labelling, deciding, marking, command(commands, "undo", undo)):
        parser.add_argument("--annotator", metavar="NAME", help="default: this desktop's annotator")


def next_(options: Options) -> None:
    """List the sentences to label next, and why."""
    with opened(options) as project:
        listed = next_sentences(project, runner(), options.n, options.annotator)
        lines = (
            f"{e['id']}  {e['text']}  [{e['target'] + '; ' if e['target'] else ''}{e['reason']}]"
            for e in listed
        )
        emit(options, listed, "\n".join(lines) or "Nothing is left to label.")


def label(options: Options) -> None:
    """Give your label for one sentence."""
    with opened(options) as project:
        id_, value = (
            labeler.find_sentence(project, options.id).id,
            project.scheme.parse(options.label),
        )
        change = Labeler(project, options.annotator).label(id_, value, options.agreement)
        _show(options, project, change)


def decide(options: Options) -> None:
    """Settle a sentence's label over its votes, which stay on record."""
    with opened(options) as project:
        id_, value = (
            labeler.find_sentence(project, options.id).id,
            project.scheme.parse(options.label),
        )
        _show(options, project, Labeler(project, options.annotator).decide(id_, value))


def boilerplate(options: Options) -> None:
    """Keep a sentence out of the queue, or let it in."""
    with opened(options) as project:
        id_, is_marked = labeler.find_sentence(project, options.id).id, options.mark == "yes"
        Labeler(project, options.annotator).mark(id_, is_marked)
        text = "It is boilerplate now." if is_marked else "It is not boilerplate now."
        emit(options, {"id": options.id, "boilerplate": is_marked}, text)


def undo(options: Options) -> None:
    """Undo your last label, skip, flag, note, mark or decision."""
    with opened(options) as project:
        if not (undone := Labeler(project, options.annotator).undo()):
            raise UserError("There is nothing to undo.")
        _show(options, project, undone[1])


def _show(options: Options, project: Project, change: Change) -> None:
    after = change.after
    if after.value is not None:
        text = f"Its label is {project.scheme.show(after.value)}."
    else:
        text = "The votes are tied." if after.tied else "It has no label now."
    emit(options, labeler.sentence_facts(project, after), text)
    if not project.is_on_server:
        backups.back_up_if_due(project)
