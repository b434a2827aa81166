"""A project: a folder with the labels, this desktop's settings, its rounds and its backups."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from annotator import assets
from annotator.core import desk, servers
from annotator.files import published, remove_stale_drafts
from annotator.store import backups, imports, settings, versions
from annotator.store.database import Database
from annotator.store.pool import Overlap, Pool
from annotator.store.status import new_id
from model_core import hub
from model_core.errors import UserError
from model_core.schemes import SENTIMENT, Scheme

DATABASE = "labels.db"
_MARKS = (DATABASE, servers.FILE, "desk.json")


class Project:
    def __init__(self, folder: Path, password: str | None = None) -> None:
        """Open it. `password` is that of its database server, if it has one."""
        self.folder = folder.absolute()
        if (folder / servers.FILE).is_file():
            self.database = Database.server(servers.load(folder, password))
        elif is_project(folder):
            self.database = Database.file(self.folder / DATABASE)
        else:
            raise UserError(f"{folder} is not a FinLabel project.")
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            versions.make_current(self.database, lambda: backups.make(self.database, self.backups))
            self.reload()
            imports.recover(self.database, continuous=self.scheme.continuous)
            on_failure.pop_all()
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
                    chosen = asdict(scheme or SENTIMENT)
                    name = folder.absolute().name
                    versions.create(
                        database, {"id": identity or new_id(), "name": name, "scheme": chosen}
                    )
                    settings.revise_guidelines(database, assets.text("guidelines.md"), "FinLabel")
                elif scheme and scheme != (
                    theirs := Scheme.stored(settings.read(database)["scheme"])
                ):
                    raise UserError(f"That database holds a project that uses {theirs.describe()}.")
            if url:
                servers.save(draft, url)
            desk.update(draft, model=model)
        return cls(folder, url.password if url else None)

    def reload(self) -> None:
        """Pick up settings that were changed elsewhere."""
        shared = settings.read(self.database)
        self.id: str = shared["id"]
        self.name: str = shared["name"]
        self.notice: str = shared.get("notice", "")  # about the data, for its cards too
        self.scheme = Scheme.stored(shared["scheme"])
        self.overlap = Overlap(**shared.get("overlap", {}))
        self.requires_agreement: bool = shared.get("requires_agreement", False)
        self.guideline = settings.guidelines(self.database)[-1]
        self.desk = desk.read(self.folder)

    def share(self, **values: Any) -> None:
        """Change settings for everyone on the project."""
        settings.write(self.database, **values)
        self.reload()

    def configure(self, **changes: Any) -> None:
        """Change settings for this desktop."""
        self.desk = desk.update(self.folder, **changes)

    def revise_guidelines(self, text: str) -> None:
        self.guideline = settings.revise_guidelines(self.database, text, self.desk.person)

    def pool(self, annotator: str | None = None) -> Pool:
        return Pool(self.database, annotator or self.desk.person, self.overlap)

    @property
    def rounds(self) -> Path:
        return self.folder / "rounds"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def bases(self) -> Path:
        return self.folder / "bases"

    def new_base(self, kind: str) -> Path:
        """Where to keep a model that is about to be made."""
        return self.bases / f"{kind}-{datetime.now():%Y-%m-%d_%H-%M-%S}"

    def refuse_inside(self, path: Path) -> None:
        """No output may replace the project's own files, even when told to replace."""
        target, home = path.resolve(), self.folder.resolve()
        own = (*_MARKS, self.rounds.name, self.backups.name, self.bases.name)
        if home.is_relative_to(target) or any(target.is_relative_to(home / name) for name in own):
            raise UserError(f"{path} belongs to the project itself. Choose another place.")

    def close(self) -> None:
        self.database.close()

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
