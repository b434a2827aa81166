"""Annotations on their way to a server. Each is on this disk until the server has it, so that the
window need not wait for the link, and a kill loses nothing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from annotator.files import read_json, write_json
from annotator.store import annotations
from annotator.store.database import Database
from annotator.store.records import Annotation, Change
from model_core.schemes import Scheme

_AT_ONCE = 100


class Outbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, entry: Annotation) -> None:
        """Numbered after those that wait, since a clock can go backwards."""
        number = max((int(path.name[:9]) for path in self._files()), default=0) + 1
        write_json(self.folder / f"{number:09d}-{entry.id}.json", entry._asdict())

    def waiting(self) -> list[Annotation]:
        found = []
        for path in self._files():
            with suppress(FileNotFoundError):  # another process has just sent it
                found.append(Annotation(**read_json(path)))
        return found

    def send(
        self, database: Database, entries: Sequence[Annotation], scheme: Scheme
    ) -> list[Change | None]:
        """Returns what each did, or None if its sentence is gone."""
        changes: list[Change | None] = []
        for start in range(0, len(entries), _AT_ONCE):
            some = entries[start : start + _AT_ONCE]
            changes += annotations.append_all(database, some, scheme)
        sent = {entry.id for entry in entries}
        for path in self._files():
            if path.stem.partition("-")[2] in sent:
                with suppress(OSError):  # sending it again would do no harm
                    path.unlink()
        return changes

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]" * 9 + "-*.json"))
