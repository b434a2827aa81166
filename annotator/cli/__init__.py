"""The `finlabel` command. Each module adds one group of commands."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from annotator import __version__
from annotator.cli import window


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if window.is_meant_by(words):  # first, so that the window loads only what it needs
        return window.run(words)

    from annotator.cli.console import check_outputs, with_hint
    from annotator.errors import explained
    from model_core.errors import UserError

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = parser().parse_args(words)
    try:
        check_outputs(options)
        options.command(options)
    except KeyboardInterrupt:
        print("\nfinlabel: stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if not isinstance(known := explained(error), UserError):
            raise
        print(f"finlabel: {with_hint(known, options)}", file=sys.stderr)
        return 1
    return 0


def parser() -> argparse.ArgumentParser:
    from annotator.cli import (
        documents,
        embeddings,
        files,
        labels,
        model,
        projects,
        signals,
        studies,
        team,
    )

    root = argparse.ArgumentParser(
        prog="finlabel",
        description="Label financial sentences while FinBERT learns from them. "
        "`finlabel`, `finlabel PROJECT` and `finlabel demo` open the window.",
    )
    root.add_argument("--version", action="version", version=f"FinLabel {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for group in (projects, files, documents, labels, model, studies, embeddings, signals, team):
        group.add_commands(commands)
    return root
