"""Undoing an import takes back what it alone did. These run on SQLite and on PostgreSQL alike."""

from contextlib import closing

import pytest

from annotator.core.labeling import bundles, merging
from annotator.core.labeling.labeler import Labeler
from annotator.core.transfer.importing import import_files, undo_import
from annotator.formats.sources import Source
from annotator.store import annotations, sentences, status
from annotator.store.sentences import Filter
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add, held

ROSE = sentence_id("A rose")
SIGNED = "text", "label", "annotator"


@pytest.fixture
def project(any_project):
    return any_project


def snapshot(project):
    """All that a user can see, but for the numbers of imports."""
    ids = sentences.find(project.database, Filter())
    rows, tally = sentences.rows_of(project.database, ids), sentences.tally(project.database)
    return tally, [
        (each.text, each.split, *each[6:12], [row[2:11] for row in rows[each.id]])
        for each in sentences.each(project.database, ids)
    ]


def test_a_file_and_its_longer_edit_leave_the_edit(project, make_project):
    short = samples.sentences(20)
    longer = [("New at the top.", ""), *short[2:], (short[0][0], "neutral"), short[5]]
    first = add(project, short).number
    add(project, longer)
    undo_import(project, first)
    add(alone := make_project("alone"), longer)
    assert snapshot(project) == snapshot(alone)


def test_a_part_that_brought_nothing_new_stays_when_the_whole_goes(project):
    rows = samples.sentences(20)
    whole, part = add(project, rows).number, add(project, rows[:5]).number
    undo_import(project, whole)
    assert held(project) == {text: project.scheme.parse(label) for text, label in rows[:5]}
    undo_import(project, part)
    assert snapshot(project)[1] == []


@pytest.mark.parametrize("order", [("All", "50"), ("50", "All")])
@pytest.mark.parametrize("undone", ["All", "50"])
def test_either_of_phrasebanks_files_leaves_the_others_labels_and_tier(
    project, tmp_path, order, undone
):
    lines, numbers = ["A rose .@positive", "B fell .@negative"], {}
    for name in order:
        path = tmp_path / f"Sentences_{name}Agree.txt"
        path.write_text("\n".join(lines[: 1 if name == "All" else 2]))
        numbers[name] = import_files(project, [Source(str(path))]).number
    undo_import(project, numbers[undone])
    left = {"A rose .": 50, "B fell .": 50} if undone == "All" else {"A rose .": 100}
    assert held(project, "agreement") == left


def test_a_bundles_successor_keeps_what_both_gave_and_guidelines_follow_them(project, tmp_path):
    add(project, [(text, "") for text, _ in samples.sentences(6)])
    original = project.guideline
    (handed,) = bundles.hand_out(project, ["colleague"], 6, tmp_path)
    with closing(merging.start_from(handed, tmp_path / "theirs")) as theirs:
        theirs.revise_guidelines("Be strict.")
        for count, id_ in enumerate(sentences.find(theirs.database, Filter())[:2], 1):
            Labeler(theirs).label(id_, 2)
            bundles.hand_back(theirs, tmp_path / f"{count}.finlabel")
    merging.merge_all(project, [tmp_path / "1.finlabel", tmp_path / "2.finlabel"])
    first, second = (each.id for each in project.imports[1:])
    undo_import(project, first)
    assert (sentences.tally(project.database).labeled(), project.guideline.text) == (
        2,
        "Be strict.",
    )
    undo_import(project, second)
    assert (sentences.tally(project.database).labeled(), project.guideline) == (0, original)


@pytest.mark.parametrize("is_named_first", [False, True])
def test_undo_restores_splits(project, make_project, is_named_first):
    # On a server, a training label may have been learned by a colleague, and so stays.
    rows = [(text, label * (not project.is_on_server)) for text, label in samples.sentences(40)]
    order = ["test", None] if is_named_first else [None, "test"]
    numbers = {split: add(project, rows, split=split).number for split in order}
    assert set(held(project, "split").values()) == {"test"}
    undo_import(project, numbers["test"])
    add(alone := make_project("alone"), rows)
    assert snapshot(project) == snapshot(alone)


def test_a_longer_file_does_not_revert_its_annotators_later_correction(project):
    add(project, [("A rose", "neutral", "one")], "monday.csv", SIGNED)
    Labeler(project, "one").label(ROSE, 2)
    longer = add(project, [("A rose", "neutral", "one"), ("B", "", "")], "tuesday.csv", SIGNED)
    assert (held(project)["A rose"], longer.added.outdated_labels) == (2, 1)


def test_undoing_a_label_makes_no_lasting_copy_of_the_imported_one(project):
    number = add(project, [("A rose", "neutral", "me")], header=SIGNED).number
    Labeler(project).label(ROSE, 2)
    assert Labeler(project).undo()[1].after.value == 1
    undo_import(project, number)
    assert held(project) == {"A rose": None}
    assert project.pool().among([ROSE])


def test_undoing_ones_decision_leaves_a_colleagues_later_one(project):
    add(project, [("A rose", "")])
    Labeler(project, "one").decide(ROSE, 0)
    Labeler(project, "two").decide(ROSE, 2)
    assert Labeler(project, "one").undo()[1].after.value == 2


def test_one_sentence_with_alternating_labels_is_ordered_once_not_once_a_row(project, monkeypatch):
    ordered, in_order = [], status.in_order
    monkeypatch.setattr(
        status, "in_order", lambda h: ordered.append(len(h := list(h))) or in_order(h)
    )
    rows = [("A rose", ("negative", "positive")[number % 2]) for number in range(1000)]
    add(project, rows)
    add(project, rows[1:-1])
    assert sum(ordered) < 10 * len(rows)
    assert held(project) == {"A rose": 0}
    assert len(annotations.histories(project.database, [ROSE])[ROSE]) == 1998
