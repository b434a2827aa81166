"""People are told apart by id, whatever they are called."""

from contextlib import closing
from dataclasses import asdict

import pytest

from annotator.core import bundles, merging, ranking, team
from annotator.core.labeling import Labeler
from annotator.core.offers import Offers
from annotator.core.project import Project
from annotator.store import sentences
from annotator.store.readers import Overlap
from model_core.texts import sentence_id
from tests.conftest import add, held

ROSE = sentence_id("A rose")


@pytest.fixture(autouse=True)
def same_system_user(monkeypatch):
    monkeypatch.setenv("LOGNAME", "admin")


def names(project):
    project.reload()
    return sorted(team.measure(project).people)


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
        offer = Offers(desk, None, ranking.load(desk)).next(sentences.tally(desk.database))
        return offer.may_show_prediction

    assert may_see(project)
    project.share(overlap=asdict(Overlap(100, 2)))
    assert not may_see(project)
    (bundle,) = bundles.hand_out(project, ["colleague"], 1, tmp_path)
    with closing(merging.start_from(bundle, tmp_path / "theirs")) as theirs:
        assert not may_see(theirs)
