"""Automatic backups, and going back to one."""

import shutil
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from annotator.core.project import servers, settings
from annotator.core.project.project import DATABASE, Project
from annotator.errors import Damaged
from annotator.files import published, remove
from annotator.store import backups, sentences, versions
from annotator.store.backups import Backup as Backup
from annotator.store.database import Database
from model_core.errors import UserError

EVERY = timedelta(minutes=15)


def available(folder: Path) -> list[Backup]:
    return backups.available(folder / "backups")


def labels_in(backup: Backup) -> int | None:
    """None if it cannot be read."""
    with closing(Database.file(backup.path)) as database, suppress(UserError):
        return sentences.tally(database).labeled()
    return None


def back_up(project: Project, *, thin: bool = True) -> Backup:
    made = backups.make(project.database, project.backups)
    if thin:
        backups.thin(project.backups)
    return made


def back_up_if_due(project: Project, every: timedelta = EVERY) -> Backup | None:
    """If the project has changed since the last backup, and that is older than `every`."""
    if project.is_read_only:
        return None
    for latest in available(project.folder)[:1]:
        if timedelta() <= datetime.now(UTC) - latest.made_at < every:
            return None
        with closing(Database.file(latest.path)) as copy, suppress(UserError):
            if copy.tick() == project.database.tick():
                return None
    return back_up(project)


def restore(folder: Path, backup: Backup) -> Path:
    """Go back to a backup of a closed project, keeping what it replaces.

    Returns the folder to open.
    Colleagues' work on a server is never rolled back: its backup opens as a new, local project.
    """
    with closing(Database.file(backup.path)) as source:
        versions.check(source)
        if (folder / servers.FILE).is_file():
            copy = folder.with_name(
                f"{folder.name} at {backup.made_at.astimezone():%Y-%m-%d %H-%M-%S}"
            )
            with published(copy) as draft:
                draft.mkdir()
                shutil.copyfile(backup.path, draft / DATABASE)
                old = settings.read(folder)
                settings.update(draft, model=old.model, annotator=old.annotator, people=old.people)
            return copy
        path = folder / DATABASE
        if _keep_current(path, folder / "backups"):
            backups.overwrite(source, path)  # through SQLite, so that an open window sees it whole
        else:
            with published(path, replace=True) as draft:
                shutil.copyfile(backup.path, draft)
    remove(folder / "cache")
    return folder


def _keep_current(path: Path, folder: Path) -> bool:
    """Back the database up; or, if it is past that, set its files aside and return False."""
    if not path.exists():
        return False
    with closing(Database.file(path)) as current, suppress(Damaged):
        if versions.revision(current):
            backups.make(current, folder, before="restore")
            return True
    for file in path.parent.glob(f"{path.name}*"):
        file.rename(folder / f"damaged-{datetime.now():%Y-%m-%d_%H-%M-%S}-{file.name}")
    return False
