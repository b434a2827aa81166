"""The `finlabel` command. Each module adds one group of commands."""

import io
import os
import sys
from collections.abc import Sequence

from annotator.cli import window
lazy from annotator.cli.commands import parser
lazy from annotator.cli.console import check_outputs, with_hint
lazy from annotator.errors import explained
lazy from model_core.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if window.is_meant_by(words):  # first, so that the window loads only what it needs
        return window.run(words)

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
