"""next, label, decide and undo."""

from annotator.cli.console import (
    Commands,
    Options,
    command,
    emit,
    fetch_base,
    notice,
    opened,
    positive,
    runner,
)
from annotator.core import labeling, models, ranking, safekeeping
from annotator.core.labeling import Labeler, show_id
from annotator.core.offers import Offers
from annotator.core.project import Project
from annotator.store import sentences
from annotator.store.records import Change
from model_core import hub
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
    for parser in (listing, labelling, deciding, command(commands, "undo", undo)):
        parser.add_argument("--annotator", metavar="NAME", help="default: this desktop's annotator")


def next_(options: Options) -> None:
    """List the sentences to label next, and why."""
    with opened(options) as project:
        queue = Offers(project, options.annotator, _current_ranking(project, options.n))
        offers = queue.upcoming(sentences.tally(project.database), options.n)
        listed = [
            {
                "id": show_id(o.sentence.id),
                "text": o.sentence.text,
                "target": o.sentence.target or None,
                "reason": o.reason,
            }
            for o in offers
        ]
        lines = (
            f"{e['id']}  {e['text']}  [{e['target'] + '; ' if e['target'] else ''}{e['reason']}]"
            for e in listed
        )
        emit(options, listed, "\n".join(lines) or "Nothing is left to label.")


def label(options: Options) -> None:
    """Give your label for one sentence."""
    with opened(options) as project:
        id_, value = labeling.find(project, options.id).id, project.scheme.parse(options.label)
        _show(
            options,
            project,
            Labeler(project, options.annotator).label(id_, value, options.agreement),
        )


def decide(options: Options) -> None:
    """Settle a sentence's label over its votes, which stay on record."""
    with opened(options) as project:
        id_, value = labeling.find(project, options.id).id, project.scheme.parse(options.label)
        _show(options, project, Labeler(project, options.annotator).decide(id_, value))


def undo(options: Options) -> None:
    """Undo your last label, skip, flag, note or decision."""
    with opened(options) as project:
        if not (undone := Labeler(project, options.annotator).undo()):
            raise UserError("There is nothing to undo.")
        _show(options, project, undone[1])


def _current_ranking(project: Project, wanted: int) -> ranking.Ranking:
    """The stored one while it lasts: then this command loads no model."""
    stored = ranking.load(project)
    if stored.is_by(models.speaker(project), project):
        left = len(project.pool().among([pick.id for pick in stored.picks]))
        if left >= wanted or len(stored.picks) == len(stored.shortlist):
            return stored
    if not project.pool().after(-1, "train", 1):
        return stored
    try:
        fetch_base(project)
    except hub.Unavailable as error:
        notice(f"{error} Word counts stand in.")
    return ranking.rank(project, runner())


def _show(options: Options, project: Project, change: Change) -> None:
    after, scheme = change.after, project.scheme
    facts = {"id": show_id(after.id), "votes": after.votes, "agreement": after.agreement}
    if after.value is None:
        emit(
            options,
            facts | {"label": None},
            "The votes are tied." if after.tied else "It has no label now.",
        )
    else:
        emit(
            options,
            facts | {"label": scheme.label(after.value)},
            f"Its label is {scheme.show(after.value)}.",
        )
    if project.database.path:
        safekeeping.back_up_if_due(project)
