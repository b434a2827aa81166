"""FinLabel replaces only what it wrote, and what a project depends on moves with it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from annotator.core.learning import rounds, training
from annotator.core.project import backups
from annotator.core.transfer import importing
from annotator.store import backups as stored_backups
from tests import samples
from tests.conftest import add, held, run
from tests.permissions import read_only


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def trained(project):
    add(project, samples.sentences(40), split="train")
    training.train(project, run)
    return project


@pytest.mark.parametrize("own", ["train/thesis.csv", "README.md", ".git/HEAD", "train/state.json"])
@pytest.mark.parametrize("was_exported", [False, True])
def test_a_folder_with_anything_of_the_users_is_not_replaced(
    project, finlabel, tmp_path, own, was_exported
):
    add(project, samples.sentences(30))
    out = tmp_path / "data"
    if was_exported:
        assert [finlabel("export", project.folder, out, "--force").code for _ in "12"] == [0, 0]
    (out / own).parent.mkdir(parents=True, exist_ok=True)
    (out / own).write_text("years of work")
    before = contents(out)
    assert own in finlabel("export", project.folder, out, "--force").err
    assert contents(out) == before


def test_neither_an_imported_file_nor_a_strangers_card_is_replaced(project, finlabel, tmp_path):
    add(project, samples.sentences(5), "original.csv")
    (tmp_path / "out.csv.card.md").write_text("mine")
    for name, cause in (("original.csv", "was imported"), ("out.csv", "not FinLabel’s")):
        assert cause in finlabel("export", project.folder, tmp_path / name, "--force").err
    for _ in range(2):  # but an export that has come back is
        assert finlabel("export", project.folder, tmp_path / "sheet.csv", "--force").code == 0
        assert finlabel("import", project.folder, tmp_path / "sheet.csv").code == 0


def test_a_rounds_base_is_not_replaced_by_its_own_project_or_another(
    trained, make_project, finlabel, tmp_path
):
    model = tmp_path / "model"
    assert finlabel("export-model", trained.folder, model).code == 0
    add(other := make_project("other", model=str(model)), samples.sentences(30, 1))
    training.train(other, run)
    other.configure(model=trained.settings.model)
    before = contents(model)
    assert "needs the model" in finlabel("export-model", other.folder, model, "--force").err
    assert "needs the model" in finlabel("history", other.folder, model / "a.csv", "--force").err
    assert "“other”" in finlabel("export-model", trained.folder, model, "--force").err
    assert contents(model) == before


def test_no_output_replaces_an_input_another_output_or_a_projects_file(
    trained, make_project, finlabel, tmp_path
):
    (folder := tmp_path / "in").mkdir()
    source = samples.write_csv(folder / "in.csv", samples.sentences(3))
    os.link(source, alias := tmp_path / "alias.csv")
    before, out = source.read_bytes(), tmp_path / "out.csv"
    for words in (
        (source, "--out", source),
        (source, "--out", alias),
        (folder, "--out", source),
        (source, "--out", out, "--documents", source),
        (source, "--out", out, "--documents", folder / ".." / "out.csv"),
        (source, "--out", make_project("other").backups / "out.csv"),
    ):
        assert finlabel("predict", trained.folder, *words, "--force").code == 1
        assert (source.read_bytes(), out.exists()) == (before, False)


def test_safety_backups_are_never_thinned(project, monkeypatch):
    monkeypatch.setattr(stored_backups, "_KEPT", dict.fromkeys(stored_backups._KEPT, 1))
    old = backups.back_up(project)
    importing.undo_import(project, add(project, samples.sentences(3)).number)
    add(project, samples.sentences(5))
    backups.restore(project.folder, old)
    for _ in range(3):
        backups.back_up(project)
    kept = [(each.before, backups.labels_in(each)) for each in backups.available(project.folder)]
    assert kept == [("", 0), ("restore", 5), ("undo", 3)]


def test_a_project_with_an_adapted_base_works_wherever_it_is_moved(project, finlabel, tmp_path):
    add(project, samples.sentences(160))
    assert finlabel("adapt", project.folder, "--use", "--epochs", 1).code == 0
    assert finlabel("train", project.folder).code == 0
    before = finlabel("evaluate", project.folder).json
    project.close()
    moved = project.folder.rename(tmp_path / "renamed")
    assert finlabel("evaluate", moved).json == before
    assert finlabel("train", moved).json["model"].startswith(str(moved.resolve()))
    assert not [path for path in moved.rglob("*.json") if str(tmp_path) in path.read_text()]


def test_a_base_that_was_moved_can_be_pointed_to(make_project, bert, finlabel, tmp_path):
    project = make_project(model=str(shutil.copytree(bert, tmp_path / "base")))
    add(project, samples.sentences(60))
    training.train(project, run)
    (tmp_path / "base").rename(tmp_path / "elsewhere")
    project.configure(model=None)
    assert "no longer there" in finlabel("evaluate", project.folder).err
    finlabel("configure", project.folder, "--model", tmp_path / "elsewhere")
    assert finlabel("evaluate", project.folder).json["model"] == "round 1"


@pytest.mark.parametrize(
    ("name", "spoil", "report"),
    [
        ("round.json", lambda text: text.replace('"seed"', '"colour": 1, "seed"'), "colour"),
        ("round.json", lambda text: text[:50], "Round 1 cannot be used"),
        ("labels.json", lambda text: text[:50], ""),
    ],
)
def test_a_round_that_is_not_as_written_is_reported_and_still_guards_its_sentences(
    trained, finlabel, name, spoil, report
):
    path = rounds.active(trained).folder(trained) / name
    path.write_text(spoil(path.read_text()))
    status = finlabel("status", trained.folder)
    assert report in status.err
    assert status.json["rounds"] == ("cannot" not in report)
    add(trained, samples.sentences(40), split="test")
    assert set(held(trained, "split").values()) == {"train"}
    assert finlabel("train", trained.folder).json["round"] == 2


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"strategy": "nope"}, "strategy"),
        ({"recipe": {"layers": 2.5}}, "layers"),
        ({"recipe": {"layers": 99}}, "layers"),
        ({"recipe": {"leyers": 2}}, "leyers"),
        ({"blind": "no"}, "blind"),
        ({"format": 99}, "newer version"),
    ],
)
def test_a_bad_setting_is_named_and_refused(project, finlabel, settings, name):
    (project.folder / "desk.json").write_text(json.dumps(settings))
    refusal = finlabel("status", project.folder)
    assert (refusal.code, name in refusal.err) == (1, True)


def test_a_read_only_project_with_a_failed_import_opens_and_exports(project, tmp_path):
    add(project, samples.sentences(9))
    add(project, samples.sentences(5, 1), "failed.csv")
    with closing(sqlite3.connect(project.database.path)) as connection, connection:
        connection.execute("UPDATE imports SET state = 'pending' WHERE id = 2")
    before = contents(project.folder)
    with read_only(project.folder) as finlabel:
        assert finlabel("export", project.folder, tmp_path / "out.jsonl").returncode == 0
        exported = samples.read_jsonl(tmp_path / "out.jsonl")
        assert "read-only" in finlabel("label", project.folder, exported[0]["id"], "neutral").stderr
    assert (len(exported), contents(project.folder)) == (9, before)
