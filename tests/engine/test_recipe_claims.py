"""What the manual says of weights, token dropping and the halfway epoch, seen in training."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from model_core.examples import Examples
from model_core.neural import training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32
from model_core.neural.packing import Packing
from model_core.recipe import Recipe
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import Text
from tests import samples
from tests.conftest import QUICK
from tests.engine.test_training import examples

SAME = Text("Acme sales stood today.")


@pytest.fixture
def encoder(bert):
    return Encoder(Base(bert), CPU_FP32)


def share_of_positive(encoder, labels, **settings):
    """On one sentence with conflicting labels, a model settles on their shares of the weight."""
    recipe = replace(QUICK, epochs=40, batch_size=len(labels), layers=1, **settings)
    given = Examples.of((SAME, value, level) for value, level in labels)
    return training.fine_tune(encoder, SENTIMENT, given, recipe).predict([SAME])[0, 2]


def test_a_label_weighs_its_agreement_cubed_and_from_2000_labels_its_agreement():
    levels = [(SAME, 0, 50), (SAME, 0, 100), (SAME, 0, None), (SAME, 0, 75)]
    few, many = (Examples.of(levels * n).weights(SENTIMENT, Recipe())[:4] for n in (499, 500))
    assert few / few[1] == pytest.approx([0.125, 1, 0.75**3, 0.75**3])
    assert many / many[1] == pytest.approx([0.5, 1, 0.75, 0.75])
    assert few.mean() == pytest.approx(1)


def test_firm_labels_outweigh_doubtful_ones_in_training(encoder):
    labels = [(0, 50), (2, 100)] * 4
    assert share_of_positive(encoder, labels) == pytest.approx(8 / 9, abs=0.05)
    assert share_of_positive(encoder, labels, weigh_agreement=False) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("balance", "share"), [(0, 1 / 10), (0.5, 1 / 4), (1, 1 / 2)])
def test_a_rare_class_weighs_more_in_training(encoder, balance, share):
    labels = [(0, None)] * 9 + [(2, None)]
    found = share_of_positive(encoder, labels, class_balance=balance)
    assert found == pytest.approx(share, abs=0.05)


def test_scores_are_not_balanced():
    given = Examples.of([(SAME, -1, None)] * 9 + [(SAME, 1, None)])
    assert given.weights(SCORE, Recipe(class_balance=1)) == pytest.approx(np.ones(10))


@pytest.mark.parametrize(("kept", "early"), [(0.5, 1 + 15), (1, 30)])
def test_tokens_are_dropped_until_the_last_eighth_of_the_round(encoder, monkeypatch, kept, early):
    seen = []

    def packing(lengths, device):
        seen.append(set(lengths))
        return Packing(lengths, device)

    monkeypatch.setattr(training, "Packing", packing)
    given = Examples.of((Text(f"{verb} " * 28), n, None) for n, verb in enumerate(["fell", "rose"]))
    training.fine_tune(encoder, SENTIMENT, given, Recipe(epochs=25, tokens_kept=kept))
    assert seen == [{early}] * 22 + [{30}] * 3


def test_dropping_keeps_the_first_token_and_draws_the_others_afresh():
    states, generator = torch.arange(40.0)[:, None], torch.Generator().manual_seed(0)
    first, second = (training._thinned(states, 0.5, generator)[:, 0].tolist() for _ in range(2))
    assert (first[0], second[0], len(set(first))) == (0, 0, 21)
    assert set(first) != set(second)


@pytest.mark.parametrize(("is_mislabeled", "epoch"), [(False, 8), (True, 4)])
def test_the_halfway_epoch_is_kept_only_if_it_is_clearly_better(encoder, is_mislabeled, epoch):
    learning, texts = examples(150), examples(300, seed=1).texts
    recipe, stages = replace(QUICK, epochs=8, learning_rate=1e-3), {}
    training.fine_tune(
        encoder,
        SENTIMENT,
        learning,
        recipe,
        after_epoch=lambda n, model: stages.update({n: model()}),
    )
    halfway = SENTIMENT.values(stages[4].predict(texts))
    truth = [SENTIMENT.parse(samples.truth(each.text)) for each in texts]
    # Labels that the halfway model gets right, and that the rest of the round trains away.
    values = halfway if is_mislabeled else truth
    validation = Examples.of((text, value, None) for text, value in zip(texts, values, strict=True))

    model, chosen, _ = training.fine_tune_and_validate(
        encoder, SENTIMENT, learning, validation, recipe
    )
    expected = SENTIMENT.values(stages[epoch].predict(texts))
    assert (chosen, SENTIMENT.values(model.predict(texts)).tolist()) == (epoch, expected.tolist())
