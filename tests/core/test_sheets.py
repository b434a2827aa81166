"""An export that comes back, edited or not."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt

from annotator.core.labeling.labeler import Labeler
from annotator.core.project import backups
from annotator.core.transfer.exporting import Selection, export_labels
from annotator.core.transfer.importing import import_files, undo_import
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from annotator.formats.writers import FORMATS
from annotator.store import annotations, sentences
from annotator.store.status import standing
from model_core.schemes import SCORE
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add, held

ROSE = sentence_id("A rose")


def edit(path, text="A rose", *, without=(), **cells):
    rows = [row | (cells if row["text"] == text else {}) for row in samples.read_csv(path)]
    names = [name for name in rows[0] if name not in without]
    return samples.write_csv(path, [[row[name] for name in names] for row in rows], names)


def back(project, path, **choices):
    return import_files(project, [Source(str(path), Choices(**choices))])


def said(project):
    history = annotations.histories(project.database, [ROSE])[ROSE]
    return {(project.people.name(e.annotator), e.kind): e.value for e in standing(history).values()}


@pytest.fixture
def export(project, tmp_path):
    add(project, [("A rose", ""), ("B fell", "negative")], split="train")

    def write(name="sheet.csv", format_name=None, **selection):
        chosen = Selection(unlabeled=True, **selection)
        export_labels(project, tmp_path / name, format_name, chosen)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"phrasebank", "prosus"}))
@pytest.mark.parametrize("is_decided", [False, True])
def test_an_unedited_export_changes_nothing_whatever_has_happened_since(
    project, export, name, is_decided
):
    one = Labeler(project, "one")
    one.label(ROSE, 1, 75)
    one.note(ROSE, "check")
    one.flag(ROSE, True)
    if is_decided:
        Labeler(project, "two").label(ROSE, 0)
        Labeler(project).decide(ROSE, 0)
    path = export(f"out{FORMATS[name].suffix}", name)
    for is_stale in (False, True):
        if is_stale:
            one.label(ROSE, 2)
            one.note(ROSE, "")
            one.flag(ROSE, False)
            add(project, [("A rose", ""), ("B fell", "neutral")], split="test")
        before = list(sentences.each(project.database, [ROSE, sentence_id("B fell")]))
        added = back(project, path).added
        assert list(sentences.each(project.database, [each.id for each in before])) == before
        assert (added.labels, added.rows, added.moved) == (0, 0, 0)


def test_a_correction_by_another_copy_of_the_sheet_is_not_reverted(project, export, tmp_path):
    Labeler(project).label(ROSE, 1)
    sheet = export()
    (tmp_path / "returned").mkdir()
    back(
        project, edit(shutil.copyfile(sheet, tmp_path / "returned" / sheet.name), label="positive")
    )
    assert back(project, sheet).added.outdated_labels == 1
    assert held(project)["A rose"] == 2


def test_an_edit_is_applied_once_even_from_another_place(project, export, tmp_path):
    Labeler(project).label(ROSE, 1)
    back(project, sheet := edit(export(), label="positive"))
    Labeler(project).label(ROSE, 0)
    for path in (sheet, shutil.copyfile(sheet, tmp_path / "copy.csv")):
        back(project, edit(path, "B fell", label="neutral"))
        assert held(project) == {"A rose": 0, "B fell": 1}


def test_editing_a_decided_label_is_a_new_decision_that_can_be_undone(project, export):
    for name, value in (("one", 0), ("two", 1)):
        Labeler(project, name).label(ROSE, value)
    Labeler(project, "lead").decide(ROSE, 1)
    outcome = back(project, edit(export(), label="positive"))
    assert said(project) == {("one", "label"): 0, ("two", "label"): 1, ("me", "decision"): 2}
    undo_import(project, outcome.number)
    assert held(project)["A rose"] == 1


def test_a_label_can_be_edited_back_to_an_earlier_value(project, export):
    Labeler(project).label(ROSE, 0)
    Labeler(project).label(ROSE, 2, 66)
    sheet = export()
    for label, value in (("negative", 0), ("positive", 2), ("negative", 0)):
        back(project, edit(sheet, label=label))
        assert (said(project), held(project, "agreement")["A rose"]) == (
            {("me", "label"): value},
            66,
        )


@pytest.mark.parametrize(
    ("cells", "choices", "editor"),
    [({}, {}, "me"), ({}, {"annotator": "two"}, "two"), ({"annotator": "two"}, {}, "two")],
)
def test_an_edit_of_a_colleagues_label_is_the_editors(project, export, cells, choices, editor):
    Labeler(project, "one").label(ROSE, 0)
    outcome = back(project, edit(export(), label="positive", **cells), **choices)
    assert said(project) == {("one", "label"): 0, (editor, "decision"): 2}
    assert f"Edited labels, recorded as {editor}’s: 1." in outcome.remarks.notices


def test_people_who_fill_in_the_same_blank_sheet_each_cast_a_vote(project, export):
    sheet = export()
    for name, label in (("one", "positive"), ("two", "positive"), ("three", "neutral")):
        back(project, edit(sheet, label=label), annotator=name)
    assert said(project) == {("one", "label"): 2, ("two", "label"): 2, ("three", "label"): 1}


def test_editing_ones_own_labels_overrules_nobody(project, export):
    for name in ("me", "one"):
        Labeler(project, name).label(ROSE, 0)
    back(project, edit(export(annotator="me"), label="positive"))
    assert said(project) == {("me", "label"): 2, ("one", "label"): 0}


def test_each_cell_is_edited_by_itself_and_a_deleted_column_says_nothing(project, export):
    who = Labeler(project)
    who.label(ROSE, 0, 50)
    who.note(ROSE, "check")
    who.flag(ROSE, True)
    sheet = export()
    who.label(ROSE, 2, 50)
    back(project, edit(sheet, agreement="100", split="test", flagged="", without=["note"]))
    found = sentences.get(project.database, ROSE)
    assert (found.value, found.agreement, found.split) == (2, 100, "test")
    assert (found.flagged, found.note) == (False, "check")


def test_an_emptied_label_cell_is_reported_and_loses_nothing(project, export):
    outcome = back(project, edit(export(), "B fell", label=""))
    assert (held(project)["B fell"], "Emptied" in outcome.remarks.notices[0]) == (0, True)


def test_a_sheet_brings_back_labels_that_a_restore_took_away(project, export):
    backup = backups.back_up(project)
    Labeler(project, "one").label(ROSE, 2)
    sheet = export()
    backups.restore(project.folder, backup)
    back(project, sheet)
    assert said(project) == {("one", "label"): 2}


def test_another_projects_export_gives_votes_and_no_decision(project, export, make_project):
    Labeler(project, "one").label(ROSE, 2)
    add(other := make_project("other"), [("A rose", "")])
    Labeler(other).label(ROSE, 0)
    back(other, export())
    assert said(other) == {("me", "label"): 0, ("one", "label"): 2}


def test_a_vote_changed_in_label_studio_is_its_annotators(project, export):
    for name in ("one", "two"):
        Labeler(project, name).label(ROSE, 0)
    tasks = json.loads((path := export("out.json")).read_bytes())
    results = (each["result"][0] for each in tasks[0]["annotations"])
    theirs = next(each for each in results if each["meta"]["annotator"] == "two")
    theirs["value"]["choices"] = ["neutral"]
    path.write_text(json.dumps(tasks))
    back(project, path)
    assert said(project) == {("one", "label"): 0, ("two", "label"): 1}


def test_a_mean_score_is_not_taken_for_an_edit(make_project, tmp_path):
    add(project := make_project(scheme=SCORE), [("A rose", "")])
    for name, value in (("one", 0.1), ("two", 0.2), ("three", -0.7)):
        Labeler(project, name).label(ROSE, value)
    export_labels(project, tmp_path / "out.xlsx")
    assert back(project, tmp_path / "out.xlsx").added.labels == 0


def test_guidelines_stay_text_in_the_data_card(project, export):
    project.revise_guidelines('Use <script>alert(1)</script>\n![x](http://example.com/x) & "care"')
    card = export().with_name("sheet.csv.card.md").read_text(encoding="utf-8")
    page = MarkdownIt("commonmark").render(card)
    assert ("<script" in page, "<img" in page, "&lt;script&gt;alert" in page) == (
        False,
        False,
        True,
    )


def test_a_sheet_cut_down_to_id_text_and_label_still_brings_only_its_edits(project, export):
    add(project, [("C rose", "positive")], "more.csv")
    path = export()
    rows = [[row["id"], row["text"], row["label"]] for row in samples.read_csv(path)]
    rows[1][2] = "neutral"
    back(project, samples.write_csv(path, rows, ("id", "text", "label")))
    assert held(project) == {"A rose": None, "B fell": 1, "C rose": 2}
    assert set(held(project, "agreement").values()) == {None}


def test_a_revision_column_that_was_sorted_apart_casts_no_votes(project, export):
    add(project, [("C rose", "positive")], "more.csv")
    rows = samples.read_csv(path := export())
    strayed = [row["finlabel_revision"] for row in rows[1:] + rows[:1]]
    cells = [[*[*row.values()][:-1], cell] for row, cell in zip(rows, strayed, strict=True)]
    result = back(project, samples.write_csv(path, cells, list(rows[0])))
    assert (result.added.labels, max(held(project, "votes").values())) == (0, 1)


def test_a_row_whose_text_was_damaged_is_set_aside_and_not_added_again(
    project, export, make_project
):
    add(project, [("Łódź rose", "neutral")], "more.csv")
    path = export()
    path.write_bytes(path.read_text("utf-8-sig").encode("cp1252", "replace"))
    (cause,) = back(project, path).remarks.set_aside
    assert "line 4: its text or target is not what was exported" in cause
    assert list(held(project)) == ["A rose", "B fell", "Łódź rose"]
    assert back(make_project("other"), path).added.sentences == 3
