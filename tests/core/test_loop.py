import errno
from collections import Counter

import pytest

from annotator.core import evaluation, importing, models, ranking, rounds, schedule, training
from annotator.core.labeling import Labeler
from annotator.core.offers import Offers
from annotator.files import remove
from annotator.store import sentences
from annotator.store.sentences import Filter
from annotator.worker.orders import Train
from model_core import hub
from model_core.errors import UserError
from model_core.neural.model import Model
from model_core.recipe import Recipe
from model_core.texts import sentence_id, split_of
from tests import samples
from tests.conftest import QUICK, add, run


def unlabeled(count, seed=0):
    return [(text, "") for text, _ in samples.sentences(count, seed)]


def label_from_truth(project, count):
    offers = Offers(project, "me", ranking.load(project))
    tally = sentences.tally(project.database)
    offered = []
    while len(offered) < count and (offer := offers.next(tally)):
        tally.apply(
            Labeler(project).label(
                offer.sentence.id, project.scheme.parse(samples.truth(offer.sentence.text))
            )
        )
        offered.append(offer)
    return offered


def test_no_held_out_sentence_is_ever_trained_on_or_picked_by_uncertainty(project):
    add(project, unlabeled(400))
    orders, offered = [], []
    for _ in range(3):
        offered += label_from_truth(project, 50)
        training.train(project, lambda order: orders.append(order) or run(order))
    for order in orders:
        assert isinstance(order, Train)
        assert {
            split_of(each.text) for each in [*order.examples.texts, *order.shortlist.texts]
        } == {"train"}
        assert {split_of(each.text) for each in order.validation.texts} == {"validation"}
    held_out = [offer for offer in offered if offer.sentence.split != "train"]
    assert 15 < len(held_out) < 45
    assert {(offer.reason, offer.layers) for offer in held_out} == {
        ("held out, to score the model", None)
    }
    assert all(
        o.reason.startswith("close call") for o in offered[50:] if o.sentence.split == "train"
    )


def test_a_trained_sentence_never_becomes_held_out_even_after_its_import_is_undone(project):
    rows = samples.sentences(30)
    number = add(project, rows, split="train").number
    training.train(project, run)
    assert add(project, rows[:10], "again.csv", split="test").remarks.counts["notices"] == 10
    importing.undo_import(project, number)
    add(project, rows, "third.csv", split="test")
    assert not sentences.find(project.database, Filter(split="test"))


def test_an_untrained_sentence_takes_the_split_that_an_import_names(project):
    add(project, unlabeled(20))
    add(project, samples.sentences(20), "test.csv", split="test")
    assert sentences.tally(project.database).labeled("test") == 20


def test_a_small_file_can_be_finished(project):
    add(project, unlabeled(25))
    ranking.rank(project, run)
    assert len({offer.sentence.id for offer in label_from_truth(project, 99)}) == 25


def test_who_ranks_variety_then_word_counts_then_the_round(project):
    add(project, unlabeled(200))
    seen = [ranking.rank(project, run)]
    label_from_truth(project, 30)
    seen.append(ranking.rank(project, run))
    training.train(project, run)
    seen.append(ranking.load(project))
    assert [each.model for each in seen] == ["no model yet", "word counts", "round 1"]
    assert len(seen[-1].picks[0].layers) == 6


def test_a_base_with_a_head_ranks_from_the_start_with_a_probe_on_every_layer(
    make_project, tmp_path
):
    project = make_project(
        model=str(samples.tiny_bert(tmp_path / "base", ["positive", "negative", "neutral"]))
    )
    add(project, unlabeled(60))
    ranked = ranking.rank(project, run)
    assert (ranked.model, len(ranked.picks[0].layers)) == ("base model", 6)


def test_a_clearly_worse_round_is_not_promoted_but_can_be_made_active(project):
    add(project, samples.sentences(700))
    good = training.train(project, run)
    project.configure(recipe=Recipe(learning_rate=1e-7, epochs=1))
    bad = training.train(project, run)
    assert (good.promoted, bad.promoted, rounds.active(project)) == (True, False, good)
    fixed, broke = evaluation.changes(
        *(evaluation.held_out(project, run, "validation", r) for r in (good, bad))
    )
    assert len(fixed) > len(broke) + 20
    training.activate(project, run, bad)
    assert rounds.active(project) == bad


def test_an_old_round_gives_up_its_weights_and_comes_back_the_same(project, monkeypatch):
    monkeypatch.setattr(rounds, "_KEPT", 1)
    add(project, samples.sentences(60))
    first = training.train(project, run, seed=3)
    before = (
        (first.folder(project) / rounds.WEIGHTS).read_bytes(),
        evaluation.held_out(project, run, "test", first),
    )
    training.train(project, run)
    assert not first.has_weights(project)
    training.activate(project, run, first)
    assert (first.folder(project) / rounds.WEIGHTS).read_bytes() == before[0]


def test_the_cache_can_be_deleted_at_any_time(project):
    add(project, samples.sentences(40) + unlabeled(40, 1))
    training.train(project, run)
    remove(project.cache)
    assert ranking.rank(project, run).picks


def test_a_full_disk_in_a_round_gives_a_message_and_leaves_no_round(project, monkeypatch, finlabel):
    add(project, samples.sentences(30))

    def full(self, path, thawed):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Model, "save", full)
    assert "disk is full" in finlabel("train", project.folder).err
    assert (list(project.rounds.iterdir()), sentences.tally(project.database).labeled()) == ([], 30)


def test_a_base_that_changed_under_a_round_is_refused(make_project, tmp_path):
    project = make_project(model=str(samples.tiny_bert(tmp_path / "base")))
    add(project, samples.sentences(30))
    training.train(project, run)
    samples.tiny_bert(tmp_path / "base", layers=4)
    with pytest.raises(UserError, match="has changed"):
        models.speaker(project)


def test_the_default_model_may_be_stood_in_for_but_a_named_one_never(make_project, bert):
    def only_bert(name):
        if name != hub.FALLBACK_MODEL:
            raise hub.Unavailable(name)
        return bert

    default = make_project("default", model=None)
    named = make_project("named", model=hub.DEFAULT_MODEL)
    models.fetch_base(default, only_bert)
    assert (default.desk.base, default.desk.stand_in) == (hub.FALLBACK_MODEL, True)
    with pytest.raises(hub.Unavailable):
        models.fetch_base(named, only_bert)


def test_a_large_pool_is_ranked_by_shortlist_and_swept_once(project, monkeypatch):
    for name, size in (("SHORTLIST", 60), ("_FRESH", 20), ("_SWEPT", 100), ("_PROMOTED", 10)):
        monkeypatch.setattr(ranking, name, size)
    monkeypatch.setattr(ranking.shortlist, "__defaults__", (60,))
    add(project, samples.sentences(40, 1) + unlabeled(400), split="train")
    scored = Counter()

    def counting(order):
        scored.update(order.shortlist.texts if isinstance(order, Train) else order.texts)
        return run(order)

    training.train(project, counting)
    assert scored.total() == 60
    while not ranking.sweep(project, counting).swept:
        pass
    tally = sentences.tally(project.database)
    assert (len(scored), max(scored.values())) == (tally.sentences - tally.labeled(), 1)


def test_rounds_fall_due_as_labels_accumulate_and_not_while_paused(project, monkeypatch):
    monkeypatch.setattr(schedule, "on_battery", lambda: False)
    add(project, unlabeled(200), split="train")
    ranking.rank(project, run)

    def step():
        situation = schedule.Situation(
            sentences.tally(project.database), ranking.load(project), 99, 0, True
        )
        return schedule.next_step(project, situation)

    label_from_truth(project, 19)
    assert (step()[0], step()[1].labels_to_go) == (None, 1)
    label_from_truth(project, 1)
    assert step()[0] == "train"
    project.configure(automatic_rounds=False, recipe=QUICK)
    assert step()[0] is None


def test_one_sentence_can_be_good_for_one_company_and_bad_for_another(project):
    text = "Acme sales rose; birch sales fell"
    add(
        project,
        [(text, "positive", "Acme"), (text, "negative", "Birch")],
        header=("text", "label", "target"),
    )
    first, second = sentences.each(
        project.database, [sentence_id(text, "Acme"), sentence_id(text, "Birch")]
    )
    assert (first.value, second.value, first.split) == (2, 0, second.split)


def test_a_near_copy_stays_on_the_side_of_its_original(project):
    add(project, [("Sales rose 4%.", "positive"), ("Sales fell 4%.", "negative")], split="train")
    add(project, [("Margins fell 1%.", "negative")], "test.csv", split="test")
    training.train(project, run)
    add(project, [("Sales rose 5%.", "positive")], "more.csv", split="test")
    add(project, [("Margins fell 2%.", "")], "pool.csv")
    copies = sentences.each(
        project.database, [sentence_id("Sales rose 5%."), sentence_id("Margins fell 2%.")]
    )
    assert split_of("Margins fell 2%.") != "test"
    assert [each.split for each in copies] == ["train", "test"]
