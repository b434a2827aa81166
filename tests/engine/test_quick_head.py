import numpy as np
import pytest
import torch
import transformers

from model_core import prompts
from model_core.estimation import Evidence, expected_accuracy
from model_core.examples import Lessons
from model_core.neural import training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32
from model_core.neural.prompting import PromptReader
from model_core.quick import HeadInputs, QuickHead, lead
from model_core.schemes import SENTIMENT, Scheme
from model_core.texts import Text
from tests.conftest import QUICK
from tests.engine.test_training import examples

NONE = np.zeros(0)


def world(signal, seed=0, labels=200):
    """Three classes in noise: a head, and the inputs and the truth of a pool."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=labels + 2000)
    inputs = HeadInputs.of(
        signal * rng.normal(size=(3, 100))[truth] + rng.normal(size=(len(truth), 100))
    )
    head = QuickHead(SENTIMENT, truth[:labels].astype(float), inputs)
    return head, inputs.part(slice(labels, None)), truth[labels:]


def outputs(signal, seed=0):
    head, pool, truth = world(signal, seed)
    return truth, head.probabilities(pool)


@pytest.mark.parametrize("signal", [0, 0.15, 0.25, 0.5])
def test_the_head_is_as_sure_as_it_is_right(signal):
    worlds = [outputs(signal, seed) for seed in range(5)]
    gaps = [found.max(1).mean() - (found.argmax(1) == truth).mean() for truth, found in worlds]
    assert abs(np.mean(gaps)) < (0.04 if signal else 0.08)  # at chance it can only err upwards


def test_words_answer_what_the_states_cannot_even_for_a_rare_class():
    rng = np.random.default_rng(0)
    truth = (rng.random(400) < 0.08).astype(float)
    texts = [Text(f"gold {'will' if ahead else 'did'} move") for ahead in truth]
    inputs = HeadInputs.of(rng.normal(size=(400, 50)), texts)
    head = QuickHead(Scheme(("past", "future")), truth[:150], inputs)
    said = head.probabilities(inputs.part(slice(150, None))).argmax(1)
    assert (said == truth[150:]).mean() > 0.98 > (truth[150:] == 0).mean()


def test_a_head_leads_a_weaker_one_but_not_by_always_giving_the_commonest_class():
    (_, strong), (_, weak) = outputs(0.3), outputs(0.15)
    assert lead(strong, weak) > 0.1 > 0 > lead(weak, strong)
    assert lead(strong, strong) == lead(np.array([[0.98, 0.01, 0.01]]), weak) == 0


def test_the_lead_over_half_the_labels_fades_as_labels_stop_paying():
    early, late = (world(0.3, labels=count)[:2] for count in (40, 1500))
    assert early[0].lead_over_halves(early[1]) > 0.04 > 0.01 > late[0].lead_over_halves(late[1])


def test_the_estimate_follows_the_model_and_yields_to_validation_labels():
    truth, found = outputs(0.25)
    said, evidence = found.argmax(1), Evidence(found, 0.04, 0.7, 200, 0, is_chosen=False)
    good = expected_accuracy(evidence, said, NONE)
    assert good.low < (said == truth).mean() < good.high
    assert expected_accuracy(evidence, said * 0, NONE).accuracy < 0.5
    checked = expected_accuracy(evidence, said, np.tile([0.0, 1.0], 2000))
    assert checked.accuracy == pytest.approx(0.5, abs=0.03)
    assert checked.high - checked.low < (good.high - good.low) / 3


def test_a_pool_whose_hard_sentences_are_all_labelled_does_not_flatter_the_estimate():
    easy = np.tile([0.99, 0.005, 0.005], (100, 1))
    assert Evidence(easy, 0, 0.6, 900, 0.5, is_chosen=False).accuracy == pytest.approx(0.795)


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
