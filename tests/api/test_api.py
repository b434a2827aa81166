"""`import finlabel`, as a notebook uses it."""

import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import datasets
import pandas as pd
import pytest

import finlabel as api
from annotator.api import notices
from model_core import hub
from tests import samples

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore::finlabel.FinLabelWarning")
RESULTS = ["label", "p_negative", "p_neutral", "p_positive", "score", "cut_short"]


@pytest.fixture
def calls(tmp_path, bert):
    with api.create(tmp_path / "calls", model=bert) as project:
        yield project


@pytest.fixture(scope="module")
def trained(tmp_path_factory, bert):
    with api.create(tmp_path_factory.mktemp("trained"), model=bert) as project:
        project.configure(learning_rate=5e-3, epochs=6)
        project.add(pd.DataFrame(samples.sentences(700), columns=["text", "label"]))
        project.train()
        yield project


def typed_frame():
    texts, labels = zip(*samples.sentences(3), strict=True)
    columns = {
        "text": texts,
        "sentiment": labels,
        "date": pd.to_datetime(["2024-01-02", "2024-03-04", None]),
        "ticker": pd.Categorical(["ACME", "NA", "ACME"]),
        "shares": [2**53 + 1, 2, 3],
        "gaps": pd.array([1, None, 3], "Int32"),
        "price": [1.0, 0.1, None],
        "small": pd.array([0.1, 2, 3], "float32"),
        "listed": [True, False, True],
        "code": ["007", "1e3", None],
        "seen": pd.to_datetime(["2024-07-01 09:30:00.25"] * 3).tz_localize("America/New_York"),
        "due": [date(2024, 5, 6), None, date(2024, 5, 7)],
        "wait": pd.to_timedelta([1, 2, 3], "h"),
        "quarter": pd.period_range("2024Q1", periods=3, freq="Q"),
        "fee": [Decimal("1.10"), None, Decimal(2)],
        "tags": [["a", "b"], ["c"], None],
    }
    return pd.DataFrame(columns, index=[7, 7, 3])


def test_a_frames_columns_come_back_from_the_project_with_their_types(calls):
    frame = typed_frame()
    assert calls.add(frame)["labels"] == 3
    with api.open(calls.folder) as again:
        labels = again.labels()
    kept = frame.drop(columns="sentiment").reset_index(drop=True)
    pd.testing.assert_frame_equal(labels[kept.columns], kept)
    assert labels["label"].tolist() == frame["sentiment"].tolist()
    assert sum(map(len, calls.dataset().values())) == 3


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ([5930], "large"),
        ([5930], "005930"),
        ([True], "maybe"),
        (pd.array([0.5], "float32"), "123456789.123"),
        (pd.to_datetime(["2024-01-02"]), "03/04/2024"),
        (pd.to_datetime(["2024-01-02"]).tz_localize("Asia/Tokyo"), "2024-03-04T16:30:00"),
    ],
)
def test_a_column_that_no_longer_fits_its_type_stays_text(calls, first, later):
    calls.add(pd.DataFrame({"text": "A rose", "label": "positive", "v": first}))
    calls.add([{"text": "B fell", "label": "negative", "v": later}], name="more")
    assert calls.labels()["v"][1] == later


def test_an_index_with_a_name_or_with_dates_is_kept(calls):
    frame = pd.DataFrame({"text": ["A rose"], "label": "positive", "ticker": "A", "id": 41})
    calls.add(frame.set_index(["ticker", "id"]))
    calls.add(frame.assign(text="B rose").set_index(pd.to_datetime(["2024-05-06"])))
    found = calls.labels()
    assert (found["ticker"][0], found["source_id"][0]) == ("A", 41)
    assert found["date"][1] == pd.Timestamp("2024-05-06")


def test_a_numeric_target_is_no_company(trained):
    frame = pd.DataFrame({"text": "Acme sales rose today.", "target": [0.01, -0.02]})
    assert trained.predict(frame)["score"].nunique() == 1


def test_part_of_the_labels_never_comes_back_as_new_sentences(calls):
    calls.add([{"text": "A beat B", "target": name, "label": "neutral"} for name in "AB"])
    with pytest.raises(api.UserError, match="which column holds the sentences"):
        calls.add(calls.labels()[["id", "label"]])
    with pytest.raises(api.UserError, match="target is not what was exported"):
        calls.add(calls.labels()[["id", "text", "label"]])
    with pytest.raises(api.UserError, match="list of sentences or of dicts"):
        calls.add([("A rose", "positive")])
    assert calls.status()["sentences"] == 2


def test_replaced_labels_and_predictions_are_warned_of_at_the_users_line(calls, trained):
    calls.add({"text": "Acme sales rose today.", "label": "negative"})
    scored = trained.predict("Acme sales rose today.")
    with pytest.warns(
        api.FinLabelWarning, match="replaced an earlier one: 1.*predictions"
    ) as caught:
        calls.add(scored)
    assert caught.pop(api.FinLabelWarning).filename == __file__


def test_labels_have_the_columns_of_an_export(calls, tmp_path):
    calls.add(typed_frame())
    assert calls.export(tmp_path / "out.csv") == 3
    assert list(calls.labels()) == list(samples.read_csv(tmp_path / "out.csv")[0])


def test_running_a_cell_again_adds_nothing_and_an_edited_frame_brings_its_edits(calls):
    calls.add(frame := typed_frame())
    assert calls.add(frame)["import"] is None
    labels = calls.labels()
    calls.label(labels["id"][0], "neutral", 75)
    labels.loc[1, "label"] = "positive" if labels["label"][1] != "positive" else "negative"
    result = calls.add(labels)
    assert (result["sentences"], result["labels"]) == (0, 1)
    assert calls.labels()["label"].tolist() == ["neutral", *labels["label"][1:]]
    calls.undo_import(calls.imports()["import"].iloc[-1])
    assert calls.labels()["label"][1] == frame["sentiment"].iloc[1]


def test_a_data_set_goes_in_and_comes_out_with_its_classes_and_splits(calls):
    features = datasets.Features(
        sentence=datasets.Value("string"),
        label=datasets.ClassLabel(names=["positive", "negative"]),
        year=datasets.Value("int32"),
    )
    parts = {
        "train": {"sentence": ["A rose", "B is"], "label": [0, -1], "year": [2023, 2024]},
        "test": {"sentence": ["C fell"], "label": [1], "year": [2025]},
    }
    calls.add(
        datasets.DatasetDict({k: datasets.Dataset.from_dict(v, features) for k, v in parts.items()})
    )
    found = calls.dataset(unlabeled=True)
    assert {name: list(part["label"]) for name, part in found.items()} == {
        "train": [2, -1],
        "test": [0],
    }
    assert found["test"].features["label"].names == calls.classes
    assert found["test"].features["year"] == features["year"]


def test_labelling_undoing_and_the_history(calls):
    calls.add(pd.Series(["A rose", "B fell"]))
    first, second = calls.next(5)["id"]
    calls.skip(second)
    calls.label(first, "positive", annotator="Pat")
    assert calls.label(first, "negative") == {
        "id": first,
        "label": None,
        "votes": 2,
        "agreement": None,
    }
    assert (calls.agreement()["ties"], len(calls.next())) == (1, 0)
    assert calls.decide(first, "positive")["label"] == "positive"
    assert calls.undo()["label"] is None
    assert sorted(calls.history()["kind"]) == ["decision", "decision", "label", "label", "skip"]


def test_an_empty_project_gives_empty_frames(calls):
    found = calls.labels(), calls.next(), calls.history(), calls.imports(), calls.rounds()
    assert [len(frame) for frame in found] == [0] * 5


def test_predict_keeps_a_frames_index_columns_and_types(trained):
    frame = typed_frame().assign(score=1)
    frame.iloc[1, 0] = None
    with pytest.warns(api.FinLabelWarning, match="position 1: it has no text"):
        scored = trained.predict(frame)
    own = frame.rename(columns={"score": "source_score"})
    assert list(scored) == [*own, *RESULTS]
    pd.testing.assert_frame_equal(scored[own.columns], own)
    assert scored["label"].isna().tolist() == [False, True, False]
    assert scored["label"].iloc[0] == frame["sentiment"].iloc[0]


def test_predict_gives_a_data_set_for_a_data_set(trained):
    given = datasets.Dataset.from_dict({"headline": ["Acme sales rose today."], "label": [0]})
    given = given.cast_column("label", datasets.ClassLabel(names=["up"]))
    scored = trained.predict(datasets.DatasetDict(test=given))["test"]
    assert (scored[0]["label"], scored.features["source_label"].names) == ("positive", ["up"])


def test_every_way_in_gives_the_commands_scores(trained, finlabel, tmp_path):
    texts = [text for text, _ in samples.sentences(5, seed=9)]
    path = samples.write_csv(tmp_path / "new.csv", [[text] for text in texts], ["text"])
    assert finlabel("predict", trained.folder, path, "--out", tmp_path / "out.jsonl").code == 0
    expected = [row["score"] for row in samples.read_jsonl(tmp_path / "out.jsonl")]
    exported = api.load_model(trained.export_model(tmp_path / "model"))
    for model in (trained, exported):
        for data in (texts, [{"text": text} for text in texts], pd.Series(texts), path, str(path)):
            assert model.predict(data)["score"].tolist() == pytest.approx(expected, abs=0.02)
    assert list(exported.predict([])) == ["text", *RESULTS]
    with pytest.raises(api.UserError, match="no file"):
        exported.predict("mistyped.csv")


def test_results_are_those_of_the_commands(trained, finlabel):
    assert trained.status() == finlabel("status", trained.folder).json
    assert trained.evaluate() == finlabel("evaluate", trained.folder).json
    listed = finlabel("errors", trained.folder, "--of", "out-of-fold").json
    assert trained.errors("out-of-fold").head(20).to_dict("records") == listed


def test_a_fault_names_the_argument_that_mends_it(calls, tmp_path):
    coded = pd.DataFrame({"text": ["A rose", "B fell"], "label": [1, 0]})
    with pytest.raises(api.UserError, match="label_map="):
        calls.add(coded)
    assert calls.add(coded, label_map={0: "negative", 1: "positive"})["labels"] == 2
    calls.export(tmp_path / "out.csv")
    with pytest.raises(api.UserError, match="overwrite=True"):
        calls.export(tmp_path / "out.csv")
    for wrong in ({"layers": 2.5}, {"strategy": "nope"}, {"epoch": 1}):
        with pytest.raises(api.UserError, match=next(iter(wrong))):
            calls.configure(**wrong)


@pytest.mark.parametrize("progress", [True, False])
def test_long_work_shows_one_bar(calls, monkeypatch, capsys, progress):
    monkeypatch.setattr(notices, "_DELAY_SECONDS", 0)
    with api.open(calls.folder, progress=progress) as project:
        project.add(typed_frame())
    assert capsys.readouterr().err.count("  0%|") == progress


def test_it_loads_no_qt_and_until_needed_no_torch(tmp_path):
    script = (
        "import sys, finlabel; project = finlabel.create(sys.argv[1]);"
        "project.add([{'text': 'A rose', 'label': 'positive'}]);"
        "print(len(project.labels()), {'PySide6', 'torch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "p"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "1 set()\n"


def test_the_manuals_examples_run(bert, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "DEFAULT_MODEL", str(bert))
    monkeypatch.chdir(tmp_path)
    rows = [(text, label, "ACME") for text, label in samples.sentences(200)]
    samples.write_csv(tmp_path / "labelled.csv", rows, ("text", "label", "ticker"))
    (tmp_path / "transcript.txt").write_text("\n".join(samples.stories(20)))
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", page)), names := {})
    assert (tmp_path / "my-model" / "model.safetensors").is_file()
    assert len(names["scored"]) == len(names["news"])
    methods = [name for name in vars(api.Project) if not name.startswith("_")]
    assert [name for name in methods if not re.search(rf"[`.]{name}\b", page)] == []
