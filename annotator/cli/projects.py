"""new, status, configure, guidelines, backup and restore."""

from collections import Counter
from contextlib import closing
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from annotator.cli.console import Commands, Options, command, emit, notice, opened
from annotator.core import models, rounds, safekeeping, similar
from annotator.core.people import tidy
from annotator.core.project import Project
from annotator.formats.table import text_lines
from annotator.store import sentences
from annotator.store.readers import Overlap
from model_core import hub
from model_core.errors import UserError
from model_core.recipe import PAPER, Recipe
from model_core.schemes import SCHEMES, Scheme
from model_core.strategies import STRATEGIES
from model_core.texts import SPLITS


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
        tally = sentences.tally(project.database)
        scheme = project.scheme
        active = rounds.active(project)
        classes = Counter(dict.fromkeys(scheme.classes, 0))
        for (_, value), count in tally.labels.items():
            classes[scheme.classes[scheme.band(value)]] += count
        facts = {
            "rows": tally.rows,
            "sentences": tally.sentences,
            "labeled": tally.labeled(),
            "classes": dict(classes),
            "splits": {split: tally.labeled(split) for split in SPLITS},
            "ties": tally.ties,
            "rounds": len(rounds.every(project)),
            "active_round": active and active.number,
            "model": project.desk.base,
        }
        emit(options, facts, as_lines(facts))


def configure(options: Options) -> None:
    """Show the settings, or change them."""
    with opened(options) as project:
        recipe = {"default": Recipe(), "paper": PAPER}.get(options.recipe, project.desk.recipe)
        recipe = replace(recipe, **dict(map(_setting, options.set)))
        given = {"percent": options.overlap, "readers": options.readers}
        overlap = Overlap(
            **asdict(project.overlap) | {k: v for k, v in given.items() if v is not None}
        )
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
        if overlap != project.overlap:
            project.share(overlap=asdict(overlap))
        if options.require_agreement:
            project.share(requires_agreement=options.require_agreement == "yes")
        desk = project.desk
        facts = {"model": desk.base, "encoder": desk.search_encoder}
        facts |= {"annotator": project.my_name, "annotator_id": project.me.id}
        facts |= {"strategy": desk.strategy}
        shared = {"overlap": asdict(overlap), "requires_agreement": project.requires_agreement}
        emit(options, all_ := facts | shared | {"recipe": asdict(recipe)}, as_lines(all_))


def guidelines(options: Options) -> None:
    """Print the guidelines, or replace them with a file's text."""
    with opened(options) as project:
        if options.set:
            project.revise_guidelines("".join(text_lines(options.set)()))
        emit(options, project.guideline._asdict(), project.guideline.text)


def backup(options: Options) -> None:
    """Back the labels up now."""
    with opened(options) as project:
        made = safekeeping.back_up(project)
        emit(options, {"backup": made.path.name}, f"Wrote {made.path}.")


def restore(options: Options) -> None:
    """List the backups, or go back to one. What it replaces is backed up first."""
    known = {each.path.name: each for each in safekeeping.available(options.project)}
    if options.backup is None:
        listed = [
            {"backup": name, "labeled": safekeeping.labels_in(each), "before": each.before or None}
            for name, each in known.items()
        ]
        emit(
            options,
            listed,
            "\n".join(f"{each['backup']}  {each['labeled']} labels" for each in listed),
        )
        notice("Name one of these to restore it." if known else "There are no backups yet.")
    elif chosen := known.get(Path(options.backup).name):
        folder = safekeeping.restore(options.project, chosen)
        emit(options, {"project": str(folder)}, f"Restored to {folder}.")
    else:
        raise UserError(f"{options.project} has no backup {options.backup}.")


def as_lines(facts: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {shown(part)}" for name, part in value.items())
        return (
            f"{value:.4g}" if isinstance(value, float) else "none" if value is None else str(value)
        )

    return "\n".join(f"{name.replace('_', ' '):<20}{shown(value)}" for name, value in facts.items())


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Recipe)}
    try:
        kind = kinds[name]
        return name, {"yes": True, "true": True, "no": False, "false": False}[
            value.lower()
        ] if kind is bool else kind(value)
    except (KeyError, ValueError):
        raise UserError(
            f"{text} is not a valid setting. The names are {', '.join(kinds)}."
        ) from None
