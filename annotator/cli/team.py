"""agreement, hand-out, join, hand-back and merge."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from annotator.cli.arguments import Commands, Options, add_force, command, positive
from annotator.cli.console import Meter, as_lines, emit, emit_lines, opened
lazy from annotator.core.labeling import agreement, bundles, merging


def add_commands(commands: Commands) -> None:
    command(commands, "agreement", agreement_)
    parser = command(commands, "hand-out", hand_out)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where to write the bundles")
    parser.add_argument("--to", nargs="+", required=True, metavar="NAME")
    parser.add_argument("-n", type=positive, default=200, help="sentences for each person")
    command(commands, "join", join).add_argument("bundle", type=Path, metavar="BUNDLE")
    parser = command(commands, "hand-back", hand_back)
    parser.add_argument("out", type=Path, metavar="BUNDLE")
    add_force(parser)
    parser = command(commands, "merge", merge)
    parser.add_argument("bundles", type=Path, nargs="+", metavar="BUNDLE")
    parser.add_argument(
        "--guidelines", choices=get_args(merging.Whose), help="if a bundle is another project’s"
    )


def agreement_(options: Options) -> None:
    """Measure how far the annotators agree."""
    with opened(options) as project:
        facts = agreement.facts(project, Meter())
        figures = {name: value for name, value in facts.items() if name not in ("pairs", "people")}
        emit(options, facts, as_lines(figures))


def hand_out(options: Options) -> None:
    """Write a bundle of sentences for each colleague to label."""
    with opened(options) as project:
        sizes = bundles.hand_out(project, options.to, options.n, options.folder)
        listed = [{"bundle": str(path), "sentences": size} for path, size in sizes.items()]
        emit_lines(options, listed, "{bundle}: {sentences:,} to label.")


def join(options: Options) -> None:
    """Start a new project from a bundle that you were handed."""
    with closing(merging.start_from(options.bundle, options.project)) as project:
        facts = {"project": str(project.folder), "annotator": project.settings.person}
        emit(options, facts, f"Created {project.folder} for {project.settings.person}.")


def hand_back(options: Options) -> None:
    """Write a bundle of this project's annotations, for a colleague to merge."""
    with opened(options) as project:
        count = bundles.hand_back(project, options.out, overwrite=options.force)
        emit(options, {"sentences": count}, f"Wrote {count:,} sentences to {options.out}.")


def merge(options: Options) -> None:
    """Merge returned bundles. The order does not matter, nor does merging one twice."""
    with opened(options) as project:
        merged = merging.merge_all(project, options.bundles, Meter(), guidelines=options.guidelines)
        added = dict(zip(map(str, options.bundles), merged, strict=True))
        listed = [{"bundle": name} | asdict(counts) for name, counts in added.items()]
        emit(options, listed, "\n".join(f"{name}: {counts}" for name, counts in added.items()))
