"""The files that ship with the program."""

from importlib.resources import files
from pathlib import Path


def path(name: str) -> Path:
    return Path(str(files("annotator._assets"))) / name


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
