import json
import math

import datasets
import numpy as np
import pytest

from annotator.formats.entries import Remarks
from annotator.formats.tasks import task_files
from model_core.embeddings.scores import bag_of_words, evaluate
from model_core.embeddings.tasks import Groups, Pairs, Searches, Task
from model_core.errors import UserError
from tests import samples

PAIRS = Pairs(("Sales rose, a lot", "Café shut"), ("Sales jumped", "Rates held"), (4.5, 0.0))


def at_angles(*sides):
    """Each text is its vector's angle, in degrees."""
    radians = [np.radians(np.array(side, float)) for side in sides]
    return tuple(np.column_stack([np.cos(each), np.sin(each)]) for each in radians)


@pytest.mark.parametrize(
    ("kind", "data", "wanted"),
    [
        ("similarity", Pairs(["0"] * 3, ["10", "20", "30"], [3, 1, 2]), 0.5),
        ("summarization", Pairs(["0"] * 3, ["10", "20", "30"], [1, 2, 3]), -1),
        ("pair-classification", Pairs(["0"] * 3, ["10", "20", "30"], [1, 0, 1]), (1 + 2 / 3) / 2),
        (
            "retrieval",
            Searches(["0", "0"], [str(n) for n in range(20)], [{2: 1}, {10: 1}]),
            (1 / math.log2(4)) / 2,
        ),
        ("retrieval", Searches(["0"], ["5", "-5"], [{0: 1}]), (1 + 1 / math.log2(3)) / 2),
        (
            "reranking",
            Searches(["0"], ["1", "2", "3", "4"], [{1: 0, 2: 1, 3: 1}]),
            (1 / 2 + 2 / 3) / 2,
        ),
        ("clustering", Groups(["0", "5", "170", "175"], list("aabb"), [0] * 4), 1),
        ("classification", Groups(["0", "180", "10", "170"], list("abba"), [0, 0, 1, 1]), 0.5),
    ],
)
def test_scores_worked_by_hand(kind, data, wanted):
    assert next(iter(evaluate(Task("", kind, data), at_angles).values())) == pytest.approx(wanted)


def test_word_counts_read_chinese_and_bare_punctuation():
    vectors, _ = bag_of_words(["花呗额度", "花呗还款", "?"], [])
    assert (vectors @ vectors.T).toarray()[0].tolist() == pytest.approx([1, 0.5, 0])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.csv",
            'sentence1,sentence2,score\n"Sales rose, a lot",Sales jumped,4.5\nCafé shut,Rates '
            "held,0\n".encode(),
        ),
        (
            "b.csv",
            "Pairs\r\nScore; Sentence1; Sentence2\r\n4,5; Sales rose, a lot; Sales jumped\r\n0; "
            "Café shut; Rates held\r\n".encode("cp1252"),
        ),
        (
            "c.jsonl",
            json.dumps(
                {"sent1": PAIRS.first, "sent2": PAIRS.second, "labels": PAIRS.scores}
            ).encode(),
        ),
    ],
)
def test_pairs_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert task_files.read(str(tmp_path / name), "similarity", Remarks()).data == PAIRS


def test_a_bad_row_is_named_and_a_wrong_layout_refused(tmp_path):
    rows = [*zip(*PAIRS, strict=True), ("a", "b", "high")]
    path = str(samples.write_csv(tmp_path / "p.csv", rows, ("sentence1", "sentence2", "score")))
    assert task_files.read(path, "similarity", remarks := Remarks()).size == 2
    assert remarks.set_aside == ["p.csv, line 4: “high” is not a number"]
    with pytest.raises(UserError, match="needs the columns query, passage"):
        task_files.read(path, "retrieval", Remarks())
    with pytest.raises(UserError, match="labels 0 and 1"):
        task_files.read(path, "pair-classification", Remarks())


def test_retrieval_reads_the_same_from_a_table_a_beir_folder_and_the_hub(tmp_path, monkeypatch):
    parts = {
        "corpus": [
            {"_id": "a", "title": "", "text": "Profit rose."},
            {"_id": "b", "title": "", "text": "It rained."},
        ],
        "queries": [{"_id": "q", "text": "How was profit?"}],
        "default": [{"query-id": "q", "corpus-id": "a", "score": 1}],
    }
    (tmp_path / "beir" / "qrels").mkdir(parents=True)
    for name in ("corpus", "queries"):
        (tmp_path / "beir" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, parts[name])))
    (tmp_path / "beir/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\ta\t1\n")
    samples.write_csv(
        tmp_path / "t.csv",
        [("How was profit?", "Profit rose."), ("", "It rained.")],
        ("Question", "Passage"),
    )
    monkeypatch.setattr(
        datasets,
        "load_dataset",
        lambda name, part: {"train": datasets.Dataset.from_list(parts[part])},
    )
    for location in (tmp_path / "t.csv", tmp_path / "beir", "hub:FinanceMTEB/FiQA"):
        found = task_files.read(str(location), "retrieval", Remarks())
        assert found.data == (["How was profit?"], ["Profit rose.", "It rained."], [{0: 1}])


def test_a_derived_task_says_how(tmp_path):
    contexts = [
        {
            "table": {"table": [["", "2019"], ["Sales", str(n)]]},
            "paragraphs": [{"text": "Note."}],
            "questions": [{"question": f"Q{n}?"}],
        }
        for n in range(3)
    ]
    (path := tmp_path / "tatqa.json").write_text(json.dumps(contexts))
    found = task_files.read(str(path), "reranking", Remarks())
    assert (found.data.passages[1], found.data.judgments[1]) == (
        "2019\nSales | 1\nNote.",
        {0: 0, 1: 1, 2: 0},
    )
    assert "TAT-QA" in found.derived
    assert "wrong candidates" in found.derived
    path = samples.write_csv(
        tmp_path / "s.csv", [("Long one", "one"), ("Long two", "two")], ("text", "summary")
    )
    found = task_files.read(str(path), "summarization", Remarks())
    assert (found.data.second, found.data.scores) == (["one", "two", "two", "one"], [1, 1, 0, 0])


def test_a_folder_gives_classification_its_splits_and_clustering_its_test_set(tmp_path):
    for name, rows in (("train", samples.sentences(30)), ("test", samples.sentences(12, 1))):
        samples.write_csv(tmp_path / f"{name}.csv", rows, ("text", "category"))
    found = [
        task_files.read(str(tmp_path), kind, Remarks()) for kind in ("classification", "clustering")
    ]
    assert [(each.size, len(each.data.texts), each.derived) for each in found] == [
        (12, 42, ""),
        (12, 12, ""),
    ]


def test_relevance_and_splits_are_honored_and_tuning_never_gets_a_test_query(tmp_path):
    rows = [
        ("seen?", "a", 1, "train"),
        ("seen?", "b", 0, "train"),
        ("unseen?", "b", 2, "test"),
        ("unseen?", "a", 0, "test"),
    ]
    path = str(samples.write_csv(tmp_path / "t.csv", rows, ("query", "passage", "label", "split")))
    scored, learned = (
        task_files.read(path, "retrieval", Remarks(), to_learn=each).data for each in (False, True)
    )
    assert (scored, learned) == (
        (["unseen?"], ["a", "b"], [{1: 2}]),
        (["seen?"], ["a", "b"], [{0: 1}]),
    )


def test_positive_and_negative_can_name_columns_of_passages(tmp_path):
    path = samples.write_csv(
        tmp_path / "t.csv", [("Why?", "So.", "No.")], ("query", "positive", "negative")
    )
    assert task_files.read(str(path), "reranking", Remarks()).data == (
        ["Why?"],
        ["No.", "So."],
        [{0: 0, 1: 1}],
    )
