"""These run on SQLite and on PostgreSQL alike."""

from contextlib import closing
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.labeling.labeler import Labeler
from annotator.core.project import Project
from annotator.store import annotations, sentences
from annotator.store.readers import Overlap
from annotator.store.records import Annotation
from annotator.store.sentences import Filter
from model_core.errors import UserError
from model_core.texts import sentence_id
from tests import samples
from tests.conftest import add

ROSE, FELL = sentence_id("Sales rose."), sentence_id("Ölpreis fell 5%.")


@pytest.fixture
def project(any_project):
    add(
        any_project,
        [("Sales rose.", ""), ("Ölpreis fell 5%.", ""), ("売上高は増加した", "positive")],
        split="train",
    )
    return any_project


def state(project, id_=ROSE):
    return sentences.get(project.database, id_)


def test_a_label_is_committed_with_its_circumstances(project):
    Labeler(project).label(ROSE, 2, 75)
    with closing(Project(project.folder, project.database.engine.url.password)) as again:
        assert state(again)[6:9] == (2, 75, "stated")
        (entry,) = annotations.histories(again.database, [ROSE])[ROSE]
    assert (project.people.name(entry.annotator), entry.guideline) == ("me", project.guideline.id)


def test_a_level_that_nobody_gave_is_not_stated(project):
    assert Labeler(project).label(ROSE, 2).after.agreement is None


def test_a_tie_is_no_label_until_it_is_decided_and_the_votes_stay(project):
    Labeler(project, "a").label(ROSE, 2)
    assert Labeler(project, "b").label(ROSE, 0).after.tied
    assert list(sentences.find(project.database, Filter(state="tied"))) == [ROSE]
    assert sentences.tally(project.database).ties == 1
    decided = Labeler(project, "c").correct(state(project), 0).after
    assert (decided.value, decided.votes, decided.decided, decided.agreement) == (0, 2, True, None)
    assert Labeler(project, "c").undo()[1].after.tied


def test_a_person_corrects_an_imported_label_rather_than_tying_with_it(project):
    after = Labeler(project).label(sentence_id("売上高は増加した"), 1).after
    assert (after.value, after.votes) == (1, 1)


def test_undo_walks_back_through_any_acts_and_erases_nothing(project):
    who = Labeler(project)
    acts = {
        "label": lambda id_, n: who.label(id_, n, 66),
        "skip": lambda id_, n: who.skip(id_),
        "flag": lambda id_, n: who.flag(id_, bool(n)),
        "note": lambda id_, n: who.note(id_, "x" * n),
        "decide": who.decide,
    }

    @given(
        st.lists(
            st.tuples(
                st.sampled_from(sorted(acts)), st.sampled_from([ROSE, FELL]), st.integers(0, 2)
            ),
            max_size=4,
        )
    )
    def check(steps):
        tally, before = sentences.tally(project.database), []
        for name, id_, number in steps:
            before.append(state(project, id_)._replace(changed_at=None))
            tally.apply(acts[name](id_, number))
        assert +tally.labels == sentences.tally(project.database).labels
        recorded = sum(map(len, annotations.histories(project.database, [ROSE, FELL]).values()))
        assert [who.undo()[1].after._replace(changed_at=None) for _ in steps] == before[::-1]
        assert sum(
            map(len, annotations.histories(project.database, [ROSE, FELL]).values())
        ) == recorded + len(steps)
        assert who.undo() is None

    check()


def test_undo_survives_a_clock_that_goes_backwards(project, monkeypatch):
    Labeler(project).label(ROSE, 2)
    monkeypatch.setattr(annotations.time, "time", lambda: 5.0)
    Labeler(project).label(FELL, 0)
    assert Labeler(project).undo()[0].sentence_id == FELL


def test_an_annotation_sent_twice_is_stored_once(project):
    for _ in range(2):
        annotations.append(
            project.database, Annotation(ROSE, "same", "me", "label", 2), project.scheme
        )
    assert len(annotations.histories(project.database, [ROSE])[ROSE]) == 1


def test_a_project_can_insist_on_agreement(project):
    project.share(requires_agreement=True)
    with pytest.raises(UserError, match="agreement"):
        Labeler(project).label(ROSE, 2)


@pytest.mark.parametrize(
    ("search", "found"),
    [("SALES", 1), ("fell 5%", 1), ("%", 1), ("_", 0), ("売上", 1), ("Ölpreis", 1), ("'; --", 0)],
)
def test_search_takes_its_words_literally(project, search, found):
    assert len(sentences.find(project.database, Filter(search))) == found


def test_sorting_puts_the_unlabelled_last_either_way(project):
    Labeler(project).label(FELL, 0)
    for descending in (False, True):
        assert (
            sentences.find(project.database, Filter(), "value", descending=descending)[-1] == ROSE
        )


def test_nobody_is_served_what_a_colleague_has_open(project):
    mine, theirs = project.pool("me"), project.pool("them")
    assert mine.claim([ROSE]) == {ROSE}
    assert not theirs.claim([ROSE])
    assert list(theirs.among([ROSE, FELL])) == [FELL]
    mine.release()
    assert theirs.claim([ROSE]) == {ROSE}


def test_the_shared_part_goes_to_as_many_people_as_asked(project):
    project.share(overlap=asdict(Overlap(100, 2)))
    Labeler(project, "a").label(ROSE, 2)
    assert [each.id for each in project.pool("b").awaiting_another_reader(9)] == [ROSE]
    assert not project.pool("a").among([ROSE])
    Labeler(project, "b").label(ROSE, 2)
    assert not project.pool("c").among([ROSE])


@pytest.mark.parametrize("order", ["position", "text", "value"])
@pytest.mark.parametrize("descending", [False, True])
def test_a_large_pool_read_in_stretches_lists_as_a_small_one(
    project, monkeypatch, order, descending
):
    add(project, [(text, label * (len(text) % 2)) for text, label in samples.sentences(120)])
    listings = []
    for stretch in (10_000, 7):
        monkeypatch.setattr(sentences, "_STRETCH", stretch)
        found = sentences.find(
            project.database, sentences.Filter("a"), order, descending=descending
        )
        listings.append((found, sentences.sample(project.database, sentences.Filter(), 50)))
    assert listings[0] == listings[1]
    assert len(listings[0][1]) == 50 < len(listings[0][0])
