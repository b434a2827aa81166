"""The files that ship with the program."""

from importlib import import_module
from pathlib import Path

_FOLDER = Path(str(import_module("annotator._assets").__file__)).parent


def path(name: str) -> Path:
    return _FOLDER / name


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
