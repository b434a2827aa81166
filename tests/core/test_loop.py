import errno
from collections import Counter

import pytest

from annotator.core.labeling.labeler import Labeler
from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import evaluation, models, ranking, rounds, training
from annotator.core.transfer import importing
from annotator.files import remove
from annotator.store import sentences
from annotator.store.sentences import Filter
from model_core import hub
from model_core.errors import UserError
from model_core.neural.model import Model
from model_core.recipe import Recipe
from model_core.texts import sentence_id, split_of
from tests import samples
from tests.conftest import Recording, add, run


def unlabeled(count, seed=0):
    return [(text, "") for text, _ in samples.sentences(count, seed)]


def label_from_truth(project, count):
    queue = LabelQueue(project, "me", ranking.load(project))
    tally = sentences.tally(project.database)
    offered = []
    while len(offered) < count and (candidate := queue.next(tally)):
        tally.apply(
            Labeler(project).label(
                candidate.sentence.id, project.scheme.parse(samples.truth(candidate.sentence.text))
            )
        )
        offered.append(candidate)
    return offered


def test_no_held_out_sentence_is_ever_trained_on_or_picked_by_uncertainty(project):
    add(project, unlabeled(400))
    recording, offered = Recording(), []
    for _ in range(3):
        offered += label_from_truth(project, 50)
        training.train(project, recording)
    assert len(recording.jobs) == 3
    for job in recording.jobs:
        examples, validation, _ = job.args[-3:]
        learned = [*examples.texts, *job.keywords["shortlist"].texts]
        assert {split_of(each.text) for each in learned} == {"train"}
        assert {split_of(each.text) for each in validation.texts} == {"validation"}
    held_out = [candidate for candidate in offered if candidate.sentence.split != "train"]
    assert 15 < len(held_out) < 45
    assert {(candidate.reason, candidate.layers) for candidate in held_out} == {
        ("held out, to score the model", None)
    }
    assert all(
        o.reason.startswith("close call") for o in offered[50:] if o.sentence.split == "train"
    )


def test_a_trained_sentence_never_becomes_held_out_even_after_its_import_is_undone(project):
    rows = samples.sentences(30)
    number = add(project, rows, split="train").number
    training.train(project, run)
    (notice,) = add(project, rows[:10], "again.csv", split="test").remarks.notices
    assert notice.endswith("have been trained on: 10.")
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
    assert len({candidate.sentence.id for candidate in label_from_truth(project, 99)}) == 25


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
        models.active_model(project)


def test_the_default_model_may_be_stood_in_for_but_a_named_one_never(
    make_project, bert, monkeypatch
):
    def only_bert(name):
        if name != hub.FALLBACK_MODEL:
            raise hub.Unavailable(name)
        return bert

    default = make_project("default", model=None)
    named = make_project("named", model=hub.DEFAULT_MODEL)
    monkeypatch.setattr(hub, "fetch", only_bert)
    models.fetch_base(default, run)
    assert (default.settings.base, default.settings.stand_in) == (hub.FALLBACK_MODEL, True)
    with pytest.raises(hub.Unavailable):
        models.fetch_base(named, run)


def test_a_large_pool_is_ranked_by_shortlist_and_swept_once(project, monkeypatch):
    for name, size in (("SHORTLIST", 60), ("_FRESH", 20), ("_SWEPT", 100), ("_SHORTLISTED", 10)):
        monkeypatch.setattr(ranking, name, size)
    monkeypatch.setattr(ranking.shortlist, "__defaults__", (60,))
    add(project, samples.sentences(40, 1) + unlabeled(400), split="train")
    training.train(project, recording := Recording())
    scored = Counter(recording.jobs.pop().keywords["shortlist"].texts)
    assert scored.total() == 60
    while not ranking.sweep(project, recording).swept:
        pass
    scored.update(text for job in recording.jobs for text in job.args[1])
    tally = sentences.tally(project.database)
    assert (len(scored), max(scored.values())) == (tally.sentences - tally.labeled(), 1)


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
