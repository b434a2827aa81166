"""Near-copies share a split, and nothing that was learned from is scored."""

import json
from collections import Counter
from itertools import chain

import pytest

from annotator.core.learning import evaluation, leaks, training
from annotator.core.transfer.importing import import_files
from annotator.formats.layout import Choices
from annotator.formats.sources import Source
from model_core import hub
from model_core.learned import Learned
from tests import samples
from tests.conftest import add, held, run

FORMS = ["{}", "UPDATE 2-{}", "Exclusive: {} - sources", "{} https://example.com/a", "RT @x: {}"]


@pytest.mark.parametrize("forms", [FORMS, FORMS[1:]])
@pytest.mark.parametrize("together", [True, False])
def test_reissues_share_their_storys_split_in_one_import_or_several(any_project, forms, together):
    stories = samples.stories(100)
    files = [[(form.format(story), "") for story in stories] for form in forms]
    for rows in [list(chain(*files))] if together else files:
        add(any_project, rows)
    split_of = held(any_project, "split")
    splits = Counter(frozenset(split_of[form.format(s)] for form in forms) for s in stories)
    assert {len(each) for each in splits} == {1}
    assert min(splits.values()) > 3 < len(splits) + 1


def test_templated_text_gets_a_usable_split_and_is_scored(project):
    rows = [
        (f"Net income {n} vs {n * 7 % 500}", ("negative", "positive")[n % 2]) for n in range(500)
    ]
    add(project, rows)
    sizes = Counter(held(project, "split").values())
    assert 30 < sizes["test"] < 70 > sizes["validation"] > 30
    done = training.train(project, run)
    assert len(evaluation.held_out(project, run, "test", done).truth) == sizes["test"]


def test_copies_that_were_made_test_before_training_keep_their_split_and_are_not_scored(
    project, finlabel
):
    rows = samples.sentences(60)
    add(project, rows[:40], split="train")
    copies = [(f"FLASH: {text.upper()}", label) for text, label in rows[:10]]
    for split, fair in (("test", rows[40:50]), ("validation", rows[50:])):
        outcome = add(project, [(f"{t} {split}", label) for t, label in copies] + fair, split=split)
        assert "resemble training ones" in outcome.remarks.notices[0]
    assert training.train(project, run).validation_labels == 10
    scored = finlabel("evaluate", project.folder)
    assert (scored.json["n"], scored.json["left_out"], "Left out" in scored.err) == (10, 10, True)
    assert Counter(held(project, "split").values())["test"] == 20


def test_copies_of_what_a_round_learned_do_not_become_held_out(project):
    add(project, rows := samples.sentences(30), split="train")
    training.train(project, run)
    add(project, [(f"{text.upper()} (Reuters)", label) for text, label in rows], split="test")
    assert set(held(project, "split").values()) == {"train"}


def test_a_test_set_imported_again_as_train_is_reported_as_moved(project):
    add(project, rows := samples.sentences(12), split="test")
    outcome = add(project, rows, split="train")
    assert "Moved to another split: 12 sentences" in str(outcome)
    assert outcome.remarks.notices[0] == "Sentences moved from test to train: 12."


@pytest.mark.parametrize("maker", ["adapt", "tune", "export-model"])
def test_what_a_base_learned_is_not_scored_in_any_project(
    project, make_project, finlabel, tmp_path, maker
):
    rows, base = samples.sentences(150), tmp_path / "base"
    add(project, rows[:110], split="train")
    if maker == "adapt":
        base = finlabel("adapt", project.folder, "--epochs", 1).json["folder"]
    elif maker == "tune":
        flags = "--out", base, "--model", project.settings.base, "--epochs", 1
        assert finlabel("embeddings", "tune", "polarity", project.folder, *flags).code == 0
    else:
        training.train(project, run)
        assert finlabel("export-model", project.folder, base).code == 0
    other = make_project("other")
    add(other, rows[:10] + rows[110:120], split="test")
    add(other, rows[120:], "train.csv", split="train")
    other.configure(model=str(base))
    tested = evaluation.held_out(other, run, "test", training.train(other, run))
    assert {each.text for each in tested.sentences} == {text for text, _ in rows[110:120]}
    (notice,) = add(other, rows[10:20], "more.csv", split="test").remarks.notices
    assert notice.endswith("have been trained on: 10.")


def test_finbert_is_not_scored_on_phrasebanks_own_files(project, tmp_path):
    (path := tmp_path / "Sentences_50Agree.txt").write_text("A rose .@positive\nB fell .@negative")
    import_files(project, [Source(str(path), Choices(split="test"))])
    add(project, [("C is mine", "neutral")], split="test")
    sizes = [len(leaks.fair(project, "test", Learned(), base)) for base in (hub.DEFAULT_MODEL, "x")]
    assert sizes == [1, 3]


def test_an_encoder_tuned_on_a_sets_only_split_is_evaluated_on_its_other_queries(
    bert, finlabel, tmp_path
):
    texts = samples.stories(120)
    rows = [
        {"query": q, "passage": p, "split": "train"}
        for q, p in zip(texts[:60], texts[60:], strict=True)
    ]
    (path := tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = "--out", tmp_path / "tuned", "--model", bert, "--epochs", 1
    (gain,) = finlabel("embeddings", "tune", "retrieval", path, *flags).json["gains"]
    flags = "--task", "retrieval", "--model", tmp_path / "tuned", "bag-of-words"
    results = finlabel("embeddings", "evaluate", path, *flags).json["results"]
    assert [each["n"] for each in results] == [gain["n"]] * 2
    assert gain["n"] < 30
    assert "left out" in results[0]["derived"]
