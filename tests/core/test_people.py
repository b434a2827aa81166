"""People are told apart by id, whatever they are called."""

from contextlib import closing
from dataclasses import asdict

import pytest

from annotator.core.labeling import agreement, bundles, merging
from annotator.core.labeling.labeler import Labeler
from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import ranking
from annotator.core.project import Project
from annotator.core.transfer import exporting
from annotator.store import sentences
from annotator.store.readers import Overlap
from model_core.errors import UserError
from model_core.texts import sentence_id
from tests.conftest import add, held

ROSE = sentence_id("A rose")


@pytest.fixture(autouse=True)
def same_system_user(monkeypatch):
    monkeypatch.setenv("LOGNAME", "admin")


def names(project):
    project.reload()
    return sorted(agreement.measure(project).people)


@pytest.mark.parametrize("typed", [None, "Sam"])
def test_namesakes_on_a_server_are_two_people(server, tmp_path, typed):
    url = server.new_database()
    with (
        closing(Project.create(tmp_path / "one", server=url)) as one,
        closing(Project.create(tmp_path / "two", server=url)) as two,
    ):
        add(one, [("A rose", "")])
        for desk, value in ((one, 0), (two, 2)):
            desk.configure(annotator=typed)
            Labeler(desk).label(ROSE, value)
        name = typed or "admin"
        assert (held(one, "votes"), names(one)) == ({"A rose": 2}, [name, f"{name} (2)"])
        assert Labeler(one).undo()[1].after.value == 2
        assert Labeler(one).undo() is None


@pytest.mark.parametrize("start", ["new", "handed out", "handed back"])
def test_namesakes_by_bundle_are_two_people(tmp_path, start):
    with closing(Project.create(tmp_path / "home")) as home:
        add(home, [("A rose", "")])
        home.share(overlap=asdict(Overlap(100, 2)))
        Labeler(home).label(ROSE, 0)
        if start == "new":
            add(away := Project.create(tmp_path / "away"), [("A rose", "")])
        elif start == "handed out":
            (bundle,) = bundles.hand_out(home, ["admin"], 1, tmp_path)
            away = merging.start_from(bundle, tmp_path / "away")
        else:
            bundles.hand_back(home, bundle := tmp_path / "copy.finlabel")
            away = merging.start_from(bundle, tmp_path / "away")
        with closing(away):
            Labeler(away).label(ROSE, 2)
            bundles.hand_back(away, tmp_path / "back.finlabel")
        merging.merge_all(home, [tmp_path / "back.finlabel"])
        assert (held(home, "votes"), names(home)) == ({"A rose": 2}, ["admin", "admin (2)"])


def test_a_new_name_keeps_ones_labels_and_a_new_annotator_does_not(project, finlabel):
    add(project, [("A rose", "")])
    id_ = finlabel("next", project.folder).json[0]["id"]

    def votes_after(*flags):
        assert finlabel("configure", project.folder, *flags).code == 0
        return finlabel("label", project.folder, id_, "neutral").json["votes"]

    assert [votes_after(), votes_after("--rename", "one")] == [1, 1]
    assert [votes_after("--annotator", "two"), votes_after("--annotator", "one")] == [2, 2]
    assert names(project) == ["one", "two"]


def test_one_person_can_go_on_from_another_desktop(make_project, server, finlabel):
    url = server.new_database()
    add(office := make_project("office", server=url), [("A rose", "")])
    Labeler(office).label(ROSE, 0)
    laptop = make_project("laptop", server=url)
    assert laptop.my_name == "me (2)"
    laptop.become(laptop.people.known_as("me"))
    assert Labeler(laptop).undo()[0].sentence_id == ROSE


def test_no_reader_of_a_shared_sentence_may_see_the_prediction(project, tmp_path):
    add(project, [("A rose", ""), ("B fell", "")], split="train")

    def may_see(desk):
        candidate = LabelQueue(desk, None, ranking.load(desk)).next(sentences.tally(desk.database))
        return candidate.may_show_prediction

    assert may_see(project)
    project.share(overlap=asdict(Overlap(100, 2)))
    assert not may_see(project)
    (bundle,) = bundles.hand_out(project, ["colleague"], 1, tmp_path)
    with closing(merging.start_from(bundle, tmp_path / "theirs")) as theirs:
        assert not may_see(theirs)


def labeled_elsewhere(bundle, folder, value):
    with closing(merging.start_from(bundle, folder)) as theirs:
        for text in held(theirs):
            Labeler(theirs).label(sentence_id(text), value)
        bundles.hand_back(theirs, back := folder.with_suffix(".finlabel"))
    return back


def test_two_newcomers_who_open_one_bundle_are_two_people(project, tmp_path):
    add(project, [("A rose", "")])
    (bundle,) = bundles.hand_out(project, ["Sam"], 1, tmp_path)
    merging.merge_all(project, [labeled_elsewhere(bundle, tmp_path / f"{n}", n) for n in (0, 2)])
    assert (held(project, "votes"), names(project)) == ({"A rose": 2}, ["Sam", "Sam (2)"])


def test_a_colleague_is_the_same_person_in_their_next_bundle(project, tmp_path):
    add(project, [("A rose", ""), ("B fell", "")])
    for week in ("first", "second"):
        (bundle,) = bundles.hand_out(project, ["Sam"], 1, tmp_path / week)
        merging.merge_all(project, [labeled_elsewhere(bundle, tmp_path / week / "sam", 1)])
    assert (project.tally().labeled(), names(project)) == (2, ["Sam"])


def test_a_shared_sentence_goes_to_its_next_reader_once_it_is_back(project, tmp_path):
    add(project, [("A rose", "")])
    project.set_overlap(100, 2)
    (bundle,) = bundles.hand_out(project, ["Sam"], 1, tmp_path)
    assert not project.pool().among([ROSE])
    merging.merge_all(project, [labeled_elsewhere(bundle, tmp_path / "sam", 1)])
    assert project.pool().among([ROSE])


def test_a_bundle_with_work_that_the_project_lacks_is_never_replaced(project, tmp_path):
    add(project, [("A rose", ""), ("B fell", "negative")])
    (bundle,) = bundles.hand_out(project, ["Sam"], 1, tmp_path)
    returned = labeled_elsewhere(bundle, tmp_path / "sam", 1)
    with pytest.raises(UserError, match="work that this project lacks"):
        bundles.hand_back(project, returned, overwrite=True)
    with pytest.raises(UserError, match="name of a bundle"):
        exporting.export_labels(project, returned, "csv", overwrite=True)
    merging.merge_all(project, [returned])
    assert bundles.hand_back(project, returned, overwrite=True) == 2
