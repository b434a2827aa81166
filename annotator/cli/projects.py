"""new, status, configure, guidelines, backup and restore."""

from contextlib import closing
from pathlib import Path
from typing import Any

from annotator.cli.arguments import Commands, Options, command
from annotator.cli.console import as_lines, emit, emit_lines, notice, opened
from annotator.core.embeddings import similar
from annotator.core.learning import models
from annotator.core.project import Project, backups, overview
from annotator.core.project.people import tidy
from annotator.formats.table import text_lines
from model_core import hub
from model_core.errors import UserError
from model_core.recipe import PAPER, Recipe
from model_core.schemes import SCHEMES, Scheme
from model_core.strategies import STRATEGIES


def add_commands(commands: Commands) -> None:
    parser = command(commands, "new", new)
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help=f"default: {hub.DEFAULT_MODEL}")
    add_scheme(parser)
    parser.add_argument("--database", metavar="URL", help="share the labels on a PostgreSQL server")
    command(commands, "status", status)
    parser = command(commands, "configure", configure)
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help="the base of later rounds")
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER", help="for search by meaning")
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--annotator", metavar="NAME", help="who labels at this desktop")
    who.add_argument(
        "--rename", metavar="NAME", help="a new name for that person, with their labels"
    )
    who.add_argument(
        "--continue-as", metavar="NAME", help="yourself, as known from another desktop"
    )
    parser.add_argument("--strategy", choices=STRATEGIES)
    parser.add_argument(
        "--recipe", choices=["default", "paper"], help="reset the training settings"
    )
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="NAME=VALUE", help="training settings"
    )
    parser.add_argument(
        "--overlap", type=int, metavar="PERCENT", help="the share that several people label"
    )
    parser.add_argument("--readers", type=int, metavar="N", help="how many people that is")
    parser.add_argument("--quick-learner", choices=["yes", "no"])
    parser.add_argument("--prompt", help="what the quick learner reads after each sentence")
    parser.add_argument("--require-agreement", choices=["yes", "no"])
    command(commands, "guidelines", guidelines).add_argument("--set", type=Path, metavar="FILE")
    command(commands, "backup", backup)
    command(commands, "restore", restore).add_argument("backup", nargs="?", metavar="BACKUP")


def add_scheme(parser: Any) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--scheme", choices=SCHEMES)
    either.add_argument("--labels", metavar="A,B,C", help="your own classes, most negative first")


def scheme_of(options: Options) -> Scheme | None:
    if options.labels is not None:
        return Scheme.of(options.labels.split(","))
    return SCHEMES.get(options.scheme)


def new(options: Options) -> None:
    """Create a project, or join the one on a server."""
    created = Project.create(
        options.project, scheme_of(options), model=options.model, server=options.database
    )
    with closing(created) as project:
        emit(options, {"project": str(project.folder)}, f"Created {project.folder}.")


def status(options: Options) -> None:
    """Count sentences, labels and rounds."""
    with opened(options) as project:
        facts = overview.status(project)
        emit(options, facts, as_lines(facts).replace("splits         ", "labels by split"))


def configure(options: Options) -> None:
    """Show the settings, or change them."""
    with opened(options) as project:
        recipe = {"default": Recipe(), "paper": PAPER}.get(options.recipe, project.settings.recipe)
        recipe = recipe.changed(dict(each.partition("=")[::2] for each in options.set))
        if options.prompt is not None:
            project.set_prompt(options.prompt)
        if options.quick_learner:
            project.configure(quick_learner=options.quick_learner == "yes")
        project.set_overlap(options.overlap, options.readers)
        if options.model:
            models.choose_base(project, options.model)
        if options.encoder:
            similar.choose_encoder(project, options.encoder)
        if name := tidy(options.rename or ""):
            project.rename(name)
        if options.continue_as:
            project.become(project.people.known_as(options.continue_as))
        local = {"annotator": tidy(options.annotator or ""), "strategy": options.strategy}
        project.configure(recipe=recipe, **{name: value for name, value in local.items() if value})
        if options.require_agreement:
            project.share(requires_agreement=options.require_agreement == "yes")
        emit(options, facts := overview.settings(project), as_lines(facts))


def guidelines(options: Options) -> None:
    """Print the guidelines, or replace them with a file's text."""
    with opened(options) as project:
        if options.set:
            project.revise_guidelines("".join(text_lines(options.set)()))
        emit(options, project.guideline._asdict(), project.guideline.text)


def backup(options: Options) -> None:
    """Back the labels up now."""
    with opened(options) as project:
        made = backups.back_up(project)
        emit(options, {"backup": made.path.name}, f"Wrote {made.path}.")


def restore(options: Options) -> None:
    """List the backups, or go back to one. What it replaces is backed up first."""
    known = {each.path.name: each for each in backups.available(options.project)}
    if options.backup is None:
        listed = [
            {"backup": name, "labeled": backups.labels_in(each), "before": each.before or None}
            for name, each in known.items()
        ]
        emit_lines(options, listed, "{backup}  {labeled} labels")
        notice("Name one of these to restore it." if known else "There are no backups yet.")
    elif chosen := known.get(Path(options.backup).name):
        folder = backups.restore(options.project, chosen)
        emit(options, {"project": str(folder)}, f"Restored to {folder}.")
    else:
        raise UserError(f"{options.project} has no backup {options.backup}.")
