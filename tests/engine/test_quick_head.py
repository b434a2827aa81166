import numpy as np
import pytest
import torch
import transformers

from model_core import prompts
from model_core.estimation import expected_accuracy
from model_core.examples import Examples, Lessons
from model_core.neural import training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32
from model_core.neural.prompting import PromptReader
from model_core.quick import QuickHead, is_worth_learning_from
from model_core.schemes import SENTIMENT
from model_core.texts import Text
from tests.conftest import QUICK
from tests.engine.test_training import examples

NONE = np.zeros(0)


def world(signal, seed=0):
    """Three classes in noise. Returns the truth and a head's probabilities, after 200 labels."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=2200)
    features = signal * rng.normal(size=(3, 100))[truth] + rng.normal(size=(2200, 100))
    labels = Examples.of((Text(""), value, None) for value in truth[:200])
    head = QuickHead.fit(SENTIMENT, labels, features[:200], features[200:])
    return truth[200:], head.probabilities(features[200:])


@pytest.mark.parametrize("signal", [0, 0.15, 0.25, 0.5])
def test_the_head_is_as_sure_as_it_is_right(signal):
    worlds = [world(signal, seed) for seed in range(5)]
    gaps = [found.max(1).mean() - (found.argmax(1) == truth).mean() for truth, found in worlds]
    assert abs(np.mean(gaps)) < (0.04 if signal else 0.08)  # at chance it can only err upwards


def test_only_a_clearly_better_head_is_worth_learning_from():
    (_, strong), (_, weak) = world(0.3), world(0.15)
    pairs = (strong, weak), (weak, strong), (strong, strong), (np.array([[0.98, 0.01, 0.01]]), weak)
    assert [is_worth_learning_from(*pair) for pair in pairs] == [True, False, False, False]


def test_the_estimate_follows_the_model_and_yields_to_validation_labels():
    truth, found = world(0.25)
    said = found.argmax(1)
    good = expected_accuracy(said, found, NONE, 200, is_chosen=False)
    assert good.low < (said == truth).mean() < good.high
    assert expected_accuracy(said * 0, found, NONE, 200, is_chosen=False).accuracy < 0.5
    checked = expected_accuracy(said, found, np.tile([0.0, 1.0], 2000), 200, is_chosen=False)
    assert checked.accuracy == pytest.approx(0.5, abs=0.03)
    assert checked.high - checked.low < (good.high - good.low) / 3


def test_a_target_is_bracketed_and_named_and_links_are_dropped():
    text = Text("C++ Ltd gains, as birch slumps http://x.y/1", "Birch")
    filled = prompts.filled(prompts.DEFAULT_PROMPT, text, "[MASK]")
    assert filled == ("C++ Ltd gains, as [birch] slumps.", " That is [MASK] news for Birch.")


def test_features_are_transformers_states_at_the_prompts_own_blank(bert):
    reader = PromptReader(encoder := Encoder(Base(bert), CPU_FP32), "Orders <mask> again.")
    texts = [Text("Acme [MASK] rose."), Text("Sales fell " * 200)]
    found = reader.features(texts)
    given = encoder.base.tokenizer("Acme [MASK] rose. Orders [MASK] again.", return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(bert)(**given, output_hidden_states=True)
    last, lower = states.hidden_states[-1][0], states.hidden_states[-3][0]
    expected = torch.cat([last[-4], lower[-4], lower.mean(0)])
    assert found[0] == pytest.approx(expected.numpy(), abs=0.01)

    encoder.layer = None  # so that only the store can answer
    assert (PromptReader(encoder, reader.prompt).features(texts) == found).all()


def test_a_round_learns_from_lessons_what_its_few_labels_do_not_teach(bert):
    encoder, pool, test = Encoder(Base(bert), CPU_FP32), examples(900, 1), examples(200, 2)

    def accuracy(lessons):
        model = training.fine_tune(encoder, SENTIMENT, examples(6), QUICK, lessons=lessons)
        return (SENTIMENT.values(model.predict(test.texts)) == test.values).mean()

    assert accuracy(Lessons(pool.texts, SENTIMENT.targets(pool.values))) > accuracy(None) + 0.2
