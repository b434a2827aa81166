"""The list that a folder written by FinLabel holds of its own files.

Replacing a folder deletes what is in it, so that is done only when all of it is on the list.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from model_core.errors import UserError

FILE = ".finlabel-files"
_IN_USE = ".finlabel-in-use"
_LITTER = ".DS_Store", "Thumbs.db", "desktop.ini"  # left by file managers


def write(folder: Path) -> None:
    (folder / _IN_USE).unlink(missing_ok=True)  # of the folder that this is a copy of
    listed = {name: _checksum(folder / name) for name in _files(folder)}
    (folder / FILE).write_text(json.dumps(listed, indent=1), encoding="ascii")


def mark_in_use(folder: Path, project_name: str) -> None:
    """So that no other project's export replaces a base that rounds are built on."""
    if (folder / FILE).is_file():
        with suppress(OSError):  # what cannot be written to cannot be replaced either
            (folder / _IN_USE).write_text(project_name, encoding="utf-8")


def require_ours(folder: Path) -> None:
    if (folder / _IN_USE).is_file():
        name = (folder / _IN_USE).read_text(encoding="utf-8", errors="replace")
        raise UserError(
            f"Rounds of the project “{name}” are built on {folder}, and would be lost with it. "
            "Choose another name."
        )
    try:
        listed = dict(json.loads((folder / FILE).read_bytes()))
    except OSError, ValueError, TypeError:
        listed = {}
    for name in _files(folder):
        path = folder / name
        if name not in listed or not path.is_file() or _checksum(path) != listed[name]:
            cause = "has been changed" if name in listed else "FinLabel has no record of writing"
            raise UserError(
                f"{folder} is not replaced, since it holds {name}, which {cause}. Choose another "
                "name, or delete the folder yourself."
            )


def _files(folder: Path) -> Iterator[str]:
    """All but the folders that hold something."""
    for path in folder.rglob("*"):
        is_litter = path.name in _LITTER or path.name.startswith("._")
        is_branch = path.is_dir() and not path.is_symlink() and any(path.iterdir())
        if not (is_litter or is_branch or path == folder / FILE):
            yield path.relative_to(folder).as_posix()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
