import json
import os
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from annotator.core.transfer import cards
from model_core import hub
from model_core.errors import UserError
from model_core.neural import attribution, checkpoint, fast_inference, out_of_fold, training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32, best_hardware, cpu_has_int8
from model_core.neural.model import Model
from model_core.neural.probes import ridge
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import Text
from tests import samples
from tests.conftest import QUICK
from tests.engine.test_training import examples

TEXTS = [
    Text("Acme sales rose today."),
    Text("profit fell"),
    Text("Birch orders stood; acme soared", "birch"),
    Text("Birchwood fell; birch rose", "Birch"),
    Text("sales rose", "Acme"),
    Text("sales rose; " * 300),
]


def plain_probabilities(folder, texts):
    classify = transformers.pipeline("text-classification", model=str(folder), top_k=None)
    card = {"classify": classify}
    exec(cards._CUT_TARGET.split("```")[1].removeprefix("python"), card)
    inputs = [card["about"](text, target) if target else text for text, target in texts]
    by_name = [
        {each["label"].lower(): each["score"] for each in found}
        for found in classify(inputs, truncation=True)
    ]
    return np.array([[found[name] for name in SENTIMENT.classes] for found in by_name])


@pytest.fixture(scope="module")
def trained(bert):
    encoder = Encoder(Base(bert), CPU_FP32)
    model = training.fine_tune(encoder, SENTIMENT, examples(300), QUICK)
    model.learn_probes(model.trace(examples(300).texts))
    return model


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_the_export_gives_our_probabilities_in_plain_transformers(tmp_path, kind):
    encoder = Encoder(Base(samples.tiny_bert(tmp_path / "base", kind=kind)), CPU_FP32)
    model = training.fine_tune(encoder, SENTIMENT, examples(250), QUICK)
    model.apply_temperature(1.7)
    checkpoint.export(model, tmp_path / "out")
    expected = plain_probabilities(tmp_path / "out", TEXTS)
    assert np.ptp(expected) > 0.2
    assert model.predict(TEXTS) == pytest.approx(expected, abs=1e-4)
    assert model.read(TEXTS).outputs == pytest.approx(expected, abs=1e-4)
    assert model.read(TEXTS).cut_short == [False] * 5 + [True]


@pytest.mark.parametrize(
    "names", [["positive", "negative", "neutral"], ["Neutral", "Positive", "Negative"]]
)
def test_labels_are_matched_by_name_in_any_order_and_case(tmp_path, names):
    folder = samples.tiny_bert(tmp_path, labels=names)
    expected = plain_probabilities(folder, TEXTS[:2])
    assert checkpoint.load(folder, CPU_FP32).predict(TEXTS[:2]) == pytest.approx(expected, abs=1e-4)


def test_the_layouts_of_both_published_finberts_load(tmp_path):
    folder = samples.tiny_bert(tmp_path, labels=["Neutral", "Positive", "Negative"])
    expected = plain_probabilities(folder, TEXTS[:2])
    torch.save(
        {k: v.half() for k, v in load_file(folder / "model.safetensors").items()},
        folder / "pytorch_model.bin",
    )
    (folder / "model.safetensors").unlink()
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps({k: v for k, v in config.items() if k != "model_type"})
    )
    assert checkpoint.load(folder, CPU_FP32).predict(TEXTS[:2]) == pytest.approx(expected, abs=0.01)


def _drop_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if ".layer.2." not in k}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "vocab.txt").unlink(), "no vocabulary"),
        (
            lambda folder: (folder / "vocab.txt").write_text(
                "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na"
            ),
            "another model",
        ),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"junk"), "cannot be read"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "gpt2"}'), "gpt2"),
        (_drop_a_layer, "lacks weights"),
    ],
)
def test_a_broken_model_folder_is_refused_with_its_cause(tmp_path, bert, spoil, cause):
    spoil(folder := shutil.copytree(bert, tmp_path / "copy"))
    with pytest.raises(UserError, match=cause):
        Base(folder)


def test_a_base_without_a_head_never_predicts_at_random(bert):
    with pytest.raises(UserError, match="no classification head"):
        checkpoint.load(bert, CPU_FP32)


@pytest.mark.parametrize("is_int8", sorted({False, cpu_has_int8()}))
def test_fast_scoring_leaves_early_and_keeps_the_labels(trained, monkeypatch, is_int8):
    monkeypatch.setattr(fast_inference, "cpu_has_int8", lambda: is_int8)
    tokens = trained.tokenize(examples(1500, seed=2).texts)
    exact, fast = trained.fresh_logits(tokens), fast_inference.logits(trained, tokens)
    assert (exact.argmax(1) == fast.argmax(1)).float().mean() >= 0.99

    scorer, reached = fast_inference.FastInference(trained, tokens[:256]), []
    deepest = scorer.layers[-1]

    def counting(states, packing):
        reached.append(packing.size)
        return deepest(states, packing)

    scorer.layers[-1] = counting
    scorer.logits(tokens)
    assert sum(reached) < len(tokens) / 2


def test_the_word_that_carries_the_sentiment_pushes_hardest(trained):
    text = "Acme sales slumped today."
    start, end, push = min(attribution.influences(trained, Text(text)), key=lambda each: each.push)
    assert (text[start:end], push < 0) == ("slumped", True)


def test_ridge_leaves_each_row_out():
    features, targets = torch.randn(200, 5), torch.randn(200, 2)
    others = ridge(features[1:], targets[1:])
    expected = features[0] @ others.weight + others.bias
    assert ridge(features, targets).held_out[0] == pytest.approx(expected.numpy(), abs=2e-3)


def test_flipped_labels_lead_the_review_queue(trained):
    some = examples(400)
    some.values[:20] = (some.values[:20] + 1) % 3
    doubts = SENTIMENT.doubts(
        some.values, out_of_fold.predictions(trained.encoder, SENTIMENT, some)
    )
    assert (np.argsort(-doubts)[:80] < 20).sum() >= 10


@pytest.mark.weights
@pytest.mark.skipif(
    not os.environ.get("FINLABEL_TEST_WEIGHTS"),
    reason="set FINLABEL_TEST_WEIGHTS=1 to download BERT",
)
def test_real_weights_agree_with_plain_transformers_in_this_machines_precision(tmp_path):
    encoder = Encoder(Base(hub.fetch(hub.PLAIN_BERT)), best_hardware())
    model = training.fine_tune(encoder, SENTIMENT, examples(64))
    checkpoint.export(model, tmp_path)
    assert model.predict(TEXTS) == pytest.approx(plain_probabilities(tmp_path, TEXTS), abs=0.02)


def test_a_score_starts_from_the_sentiment_head_of_its_base(tmp_path):
    encoder = Encoder(
        Base(samples.tiny_bert(tmp_path, ["positive", "negative", "neutral"])), CPU_FP32
    )
    texts = [Text(text) for text, _ in samples.sentences(5)]
    shares, scores = (
        Model.untouched(encoder, each, 64).predict(texts) for each in (SENTIMENT, SCORE)
    )
    assert scores[:, 0] == pytest.approx(0.1 * np.log(shares[:, 2] / shares[:, 0]), abs=1e-5)
