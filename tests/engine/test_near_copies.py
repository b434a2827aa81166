import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array, csgraph

from model_core.errors import UserError
from model_core.learned import FILE, Learned
from model_core.near_copies import Strictness, _joined, batches_of, families
from model_core.words import Words
from tests.samples import stories

STORY = "Acme raises its outlook after record orders from Asian shipyards"
word = st.text(string.ascii_lowercase + "é", min_size=2, max_size=8)
affix = st.lists(word, max_size=12).map(" ".join)


def labels_of(texts, labeled=None):
    return families(batches_of(texts), np.array(labeled or [False] * len(texts))).labels.tolist()


@given(affix, affix, st.sampled_from([": ", "-", " | "]))
def test_a_story_is_known_whatever_is_put_around_it(before, after, joint):
    copy = f"{before}{joint}{STORY.upper()}{joint}{after} https://example.com/a?b=1"
    first, second, other = labels_of([STORY, copy, "Birch cuts jobs at two paper mills"])
    assert first == second != other
    assert Learned.of([STORY]).covers([copy, "Birch cuts jobs"]).tolist() == [True, False]
    assert Learned.of([copy]).covers([STORY, "Birch cuts jobs"]).tolist() == [True, False]


@pytest.mark.parametrize(
    "pair",
    [
        (f"UPDATE 1-{STORY}", f"RPT-{STORY}"),
        (f"Breaking news: {STORY}", f"{STORY} - sources say"),
        (f"RT @one: {STORY} pic.twitter.com/abc", f"{STORY} via @other www.example.com/x"),
        (
            "Morning market note - Sebi revamps its trustee norms | Daily Business",
            "(Wire) Sebi revamps its trustee norms (the full story will follow)",
        ),
        ("U.S. sales rose 4%.", "us sales rose 12 %"),
        ("Nokia’s profit beats forecasts", "Flash: Nokia's profit beats forecasts"),
        ("売上高は前年同期比で増加しました", "【速報】売上高は前年同期比で増加しました(共同)"),
    ],
)
def test_two_copies_are_known_without_their_original(pair):
    assert len(set(labels_of(pair))) == 1


def test_different_stories_stay_apart_and_their_draws_do_not_depend_on_order():
    originals = stories(2500)
    texts = originals + [f"Exclusive: {each}" for each in originals]
    forward, backward = (
        families(batches_of(each), np.zeros(len(texts), bool)) for each in (texts, texts[::-1])
    )
    assert len(set(forward.labels)) == len(originals)
    assert forward.draws.tolist() == backward.draws.tolist()[::-1]


def test_a_template_is_told_apart_by_its_figures_even_when_only_the_labels_are_templated():
    template = [f"Net income {n} vs {n + 7}" for n in range(30)]
    assert len(set(labels_of([*template, f"UPDATE 1-{template[0]}"]))) == 30
    pool = stories(2000)
    assert len(set(labels_of(template + pool)[:30])) == 1
    assert len(set(labels_of(template + pool, [True] * 30 + [False] * 2000)[:30])) == 30


def test_copies_within_a_template_are_still_known_by_their_core():
    template = [f"Net income was {n} against {n + 7}" for n in range(30)]
    labels = labels_of([f"{lead}{text}" for lead in ("UPDATE 1-", "Wire: ") for text in template])
    assert (labels[:30] == labels[30:], len(set(labels))) == (True, 30)
    assert len(set(labels_of([f"Net income for the year: {n} vs 4" for n in range(30)]))) == 30


def test_each_text_is_compared_at_its_own_strictness():
    learned, texts = Learned.of(["Net income 5 vs 4"]), ["Net income 6 vs 4"] * 2
    assert learned.covers(texts, [Strictness.LOOSE, Strictness.FIGURES]).tolist() == [True, False]


def test_a_model_folder_remembers_without_holding_the_text(tmp_path):
    Learned.of([f"UPDATE 2-{STORY}"]).save(tmp_path)
    (Learned.load(tmp_path) | Learned.of(["Sales fell"])).save(tmp_path)
    covered = Learned.load(tmp_path).covers([STORY, "SALES FELL 3%", "Sales rose"])
    assert covered.tolist() == [True, True, False]
    assert b"shipyards" not in (tmp_path / FILE).read_bytes()
    (tmp_path / FILE).write_bytes(b"PK\3\4")
    with pytest.raises(UserError, match="damaged"):
        Learned.load(tmp_path)


@given(st.lists(st.text(max_size=30) | st.just("word " * 500), min_size=1, max_size=6))
def test_any_text_is_a_copy_of_itself_in_any_company(texts):
    assert Learned.of(texts[::-1]).covers(texts, Strictness.FIGURES).all()
    assert labels_of(texts * 2)[: len(texts)] == labels_of(texts * 2)[len(texts) :]


def test_the_hashes_that_models_carry_never_change():
    assert Words.of(["Sales rose 4%"]).hashes.tolist() == [3225284830, 1010955142, 591706541]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), min_size=1, max_size=60))
def test_families_are_the_connected_components(pairs):
    first, second = np.array(pairs).T
    graph = coo_array((np.ones(len(pairs)), (first, second)), (40, 40))
    _, expected = csgraph.connected_components(graph, directed=False)
    found = _joined(np.arange(40), first, second)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()
