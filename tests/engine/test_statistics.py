from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from model_core import acquisition, agreement, metrics, pacing, writing_systems
from model_core.agreement import Consensus, Vote
from model_core.hub import DEFAULT_MODEL, MULTILINGUAL_MODEL
from model_core.schemes import SCORE, SENTIMENT, Scheme
from model_core.slices import SLICES
from model_core.strategies import STRATEGIES
from model_core.texts import sentence_id, split_of, wording
from tests import samples

label_pairs = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=60)


@given(label_pairs)
def test_scores_equal_scikit_learns(pairs):
    truth, predicted = np.array(pairs, dtype=float).T
    assert metrics.measure(SENTIMENT, truth, predicted) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, predicted),
            "macro_f1": reference.f1_score(truth, predicted, average="macro"),
        }
    )


def test_regression_scores_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).uniform(-1, 1, (2, 50))
    expected = {
        "mse": reference.mean_squared_error(truth, predicted),
        "r2": reference.r2_score(truth, predicted),
    }
    assert metrics.measure(SCORE, truth, predicted) == pytest.approx(expected)


def test_only_a_clear_loss_counts_as_worse():
    truth = np.arange(120.0) % 3
    a_little, a_lot = (
        np.where(np.arange(120) < wrong, (truth + 1) % 3, truth) for wrong in (1, 20)
    )
    assert not metrics.is_clearly_worse(SENTIMENT, truth, a_little, truth)
    assert metrics.is_clearly_worse(SENTIMENT, truth, a_lot, truth)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2], Consensus(2, 66, "stated")),
        ([2, 2], Consensus(2, 100, "measured")),
        ([2, 2, 1], Consensus(2, 66, "measured")),
        ([2, 2, 2, 1], Consensus(2, 75, "measured")),
        ([2, 2, 2, 1, 0], Consensus(2, 50, "measured")),
        ([2, 1], Consensus()),
        ([2, 2, 1, 0], Consensus()),
    ],
)
def test_votes_make_a_label_only_with_a_strict_majority(values, expected):
    assert SENTIMENT.consensus([Vote(value, 66) for value in values]) == expected


def test_alpha_matches_krippendorffs_worked_example():
    units = [
        [1, 1, 1],
        [2, 2, 3, 2],
        [3] * 4,
        [3] * 4,
        [2] * 4,
        [1, 2, 3, 4],
        [4] * 4,
        [1, 1, 2, 1],
        [2] * 4,
        [5] * 3,
        [1, 1],
        [3],
    ]
    counts = agreement.count_votes(units, 6)
    assert agreement.krippendorff_alpha(counts) == pytest.approx(0.743, abs=5e-4)
    assert agreement.krippendorff_alpha(counts, ordinal=True) == pytest.approx(0.815, abs=5e-4)


def test_fleiss_kappa_of_a_case_worked_by_hand():
    # Agreement is (1 + 1/3 + 1) / 3; chance is (5/9)² + (4/9)².
    counts = np.array([[3, 0], [2, 1], [0, 3]], dtype=float)
    assert agreement.fleiss_kappa(counts) == pytest.approx((7 / 9 - 41 / 81) / (1 - 41 / 81))


@given(label_pairs.filter(lambda pairs: len(set(np.ravel(pairs))) > 1))
def test_cohens_kappa_equals_scikit_learns(pairs):
    (table,) = agreement.pair_tables([{"a": a, "b": b} for a, b in pairs], 3).values()
    assert agreement.cohen_kappa(table) == pytest.approx(
        reference.cohen_kappa_score(*np.array(pairs).T)
    )


@given(st.text(st.characters(codec="ascii")), st.text("0123456789 .,%!"))
def test_case_digits_and_punctuation_never_change_the_split(text, noise):
    assert split_of(text) == split_of(noise + text.upper() + noise)
    assert wording(text) == wording(text + "…€")  # the slow path gives what the fast one does


def test_ids_and_splits_are_fixed_for_good():
    assert (
        sentence_id("Nestlé  rose")
        == sentence_id("Nestle\u0301 rose")
        != sentence_id("Nestlé rose", "Nestlé")
    )
    assert (sentence_id("Sales rose."), split_of("Sales rose.")) == (6373585665104864601, "train")
    shares = Counter(split_of(text) for text, _ in samples.sentences(2000))
    assert 160 < shares["test"] < 240 > shares["validation"] > 160


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("size", [0, 1, 7, 30, 200])
def test_every_strategy_returns_distinct_picks_from_a_pool_of_any_size(strategy, size):
    rng, texts = np.random.default_rng(0), [text for text, _ in samples.sentences(size)]
    picks = acquisition.rank(
        strategy, SENTIMENT, texts, rng.dirichlet([1] * 3, size), rng.normal(size=(size, 8)), 30
    )
    assert len({pick.position for pick in picks}) == len(picks) == min(size, 30)
    assert all(pick.reason for pick in picks)


def test_the_closest_call_comes_first_and_its_near_copy_last():
    texts = [
        "Sales rose 4% in the year",
        "Orders fell",
        "Sales rose 9% in the year",
        "It is in Oslo",
    ]
    shares = np.array([[0.1, 0.44, 0.46], [0.6, 0.3, 0.1], [0.1, 0.43, 0.47], [0.0, 0.9, 0.1]])
    picks = acquisition.rank("breaking-ties", SENTIMENT, texts, shares, shares, 4)
    assert [pick.position for pick in picks] == [0, 1, 3, 2]
    assert picks[0].reason == "close call: 2% apart"


def test_one_in_five_is_held_out_until_the_sets_are_large_enough():
    rng = Random(0)
    early = Counter(
        pacing.split_to_offer({"train": 50, "validation": 5, "test": 5}, rng) for _ in range(1000)
    )
    assert 170 < early["validation"] + early["test"] < 230
    assert {
        pacing.split_to_offer({"train": 500, "validation": 100, "test": 100}, rng)
        for _ in range(99)
    } == {"train"}


def test_a_flat_curve_says_stop_and_a_rising_one_does_not():
    labels = [400, 500, 640, 800, 1000]
    assert pacing.curve_slope(labels, [0.84, 0.842, 0.839, 0.841, 0.84]).has_stopped_paying
    assert not pacing.curve_slope(labels, [0.78, 0.8, 0.81, 0.83, 0.84]).has_stopped_paying
    assert pacing.curve_slope(labels[2:], [0.84] * 3) is None


def test_hard_cases_are_recognised():
    def kinds(text):
        return [name for name, matches in SLICES.items() if matches(text)]

    assert kinds("Loss narrowed from 2.2 to 0.3") == ["Comparing numbers"]
    assert kinds("We are proud of our leading role since 2009") == ["Upbeat wording, no figures"]
    assert kinds("Demand didn't recover") == ["Negation"]


def test_an_english_model_is_not_left_to_read_japanese():
    assert (
        writing_systems.unreadable_script(DEFAULT_MODEL, ["売上高は増加しました"])
        == "Japanese or Chinese"
    )
    assert writing_systems.unreadable_script(MULTILINGUAL_MODEL, ["売上高は増加しました"]) is None
    assert (
        writing_systems.unreadable_script(DEFAULT_MODEL, ["Toyota (トヨタ) raised its forecast"])
        is None
    )


def test_sentiments_are_ordered_however_they_were_listed_and_other_classes_as_given():
    assert Scheme.of(["Bullish", "Bearish", "neutral"]).classes == ("Bearish", "neutral", "Bullish")
    assert Scheme.of(["hawkish", "neutral", "dovish"]).classes == ("hawkish", "neutral", "dovish")
