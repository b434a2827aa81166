import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from annotator.core.labeling.labeler import Labeler
from annotator.core.project import Project, backups
from annotator.errors import Damaged, DiskFull
from annotator.store import imports, sentences, tables, versions
from annotator.store.backups import worth_keeping
from annotator.store.database import Database
from model_core.errors import UserError
from model_core.texts import sentence_id
from tests import postgres, samples
from tests.conftest import add


def labels_in(folder):
    with closing(Project(folder)) as project:
        return sentences.tally(project.database).labeled()


def test_the_migrations_give_the_schema_that_the_code_uses(any_project):
    assert versions.revision(any_project.database) == tables.REVISION
    with any_project.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_migration_is_preceded_by_a_backup(project, tmp_path, monkeypatch):
    add(project, samples.sentences(5))
    later = shutil.copytree(versions.MIGRATIONS, tmp_path / "migrations")
    script = f"from alembic import op\nrevision = '9999'\ndown_revision = '{tables.REVISION}'\n"
    (later / "versions" / "9999.py").write_text(
        script + "def upgrade(): op.execute('CREATE TABLE later (x)')"
    )
    monkeypatch.setattr(versions, "MIGRATIONS", later)
    was = tables.REVISION
    monkeypatch.setattr(tables, "REVISION", "9999")
    assert labels_in(project.folder) == 5
    (backup,) = backups.available(project.folder)
    with closing(Database.file(backup.path)) as copy:
        assert (versions.revision(copy), versions.revision(project.database)) == (was, "9999")


def test_a_project_from_a_newer_version_is_left_untouched(project):
    path = project.database.path
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer version"):
        Project(project.folder)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"junk" * 999,
        lambda data: data[:-9000] + b"\xff" * 9000,
    ],
)
def test_a_damaged_project_is_left_untouched_and_can_be_restored(project, spoil):
    add(project, samples.sentences(300))
    backup = backups.back_up(project)
    project.close()
    path = project.database.path
    path.write_bytes(damaged := spoil(path.read_bytes()))
    with pytest.raises(Damaged, match="backup"):
        Project(project.folder)
    assert path.read_bytes() == damaged
    assert labels_in(backups.restore(project.folder, backup)) == 300
    assert [each.read_bytes() for each in project.backups.glob("damaged-*")] == [damaged]


def test_restoring_loses_nothing_that_came_after(any_project):
    add(any_project, [("Sales rose.", "positive"), ("Costs rose.", "")])
    backup = backups.back_up(any_project)
    Labeler(any_project).label(sentence_id("Costs rose."), 0)
    assert labels_in(backups.restore(any_project.folder, backup)) == 1
    if any_project.database.path:
        assert backups.labels_in(backups.available(any_project.folder)[0]) == 2
    else:
        assert sentences.tally(any_project.database).labeled() == 2


def test_a_backup_is_due_only_after_a_change(project):
    add(project, [("Sales rose.", "")])
    assert backups.back_up_if_due(project, timedelta())
    assert not backups.back_up_if_due(project, timedelta())
    Labeler(project).label(sentence_id("Sales rose."), 2)
    assert not backups.back_up_if_due(project)
    assert backups.back_up_if_due(project, timedelta())


def test_backups_thin_out_with_age():
    start, kept = datetime(2027, 1, 1, tzinfo=UTC), set()
    for quarter in range(4 * 24 * 100):
        newest = backups.Backup(start + timedelta(minutes=15 * quarter), Path())
        kept = worth_keeping(sorted({*kept, newest}, reverse=True))
    ages = sorted(newest.made_at - each.made_at for each in kept)
    assert len(ages) < 22
    assert ages[2] == timedelta(minutes=30)
    assert ages[-1] > timedelta(days=60)


def test_a_copy_of_an_open_project_holds_every_label(project, tmp_path):
    add(project, samples.sentences(10))
    (tmp_path / "copy #1?").mkdir()
    shutil.copy(project.database.path, tmp_path / "copy #1?")
    assert labels_in(tmp_path / "copy #1?") == 10


def test_no_password_is_written_into_the_project_folder(make_project, server):
    project = make_project(server=server.new_database())
    add(project, samples.sentences(3))
    backups.back_up(project)
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not any(postgres.PASSWORD.encode() in path.read_bytes() for path in files)
    with pytest.raises(UserError, match="password") as refusal:
        Project(project.folder, "wrong-word")
    assert "wrong-word" not in str(refusal.value)


def test_a_project_opens_on_a_full_disk_even_after_a_broken_import(project, monkeypatch):
    add(project, samples.sentences(5))

    def full(self):
        raise DiskFull("The disk is full.")

    with (
        pytest.raises(DiskFull),
        imports.importing(project.database, "x", "{}", "", project.scheme),
    ):
        monkeypatch.setattr(Database, "writing", full)
    assert labels_in(project.folder) == 5
