"""Labels that are about one company of several."""

from dataclasses import astuple
from random import Random

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from annotator.core.learning.training import train
from model_core import targets
from model_core.examples import Examples, Lessons
from model_core.neural import checkpoint, training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32
from model_core.neural.model import CUTS_TARGETS, Model
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import Text
from tests.conftest import QUICK, add, run
from tests.engine.test_training import examples

VERBS = "fell", "stood", "rose"


def about_one(count):
    rng = Random(0)
    drawn = [(rng.choice(["Acme", "Birch", "Cedar"]), rng.randrange(3)) for _ in range(count)]
    return Examples.of((Text(f"{firm} {VERBS[n]}.", firm), n, None) for firm, n in drawn)


@pytest.mark.parametrize(
    ("text", "target", "parts"),
    [
        ("Acme gains while Birch slumps", "birch", ("Acme gains while ", "[birch] slumps")),
        ("A switch helps ITC", "ITC", ("A switch helps ", "[ITC]")),
        ("C++ Ltd gains", "C++ Ltd", ("", "[C++ Ltd] gains")),
        ("トヨタは増益", "トヨタ", ("", "[トヨタ]は増益")),
        ("The carmaker gains", "Acme", ("The carmaker gains", "[Acme]")),
    ],
)
def test_a_sentence_is_cut_where_its_target_is_named(text, target, parts):
    assert targets.cut(Text(text, target)) == parts


def test_a_contrast_has_its_targets_label_beside_another_companys_different_one():
    taught = Lessons([Text("Sales rose.")], np.array([[0.1, 0.1, 0.8]]))
    lessons = targets.with_contrasts(SENTIMENT, about_one(60), taught, seed=0)
    contrasts = [pair for pair in zip(*lessons[:2], strict=True) if pair[0].target]
    assert len(contrasts) == len(lessons.texts) - 1 > 400
    for (text, target), output in contrasts:
        assert f"{target} {VERBS[output.argmax()]}" in text
        assert (text.count(target), sum(verb in text for verb in VERBS)) == (1, 2)


def test_there_are_no_contrasts_without_targets_or_for_scores():
    assert targets.with_contrasts(SENTIMENT, examples(100), None, 0) is None
    assert targets.with_contrasts(SCORE, about_one(60), None, 0) is None


def test_a_round_from_the_first_release_still_takes_its_target_as_a_second_text(bert, tmp_path):
    encoder, text = Encoder(Base(bert), CPU_FP32), Text("Acme rose; Birch fell", "Birch")
    model = training.fine_tune(encoder, SENTIMENT, about_one(30), QUICK)
    model.learn_probes(model.trace(about_one(30).texts))
    model.save(path := tmp_path / "weights", 2)
    save_file({k: v for k, v in load_file(path).items() if k != CUTS_TARGETS}, tmp_path / "old")

    def given(name):
        checkpoint.export(Model.load(encoder, SENTIMENT, tmp_path / name, 2, 128), tmp_path / "out")
        return checkpoint.load(tmp_path / "out", CPU_FP32).tokenize([text])[0].ids

    assert given("old") == encoder.base.tokenizer(*text).input_ids
    assert given("weights") == encoder.base.tokenizer(*targets.cut(text)).input_ids


def test_evaluate_scores_each_class_and_the_texts_whose_targets_disagree(project, finlabel):
    header = "text", "target", "label"
    rows = [
        (*text, SENTIMENT.label(n)) for text, n in zip(*astuple(about_one(60))[:2], strict=True)
    ]
    add(project, rows, "train.csv", header, split="train")
    mixed = "Shares of Dune soared on Monday, as those of Elm sank"
    tested = [
        (mixed, "Dune", "positive"),
        (mixed, "Elm", "negative"),
        ("Fir is up", "Fir", "positive"),
    ]
    add(project, tested, "test.csv", header, split="test")
    train(project, run)
    facts = finlabel("evaluate", project.folder).json
    assert (facts["n"], facts["targets_disagree"]["n"]) == (3, 2)
    assert [sum(row) for row in facts["confusion"]] == [1, 0, 2]
    assert facts["classes"]["positive"]["recall"] == facts["confusion"][2][2] / 2
    assert facts["classes"]["neutral"]["recall"] is None
