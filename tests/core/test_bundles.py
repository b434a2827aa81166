import gzip
import itertools
from contextlib import closing
from dataclasses import asdict

import pytest

from annotator.core.labeling import agreement, bundles, merging
from annotator.core.labeling.labeler import Labeler
from annotator.store import annotations, sentences
from annotator.store.readers import Overlap
from annotator.store.sentences import Filter
from model_core.errors import UserError
from model_core.schemes import FIVE_CLASS
from tests import samples
from tests.conftest import add


def record(project):
    ids = sentences.find(project.database, Filter(state="annotated"))
    said = {
        e._replace(import_id=None)
        for history in annotations.histories(project.database, ids).values()
        for e in history
    }
    return said, {s[:4] + s[6:] for s in sentences.each(project.database, ids)}


@pytest.fixture
def returned(project, tmp_path):
    """Three people's bundles, back from their own desktops. The third always says neutral."""
    add(project, [(text, "") for text, _ in samples.sentences(80)])
    project.share(overlap=asdict(Overlap(40, 3)))
    paths = []
    for number, bundle in enumerate(
        bundles.hand_out(project, ["one", "two", "three"], 15, tmp_path / "out")
    ):
        with closing(merging.start_from(bundle, tmp_path / f"desk{number}")) as theirs:
            assert (theirs.id, theirs.guideline, record(theirs)) == (
                project.id,
                project.guideline,
                (set(), set()),
            )
            for each in sentences.each(theirs.database, sentences.find(theirs.database, Filter())):
                Labeler(theirs).label(each.id, 0)  # and then thinks again
                Labeler(theirs).label(
                    each.id, 1 if number == 2 else theirs.scheme.parse(samples.truth(each.text))
                )
            paths.append(tmp_path / f"back{number}.finlabel")
            assert bundles.hand_back(theirs, paths[-1]) == 15
    return paths


def test_merging_gives_one_result_in_any_order_however_often(project, returned, make_project):
    merging.merge_all(project, returned)
    for number, order in enumerate(itertools.permutations(returned)):
        other = make_project(f"other{number}")
        added = merging.merge_all(other, [*order, order[0]])
        assert added[-1].labels == 0
        assert record(other) == record(project)


def test_merging_keeps_who_said_what(returned, make_project, server):
    any_project = make_project("shared", server=server.new_database())
    merging.merge_all(any_project, returned)
    measured = agreement.measure(any_project)
    assert {
        name: person.classes.total() for name, person in measured.people.items()
    } == dict.fromkeys(("one", "two", "three"), 15)
    assert {(p.first, p.second): p.same for p in measured.pairs}["one", "two"] == 1
    assert measured.items > 3
    assert measured.alpha < 1


def test_sentences_in_a_bundle_are_not_offered_at_home(project, tmp_path):
    add(project, [(text, "") for text, _ in samples.sentences(10)], split="train")
    bundles.hand_out(project, ["one"], 6, tmp_path / "out")
    assert len(project.pool().after(-1, "train", 99)) == 4


def test_a_cut_short_or_foreign_bundle_changes_nothing(project, returned, make_project, tmp_path):
    lines = gzip.decompress(returned[1].read_bytes()).splitlines(keepends=True)
    for content in (
        returned[1].read_bytes()[:-40],
        gzip.compress(b"".join(lines[:-1])),
        b"text,label\n",
    ):
        (tmp_path / "bad.finlabel").write_bytes(content)
        with pytest.raises(UserError, match="not a whole"):
            merging.merge_all(project, [returned[0], tmp_path / "bad.finlabel"])
    assert record(project) == (set(), set())
    with pytest.raises(UserError, match="unlike this project"):
        merging.merge_all(make_project("five", FIVE_CLASS), returned)


def test_another_projects_guidelines_are_taken_only_when_asked_for(
    project, make_project, finlabel, tmp_path
):
    add(other := make_project("other"), [("A rose", "positive")])
    other.revise_guidelines("Theirs.")
    project.revise_guidelines("Ours.")
    bundles.hand_back(other, bundle := tmp_path / "other.finlabel")
    assert "--guidelines" in finlabel("merge", project.folder, bundle).err
    assert record(project) == (set(), set())
    for whose, text in (("ours", "Ours."), ("theirs", "Theirs.")):
        assert finlabel("merge", project.folder, bundle, "--guidelines", whose).code == 0
        assert finlabel("guidelines", project.folder).json["text"] == text
    finlabel("imports", project.folder, "--undo", 2)
    assert finlabel("guidelines", project.folder).json["text"] == "Ours."
    assert sentences.tally(project.database).labeled() == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"A rose", b"x" * 20_000, "length <= 10000"),
        (b"A rose", b"x" * 50_000_000, "past the limit"),
        (b"A rose", b"A\\u0000", "not a whole"),
        (b'"rows":', b'"deep":' + b"[" * 100_000 + b'"rows":', "not a whole"),
        (b'"value":2.0', b'"value":"2"', "not a whole"),
        (b'"value":2.0', b'"value":2.0,"prediction":"oops"', "not a whole"),
        (b'"finlabel_bundle":2', b'"finlabel_bundle":99', "newer version"),
    ],
    ids=range(7),
)
def test_a_bundle_with_unfit_contents_is_refused(project, finlabel, tmp_path, old, new, cause):
    add(project, [("A rose", "positive")])
    bundles.hand_back(project, path := tmp_path / "a.finlabel")
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(old, new), 1))
    assert cause in finlabel("merge", project.folder, path).err
    assert cause in finlabel("join", tmp_path / "new", path).err
    assert not (tmp_path / "new").exists()
