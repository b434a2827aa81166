"""A project: a folder with the labels, this desktop's settings, its rounds and its backups."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from annotator import assets
from annotator.core.project import servers, settings
from annotator.core.project.outbox import Outbox
from annotator.core.project.people import People, seat, tidy
from annotator.core.project.settings import LocalSettings
from annotator.errors import DiskFull, ReadOnly
from annotator.files import published, remove, remove_stale_drafts
from annotator.store import (
    annotations,
    backups,
    imports,
    people,
    sentences,
    shared_settings,
    versions,
)
from annotator.store.database import Database
from annotator.store.pool import Pool
from annotator.store.readers import Overlap, Viewer
from annotator.store.records import Annotation, Change, Guideline, Person, Tally
from annotator.store.sentences import Filter
from annotator.store.status import new_id
from model_core import hub, prompts, writing_systems
from model_core.errors import UserError
from model_core.schemes import SENTIMENT, Scheme

DATABASE = "labels.db"
_MARKS = (DATABASE, servers.FILE, settings.FILE)
OWN_NAMES = (*_MARKS, "rounds", "backups", "bases", "studies", "cache", "outbox")


class Project:
    def __init__(self, folder: Path, password: str | None = None) -> None:
        """Open it. `password` is that of its database server, if it has one."""
        if not is_project(folder):
            raise UserError(f"{folder} is not a FinLabel project.")
        self.folder = folder.absolute()
        self.outbox = Outbox(self.folder / "outbox")
        self._scratch: Path | None = None  # stands in for a folder that cannot be written to
        with ExitStack() as on_failure:
            if (folder / servers.FILE).is_file():
                self.database = Database.server(servers.load(folder, password))
            else:
                self.database = Database.file(self._writable_database())
            on_failure.callback(self.close)
            versions.make_current(self.database, self._back_up_before_migrating)
            self.reload()
            imports.recover(self.database, self.scheme)
            self.send(self.outbox.waiting())
            on_failure.pop_all()
        if self._scratch and self.database.path:
            self.database.close()
            self.database = Database.file(self.database.path, read_only=True)
        remove_stale_drafts(self.folder, self.rounds, self.backups, self.cache, self.bases)

    @classmethod
    def create(
        cls,
        folder: Path,
        scheme: Scheme | None = None,
        *,
        model: str | None = None,
        server: str | None = None,
        identity: str | None = None,
    ) -> Self:
        """A new project; or, on a server that holds one already, a new desktop for that one."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} already exists. Choose a new folder, or an empty one.")
        model = model_name(model) if model else None
        url = servers.parse(server) if server else None
        with published(folder) as draft:
            draft.mkdir()
            database = Database.server(url) if url else Database.file(draft / DATABASE, create=True)
            with closing(database):
                if versions.revision(database) is None:
                    chosen = (scheme or SENTIMENT).to_json()
                    name = folder.absolute().name
                    versions.create(
                        database, {"id": identity or new_id(), "name": name, "scheme": chosen}
                    )
                    shared_settings.revise_guidelines(
                        database, assets.text("guidelines.md"), "FinLabel"
                    )
                elif scheme and scheme != (
                    theirs := Scheme.from_json(shared_settings.read(database)["scheme"])
                ):
                    raise UserError(f"That database holds a project that uses {theirs.describe()}.")
            if url:
                servers.save(draft, url)
            settings.update(draft, model=model, people={LocalSettings().person: new_id()})
        return cls(folder, url.password if url else None)

    def reload(self) -> None:
        """Pick up settings that were changed elsewhere."""
        shared = shared_settings.read(self.database)
        self.id: str = shared["id"]
        self.name: str = shared["name"]
        self.notice: str = shared.get("notice", "")  # about the data, for its cards too
        self.scheme = Scheme.from_json(shared["scheme"])
        self.overlap = Overlap(**shared.get("overlap", {}))
        self.requires_agreement: bool = shared.get("requires_agreement", False)
        self.prompt: str = shared.get("prompt") or prompts.DEFAULT_PROMPT
        self.column_types: dict[str, str] = shared.get("column_types", {})  # as imported
        self.guidelines = shared_settings.guidelines(self.database)
        self.imports = imports.finished(self.database)
        self.people = People(people.every(self.database))
        self._seat(settings.read(self.folder))
        vars(self).pop("has_other_script", None)

    def share(self, **values: Any) -> None:
        """Change settings for everyone on the project."""
        shared_settings.write(self.database, **values)
        self.reload()

    def configure(self, **changes: Any) -> None:
        """Change settings for this desktop. Only a new `annotator` asks the database anything."""
        changed = settings.update(self.folder, **changes)
        if "annotator" in changes:
            self._seat(changed)
        else:
            self.settings = changed

    def rename(self, name: str) -> None:
        """Show this desktop's person, and all that they have done, under another name."""
        people.add(self.database, [self.me._replace(name=name, renamed=self.me.renamed + 1)])
        self.people = People(people.every(self.database))
        self.become(self.people.by_id[self.me.id])

    def become(self, person: Person) -> None:
        """Go on here as someone whom the project knows, such as oneself from another computer."""
        others = {name: id_ for name, id_ in self.settings.people.items() if id_ != person.id}
        self.configure(annotator=person.name, people=others | {person.name: person.id})

    def person(self, name: str | None = None) -> Person:
        """This desktop's person; or the one with that name, preferring those who work here."""
        if not (name := tidy(name or "")):
            return self.me
        return self.people.by_id.get(self.settings.people.get(name, "")) or self.people.called(name)

    def enroll(self, joining: Iterable[Person]) -> None:
        people.add(self.database, joining)
        self.people = People(people.every(self.database))

    def send(self, entries: Sequence[Annotation]) -> list[Change | None]:
        """From the outbox to the server."""
        return self.outbox.send(self.database, entries, self.scheme)

    def save(self, entry: Annotation) -> Change:
        return annotations.append(self.database, entry, self.scheme)

    def tally(self) -> Tally:
        return sentences.tally(self.database)

    def outside_state(self) -> tuple[object, ...]:
        """Changes when another process or a colleague has changed anything."""
        files = self.rounds, self.folder / settings.FILE
        times = (path.exists() and path.stat().st_mtime_ns for path in files)
        return self.database.tick() - self.database.writes, *times

    def remember_password(self) -> None:
        servers.remember(self.database.engine.url)

    def set_overlap(self, percent: int | None = None, readers: int | None = None) -> None:
        """Have this share of the sentences labelled by so many people each."""
        percent = self.overlap.percent if percent is None else percent
        readers = self.overlap.readers if readers is None else readers
        if (overlap := Overlap(percent, readers)) != self.overlap:
            self.share(overlap=asdict(overlap))

    def set_prompt(self, prompt: str) -> None:
        """An empty one restores the default."""
        self.share(prompt=prompt.strip() and prompts.checked(prompt))

    def revise_guidelines(self, text: str) -> None:
        shared_settings.revise_guidelines(self.database, text, self.my_name)
        self.guidelines = shared_settings.guidelines(self.database)

    def pool(self, annotator: str | None = None) -> Pool:
        return Pool(self.database, Viewer(self.person(annotator).id, self.overlap))

    @cached_property
    def has_other_script(self) -> bool:
        """Whether most of its text is in a script that English models cannot read."""
        some = sentences.each(self.database, sentences.sample(self.database, Filter(), 200))
        return bool(writing_systems.unreadable_script(hub.PLAIN_BERT, [s.text for s in some]))

    @property
    def my_name(self) -> str:
        """As colleagues see it, with a number if one of them has it too."""
        return self.people.name(self.me.id)

    @property
    def reader(self) -> Viewer:
        return Viewer(self.me.id, self.overlap)

    @property
    def guideline(self) -> Guideline:
        return self.guidelines[-1]

    @property
    def is_on_server(self) -> bool:
        return self.database.path is None

    @property
    def server_name(self) -> str:
        url = self.database.engine.url
        return f"{url.database} at {url.host or 'this computer'}"

    @property
    def is_read_only(self) -> bool:
        return self._scratch is not None

    @property
    def rounds(self) -> Path:
        return self.folder / "rounds"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def cache(self) -> Path:
        return (self._scratch or self.folder) / "cache"

    @property
    def bases(self) -> Path:
        return self.folder / "bases"

    def new_base(self, kind: str) -> Path:
        """Where to keep a model that is about to be made."""
        return self.bases / f"{kind}-{datetime.now():%Y-%m-%d_%H-%M-%S}"

    def close(self) -> None:
        self.database.close()
        if self._scratch:
            remove(self._scratch)

    def _writable_database(self) -> Path:
        """A read-only project may need migrating or clearing up, so a copy of it is read."""
        path = self.folder / DATABASE
        if not path.is_file() or (os.access(path, os.W_OK) and os.access(self.folder, os.W_OK)):
            return path
        self._scratch = Path(tempfile.mkdtemp(prefix="finlabel-"))
        weakref.finalize(self, remove, self._scratch)
        for file in self.folder.glob(
            f"{DATABASE}*"
        ):  # with the journal of a write that was cut off
            shutil.copyfile(file, self._scratch / file.name)
        return self._scratch / DATABASE

    def _back_up_before_migrating(self) -> None:
        if not self.is_read_only:
            backups.make(self.database, self.backups, before="migration")

    def _seat(self, current: LocalSettings) -> None:
        """Adopt this desktop's settings, and make sure that the project knows its person."""
        name = current.person
        id_ = current.people.get(name)
        if id_ not in self.people.by_id:
            with suppress(ReadOnly, DiskFull, OSError):  # the project can still be read
                id_ = seat(self.database, name, id_)
                self.people = People(people.every(self.database))
                current = settings.update(self.folder, people=current.people | {name: id_})
        self.settings = current
        self.me = self.people.by_id.get(id_ or name) or Person(id_ or name, name)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Path, str | None]]:
        """Another process gets a connection of its own."""
        return type(self), (self.folder, self.database.engine.url.password)


def is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in _MARKS)


def model_name(name: str) -> str:
    """A Hub name as it is, or a folder as a path that holds from any working directory."""
    if hub.is_hub_name(name):
        return name
    folder = Path(name).expanduser().resolve()
    hub.require_model_files(folder)
    return str(folder)
