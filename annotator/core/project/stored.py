"""Reading the JSON that a project keeps: checked by type, and with paths that move with it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from model_core.errors import UserError

FAULTS = OSError, ValueError, TypeError, RecursionError, msgspec.MsgspecError, UserError
_INSIDE = "./"
_IN_BASES = re.compile(r"[\\/]bases[\\/]([^\\/]+)$")


def unknown_keys(given: Any, parsed: Any) -> list[str]:
    """Those that `msgspec.convert` passed over."""
    return list(_unknown(given, msgspec.to_builtins(parsed)))


def portable(folder: Path, name: str) -> str:
    """A model's name as a project in `folder` stores it."""
    path, home = Path(name), folder.resolve()
    if path.is_absolute() and path.resolve().is_relative_to(home):
        return _INSIDE + path.resolve().relative_to(home).as_posix()
    return name


def located(folder: Path, name: str) -> str:
    """The reverse. Release 0.1.0 stored the full path, from wherever the project then was."""
    if name.startswith(_INSIDE):
        return str(folder.resolve() / name)
    if (found := _IN_BASES.search(name)) and (folder / "bases" / found[1]).is_dir():
        return str(folder.resolve() / "bases" / found[1])
    return name


def _unknown(given: Any, known: Any) -> Iterator[str]:
    if isinstance(given, dict):
        for key, value in given.items():
            yield from _unknown(value, known[key]) if key in known else [key]
