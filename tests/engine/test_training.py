import numpy as np
import pytest
import torch

from model_core import metrics
from model_core.errors import UserError
from model_core.examples import Examples
from model_core.neural import training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import CPU_FP32, best_hardware, cpu_has_bf16
from model_core.neural.layers import Top
from model_core.neural.optimizer import Optimizer
from model_core.neural.packing import Packing
from model_core.recipe import Recipe
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import Text
from tests import samples
from tests.conftest import QUICK


def examples(count, seed=0, scheme=SENTIMENT):
    return Examples.of(
        (Text(text), scheme.parse(label), None) for text, label in samples.sentences(count, seed)
    )


@pytest.fixture
def encoder(bert):
    return Encoder(Base(bert), CPU_FP32)


def modules_that_differ(before, after):
    return {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}


@pytest.mark.parametrize("hardware", [CPU_FP32, best_hardware()], ids=str)
def test_each_unfreezing_stage_changes_exactly_its_layers(encoder, hardware):
    top = encoder.base.top(SENTIMENT, cut=1)
    optimizer = Optimizer(top, Recipe(layers=4, learning_rate=0.01, thawing=0.4), hardware)
    packing, expected = Packing([9, 7], hardware.device), {"head"}
    for stage, done in enumerate([0.01, 0.1, 0.2, 0.3, 0.4]):
        before = {name: tensor.clone() for name, tensor in top.state_dict().items()}
        optimizer.prepare(done)
        states = torch.randn(16, 32, dtype=hardware.dtype, device=hardware.device)
        optimizer.backward(optimizer.working(states, packing).square().sum())
        optimizer.step()
        assert modules_that_differ(before, top.state_dict()) == expected
        expected.add(f"layer{5 - stage}")


@pytest.mark.parametrize("layers", [1, 2, 4, 6])
def test_a_round_changes_only_its_top_layers_and_never_the_base(encoder, layers):
    original = {name: tensor.clone() for name, tensor in encoder.base.weights.items()}
    model = training.fine_tune(encoder, SENTIMENT, examples(40), Recipe(layers=layers, epochs=2))
    tuned = encoder.base.weights_with(model.top)
    body = [name for name in tuned if "pooler" not in name and "classifier" not in name]
    changed = {name.split(".")[3] for name in body if not torch.equal(tuned[name], original[name])}
    assert changed == {str(index) for index in range(6 - layers, 6)}
    assert not modules_that_differ(original, encoder.base.weights)


def test_rates_fall_with_depth_and_follow_a_slanted_triangle(encoder):
    recipe = Recipe(layers=3, learning_rate=0.001, layer_decay=0.5, warmup=0.2, thawing=0)
    assert [recipe.rate(done) for done in (0, 0.1, 0.2, 0.6, 1)] == pytest.approx(
        [0, 5e-4, 1e-3, 5e-4, 0]
    )
    optimizer = Optimizer(encoder.base.top(SENTIMENT, 2), recipe, CPU_FP32)
    optimizer.prepare(0.2)
    assert [group["lr"] for group in optimizer._adamw.param_groups] == [1e-3, 1e-3, 5e-4, 2.5e-4]


def test_more_labels_thaw_more_layers():
    depths = [
        Recipe().resolved(SENTIMENT, n, 12, gpu=False, has_head=False).layers
        for n in (20, 60, 3000, 30_000)
    ]
    assert depths == [2, 4, 6, 12]


@pytest.mark.parametrize(("scheme", "floor"), [(SENTIMENT, 0.9), (SCORE, 0.7)])
def test_it_learns(encoder, scheme, floor):
    model = training.fine_tune(encoder, scheme, examples(300, scheme=scheme), QUICK)
    unseen = examples(100, seed=1, scheme=scheme)
    predicted = scheme.values(model.predict(unseen.texts))
    assert metrics.measure(scheme, unseen.values, predicted)[scheme.headline] > floor


def test_a_seed_repeats_a_round(encoder):
    first, again, other = (
        training.fine_tune(encoder, SENTIMENT, examples(30), seed=seed).predict(
            [Text("sales rose")]
        )
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_one_class_is_refused_by_name_and_a_missing_class_keeps_its_place(encoder):
    some = examples(400)
    with pytest.raises(UserError, match="negative or positive"):
        training.fine_tune(encoder, SENTIMENT, some.take(np.flatnonzero(some.values == 1)))
    no_negative = some.take(np.flatnonzero(some.values > 0))
    outputs = training.fine_tune(encoder, SENTIMENT, no_negative, QUICK).predict(no_negative.texts)
    assert outputs.shape[1] == 3
    assert set(outputs.argmax(1)) == {1, 2}


def test_frozen_layers_run_once_for_each_sentence(encoder, monkeypatch):
    computed, compute = [], encoder._compute
    monkeypatch.setattr(
        encoder, "_compute", lambda batch, cut: computed.extend(batch) or compute(batch, cut)
    )
    for _ in range(2):
        training.fine_tune(encoder, SENTIMENT, examples(30)).read(examples(30).texts)
    assert len(computed) == 30


def test_a_cache_that_forgets_or_is_cut_short_changes_no_result(encoder):
    model = training.fine_tune(encoder, SENTIMENT, examples(30))
    whole = model.read(examples(30).texts).outputs
    for number, key in enumerate(list(encoder.store)):
        encoder.store[key] = encoder.store[key][:100] if number % 2 else None
    assert model.read(examples(30).texts).outputs == pytest.approx(whole, abs=1e-5)


def test_batches_shrink_when_memory_runs_out(encoder, monkeypatch):
    roomy = training.fine_tune(encoder, SENTIMENT, examples(32)).predict(examples(32).texts)
    forward = Top.forward

    def cramped(self, states, packing, pooled=None):
        if packing.size > 5:
            raise torch.OutOfMemoryError("out of memory")
        return forward(self, states, packing, pooled)

    monkeypatch.setattr(Top, "forward", cramped)
    squeezed = training.fine_tune(encoder, SENTIMENT, examples(32)).predict(examples(32).texts)
    assert squeezed == pytest.approx(roomy, abs=5e-3)


def test_the_temperature_that_distorted_logits_is_found():
    logits = torch.randn(4000, 3, generator=torch.Generator().manual_seed(0))
    assert training.best_temperature(logits * 3, logits.softmax(1)) == pytest.approx(3, rel=0.05)


def test_a_processor_capped_to_avx2_uses_fp32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "ALL")
    assert cpu_has_bf16()
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert not cpu_has_bf16()
