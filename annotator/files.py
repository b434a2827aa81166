"""Writing so that a crash or a full disk leaves either the old thing or the whole new one."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from annotator import manifests
from annotator.errors import AlreadyExists
from model_core.errors import UserError

PARTIAL = ".partial-"  # the prefix of unfinished work, which is safe to delete
_STALE_SECONDS = 6 * 3600


@contextmanager
def published(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """A scratch path to write a file or folder to. It becomes `path` once the block succeeds."""
    path = path.absolute()
    refuse_taken(path, replace=replace)
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        # Not tempfile's, whose owner-only permissions would stay with the result on Windows.
        (scratch := path.with_name(PARTIAL + os.urandom(6).hex())).mkdir()
        cleanup.callback(remove, scratch)
        draft = scratch / path.name
        yield draft
        flush_to_disk(draft)
        refuse_taken(path, replace=replace)  # again, since the work may have taken hours
        if path.is_dir() and not draft.is_dir():
            raise UserError(f"{path} is a folder. Name a file.")
        if _is_empty_folder(path):  # it may be someone's working directory: keep it
            for item in sorted(draft.iterdir()):
                item.rename(path / item.name)
            return
        if path.is_dir():
            path.rename(scratch / f"old-{path.name}")
        elif path.exists() and draft.is_dir():
            raise UserError(f"{path} is a file. Name a folder.")
        draft.replace(path)


@contextmanager
def exported(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """As `published`, for what the user takes away. A folder can later be replaced in its turn."""
    with published(path, replace=replace) as draft:
        yield draft
        if draft.is_dir():
            manifests.write(draft)


def refuse_taken(path: Path, *, replace: bool = False) -> None:
    if not path.exists() or _is_empty_folder(path):
        return
    if not replace:
        raise AlreadyExists(f"{path} already exists.")
    if path.is_dir():
        manifests.require_ours(path)


def copy_folder(source: Path, path: Path) -> None:
    with exported(path) as draft:
        shutil.copytree(source, draft)


def digest_of(path: Path) -> str:
    """Of a file's start and its size. That is enough, and an oversized file is not read."""
    with path.open("rb") as file:
        return blake2b(file.read(2**24), digest_size=8).hexdigest() + str(path.stat().st_size)


def flush_to_disk(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())


def lock(path: Path) -> Any:
    """A lock between processes, which ends with its holder."""
    return FileLock(path)


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    with published(path, replace=True) as draft:
        draft.write_text(json.dumps(value, indent=indent, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)


def remove_stale_drafts(*folders: Path) -> None:
    """What crashes left behind. A recent draft may belong to another process that is running."""
    for folder in folders:
        for draft in folder.glob(f"{PARTIAL}*"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                    remove(draft)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
