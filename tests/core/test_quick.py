"""The quick learner: it orders the queue, estimates accuracy, and teaches rounds."""

import json
from collections import Counter

import numpy as np
import pytest

from annotator.core.learning import (
    advice,
    leaks,
    models,
    quick,
    quick_jobs,
    ranking,
    rounds,
    training,
)
from annotator.core.learning.quick import QuickLearner
from annotator.core.project import Project, overview
from annotator.core.transfer.importing import undo_import
from annotator.store import sentences
from annotator.store.records import Tally
from annotator.store.sentences import Filter
from model_core import hub
from model_core.errors import UserError
from model_core.estimation import ExpectedAccuracy
from model_core.schemes import SCORE
from tests import samples
from tests.conftest import Recording, add, held, run
from tests.core.test_loop import unlabeled
from tests.core.test_scheduler import Laptop


@pytest.fixture(autouse=True)
def tiny_quick_learner(bert, monkeypatch):
    monkeypatch.setattr(hub, "QUICK_MODEL", str(bert))


@pytest.fixture
def helpful(monkeypatch):
    monkeypatch.setattr(quick_jobs, "HELPFUL", -1)


@pytest.fixture
def started(project):
    add(project, samples.sentences(60, 1), "labeled.csv", split="train")
    add(project, unlabeled(400))
    return project


def test_it_refits_after_every_label_and_nothing_else_ranks(project):
    add(project, unlabeled(300), split="train")
    laptop = Laptop(project)
    assert laptop.catch_up() == ["rank"]
    assert laptop.scheduler.refit(run) is None  # it has only read ahead
    laptop.label(12)
    orders = []
    for _ in range(3):
        assert (laptop.catch_up(), laptop.scheduler.is_refit_due) == ([], True)
        orders.append(laptop.scheduler.refit(run).picks)
        assert not laptop.scheduler.is_refit_due
        laptop.label(1)
        assert sentences.get(project.database, orders[-1][0].id).votes == 1
    assert orders[0] != orders[1] != orders[2]
    assert orders[0][0].reason.startswith("close call")
    assert ranking.load(project).model == "quick learner"


def test_once_there_is_a_round_the_picks_show_its_layers(started):
    training.train(started, run)
    found = QuickLearner(started).refit(run)
    assert (found.model, np.shape(found.picks[0].layers)) == ("round 1", (6, 3))


def test_the_estimate_starts_at_thirty_labels_and_is_in_the_status(project):
    rows = samples.sentences(30, 1)
    add(project, [*rows[:29], *unlabeled(200)], split="train")
    assert QuickLearner(project).refit(run).estimate is None
    add(project, samples.sentences(40, 1)[29:], "more.csv", split="train")
    estimate = QuickLearner(project).refit(run).estimate
    assert 0 <= estimate.low < estimate.accuracy < estimate.high <= 1
    assert overview.status(project)["estimate"] == estimate._asdict()


def test_it_teaches_only_unlabelled_training_sentences_which_then_count_as_learned(
    started, helpful
):
    trained = training.train(started, run)
    taught = [each.text for each in rounds.lessons_in(trained.folder(started)).texts]
    splits, values = held(started, "split"), held(started)
    assert trained.taught == len(taught) > 200
    assert {(splits[text], values[text]) for text in taught} == {("train", None)}
    assert started.tally().labeled() == 60  # a lesson is no label

    add(started, [(taught[0].upper(), "neutral"), (taught[1], "neutral")], "late.csv", split="test")
    assert not sentences.find(started.database, Filter(split="test", state="labeled"))
    assert leaks.of_round(started, trained).covers(taught).all()


def test_a_taught_round_is_trained_again_to_the_same_weights(started, helpful):
    trained = training.train(started, run)
    path = trained.folder(started) / rounds.WEIGHTS
    before = path.read_bytes()
    path.unlink()
    started.configure(quick_learner=False)
    training.ensure_weights(started, run, trained)
    assert path.read_bytes() == before


def test_a_base_that_does_as_well_alone_is_not_taught_and_picks_its_own_labels(
    started, monkeypatch
):
    monkeypatch.setattr(quick_jobs, "HELPFUL", 1)
    assert training.train(started, run).taught == 0
    assert QuickLearner(started).refit(run).is_quick
    training.train(started, run)
    by_round, refitted = ranking.load(started), QuickLearner(started).refit(run)
    assert (by_round.model, by_round.is_quick) == ("round 2", False)
    assert refitted.picks == by_round.picks
    assert refitted.estimate
    Laptop(started).catch_up()
    assert not ranking.load(started).is_quick


def test_it_is_left_out_when_turned_off_for_scores_and_with_many_labels(
    started, make_project, monkeypatch
):
    assert quick.is_in_use(started, started.tally())
    scores = make_project("scores", SCORE)
    assert not quick.is_in_use(scores, scores.tally())
    monkeypatch.setattr(quick, "MAX_LABELS", 60)
    training.train(started, run)
    assert (ranking.load(started).model, ranking.load(started).is_quick) == ("round 1", False)
    monkeypatch.setattr(quick, "MAX_LABELS", 61)
    started.configure(quick_learner=False)
    assert not quick.is_in_use(started, started.tally())


def test_the_prompt_is_checked_and_changes_what_is_read(started):
    def first_picks():
        return {pick.id for pick in QuickLearner(started).refit(run).picks[:5]}

    before = first_picks()
    with pytest.raises(UserError, match="<mask> once"):
        started.set_prompt("Is this good?")
    started.set_prompt("Orders <mask> again.")
    assert first_picks() != before
    started.set_prompt("")
    assert first_picks() == before


def test_next_loads_no_model_until_there_is_a_new_label(started):
    quick.current_ranking(started, recording := Recording(), 5)
    quick.current_ranking(started, recording, 5)
    assert len(recording.jobs) == 1
    add(started, samples.sentences(3, 7), "more.csv", split="train")
    quick.current_ranking(started, recording, 5)
    assert len(recording.jobs) == 2


def test_a_simulation_reports_the_quick_learner_and_the_estimate(finlabel, bert, tmp_path):
    rows = samples.sentences(400)
    pool, test = (samples.write_csv(tmp_path / f"{n}.csv", rows[n : n + 300]) for n in (0, 300))
    words = "simulate", pool, "--test", test, "--budget", 50, "--model", bert, "--paused"
    (point,) = finlabel(*words).json["curve"]
    assert set(point["quick"]) == {"accuracy", "macro_f1"}
    assert point["estimate"]["low"] < point["estimate"]["accuracy"] < point["estimate"]["high"]


def test_a_project_where_bert_stood_in_keeps_bert(project):
    (project.folder / "desk.json").write_text(json.dumps({"model": None, "stand_in": True}))
    project.configure(blind=True)
    reopened = Project(project.folder)
    assert reopened.settings.base == hub.PLAIN_BERT
    reopened.close()


def test_text_in_another_script_gets_a_multilingual_encoder_whatever_the_base(project):
    add(project, samples.sentences(10))
    assert models.quick_encoder(project) == hub.QUICK_MODEL
    number = add(
        project, [(f"売上高は{n}億円増加しました。", "") for n in range(60)], "ja.csv"
    ).number
    assert models.quick_encoder(project) == hub.MULTILINGUAL_MODEL
    undo_import(project, number)
    assert models.quick_encoder(project) == hub.QUICK_MODEL
    models.choose_base(project, "google-bert/bert-base-multilingual-cased")
    assert models.quick_encoder(project) == hub.MULTILINGUAL_MODEL


def test_another_kind_of_base_is_advised_only_for_a_clear_lead(started, tmp_path, monkeypatch):
    roberta = str(samples.tiny_bert(tmp_path / "roberta", kind="roberta"))

    def advised(lead):
        monkeypatch.setattr(quick_jobs, "lead", lambda *_: lead)
        training.train(started, run)
        return overview.status(started)["better_base"]

    assert advised(0.2) is None  # its encoder is of the base's own kind
    monkeypatch.setattr(hub, "QUICK_MODEL", roberta)
    assert (advised(0.03), advised(0.2)) == (None, roberta)
    models.choose_base(started, roberta)
    assert overview.status(started)["better_base"] is None


@pytest.mark.parametrize(
    ("gain", "rarest", "said"),
    [
        (0.031, 30, "Another 130 labels should add about 3 points."),
        (0.002, 30, "stopped paying"),
        (0.002, 4, "“negative” from only 4"),
    ],
)
def test_the_advice_on_stopping_follows_the_estimate(project, gain, rarest, said):
    tally = Tally(labels=Counter({("train", 0): rarest, ("train", 1): 50, ("train", 2): 50}))
    assert said in advice.when_to_stop(project, [], tally, ExpectedAccuracy(0.8, 0.7, 0.9, gain))


def test_earlier_estimates_are_kept_for_the_curve_unless_their_labels_were_undone(project):
    kept, estimate = ranking.Ranking(), ExpectedAccuracy(0.8, 0.7, 0.9, 0.01)
    for labels in [*range(30, 50), 39]:
        kept = kept.estimated(labels, estimate)
    ranking.save(project, kept)
    assert ranking.load(project).earlier == [(30, estimate), (35, estimate)]
