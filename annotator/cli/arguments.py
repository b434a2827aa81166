"""Declaring a command and its arguments."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

Options = argparse.Namespace
Commands = Any  # argparse keeps the type of its sub-parser collection private


def command(
    commands: Commands, name: str, action: Callable[[Options], None], *, project: bool = True
) -> argparse.ArgumentParser:
    """A command whose help is its function's docstring."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=action.__doc__, description=action.__doc__
    )
    parser.set_defaults(command=action)
    if project:
        parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    return parser


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", "--overwrite", action="store_true", help="replace what is there")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    return 0 if text == "0" else positive(text)
