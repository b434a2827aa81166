"""Every command but the one that opens the window."""

import argparse

from annotator import __version__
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


def parser() -> argparse.ArgumentParser:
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
