import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import transformers

from tests import samples
from tests.engine.test_checkpoints import plain_probabilities


@pytest.fixture
def trained(tmp_path, bert, finlabel):
    folder = tmp_path / "p"
    finlabel("new", folder, "--model", bert)
    finlabel("configure", folder, "--set", "learning_rate=0.005", "epochs=6")
    finlabel("import", folder, samples.write_csv(tmp_path / "a.csv", samples.sentences(600)))
    assert (
        finlabel("train", folder, "--seed", 1).json.items()
        >= {"round": 1, "trainable_layers": 4, "promoted": True}.items()
    )
    return folder


def test_the_whole_loop(trained, tmp_path, finlabel):
    finlabel(
        "import",
        trained,
        samples.write_csv(tmp_path / "b.csv", samples.sentences(100, 1)),
        "--no-labels",
    )
    offered = finlabel("next", trained, "-n", 20).json
    assert len({each["id"] for each in offered}) == 20
    assert (
        finlabel("label", trained, offered[0]["id"], "Positive", "--agreement", 75).json["label"]
        == "positive"
    )
    assert offered[0] not in finlabel("next", trained).json

    status = finlabel("status", trained).json
    assert (
        status["rows"],
        status["labeled"],
        sum(status["classes"].values()),
        status["rounds"],
    ) == (700, 601, 601, 1)
    scores = finlabel("evaluate", trained).json
    assert scores["accuracy"] > 0.9
    assert [each["layer"] for each in scores["layers"]] == [1, 2, 3, 4, 5, 6]
    assert scores["layers"][-1]["accuracy"] == scores["accuracy"]

    finlabel("export", trained, tmp_path / "out.jsonl")
    (mine,) = [
        row for row in samples.read_jsonl(tmp_path / "out.jsonl") if row["id"] == offered[0]["id"]
    ]
    assert (mine["text"], mine["agreement"], mine["agreement_source"], mine["votes"]) == (
        offered[0]["text"],
        75,
        "stated",
        1,
    )
    finlabel("history", trained, tmp_path / "learned.jsonl", "--round", 1)
    assert (
        len(samples.read_jsonl(tmp_path / "learned.jsonl"))
        == finlabel("rounds", trained).json[0]["labels"]
    )


def test_predict_keeps_every_row_in_order_and_agrees_with_the_exported_model(
    trained, tmp_path, finlabel
):
    rows = [
        ("Acme sales rose today.", "a", "x"),
        ("", "b", "x"),
        ("sales rose; " * 300, "c", "y"),
        ("Birch profit fell.", "d", "y"),
    ]
    source = samples.write_csv(tmp_path / "new.csv", rows, ("Headline", "label", "document"))
    finlabel("export-model", trained, tmp_path / "model")
    assert "Validation" in (tmp_path / "model" / "README.md").read_text(encoding="utf-8")
    expected = plain_probabilities(
        tmp_path / "model", [(text.strip(), "") for text, *_ in rows if text]
    )
    for number, model in enumerate((trained, tmp_path / "model")):
        summary = finlabel(
            "predict", model, source, "--out", out := tmp_path / f"{number}.jsonl"
        ).json
        found = samples.read_jsonl(out)
        assert [(r["source_label"], r["cut_short"]) for r in found] == [
            ("a", False),
            ("b", None),
            ("c", True),
            ("d", False),
        ]
        shares = np.array([list(row["probabilities"].values()) for row in found if row["text"]])
        assert shares == pytest.approx(expected, abs=0.03)
        assert found[0]["score"] == pytest.approx(shares[0, 2] - shares[0, 0], abs=1e-5)
        assert [(d["document"], d["sentences"]) for d in summary["documents"]] == [
            ("x", 1),
            ("y", 2),
        ]
    finlabel(
        "predict",
        trained,
        samples.CASES / "abbreviations.txt",
        "--out",
        tmp_path / "doc.csv",
        "--documents",
        tmp_path / "d.parquet",
    )
    with (tmp_path / "doc.csv").open(encoding="utf-8-sig") as file:
        assert [row["document"] for row in csv.DictReader(file) if row["p_positive"]] == [
            "abbreviations.txt"
        ] * 3


def test_a_score_project_trains_by_regression_and_exports(tmp_path, bert, finlabel):
    folder, scores = tmp_path / "p", {"negative": -0.6, "neutral": 0, "positive": 0.7}
    finlabel("new", folder, "--model", bert, "--scheme", "score")
    finlabel("configure", folder, "--set", "learning_rate=0.005", "epochs=6")
    rows = [
        (text, scores[label] if number % 9 else "")
        for number, (text, label) in enumerate(samples.sentences(500))
    ]
    finlabel("import", folder, samples.write_csv(tmp_path / "a.csv", rows))
    finlabel("train", folder)
    assert finlabel("evaluate", folder).json["r2"] > 0.7
    assert "the layers disagree on its score" in {
        each["reason"] for each in finlabel("next", folder).json
    }
    finlabel("export-model", folder, tmp_path / "model")
    classify = transformers.pipeline(
        "text-classification", model=str(tmp_path / "model"), function_to_apply="none"
    )
    assert classify("Acme sales fell today.")[0]["score"] == pytest.approx(-0.6, abs=0.3)


@pytest.mark.parametrize("strategy", ["breaking-ties", "random"])
def test_simulate_ends_at_its_budget(tmp_path, bert, finlabel, strategy):
    rows = samples.sentences(260)
    pool = samples.write_csv(tmp_path / "pool.csv", rows[:200])
    test = samples.write_csv(tmp_path / "test.csv", rows[200:])
    curve = finlabel(
        "simulate", pool, "--test", test, "--model", bert, "--strategy", strategy, "--budget", 63
    ).json["curve"]
    assert [point["labels"] for point in curve][-2:] == [50, 63]
    assert set(curve[0]) == {"labels", "accuracy", "macro_f1", "quick", "estimate"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("new {p}", "already exists"),
        ("new {p}2 --labels a,A", "name of its own"),
        ("new {p}2 --model ./nowhere", "not a model folder"),
        ("new {p}2 --database mysql://x/y", "postgresql://"),
        ("status {p}2", "not a FinLabel project"),
        ("import {p} missing.csv", "no file"),
        ("label {p} s123 positive", "no sentence"),
        ("train {p}", "no training labels"),
        ("evaluate {p}", "no trained model"),
        ("export {p} {p}.csv", "nothing to export"),
        ("export {p} {p}.doc", "format"),
        ("export-model {p} {p}2", "no trained model"),
        ("configure {p} --set epochs=-1", "between"),
        ("undo {p}", "nothing to undo"),
    ],
)
def test_bad_input_is_a_message_and_changes_nothing(project, finlabel, words, cause):
    before = project.database.path.read_bytes()
    result = finlabel(*(word.format(p=project.folder) for word in words.split()))
    assert (result.code, result.out, cause in result.err) == (1, "", True), result.err
    assert (project.database.path.read_bytes(), list(project.folder.parent.iterdir())) == (
        before,
        [project.folder],
    )


def test_commands_without_a_model_and_the_window_load_no_torch(project, tmp_path):
    script = f"""if True:
        import json, pkgutil, sys
        from annotator import cli, gui
        for module in pkgutil.walk_packages(gui.__path__, "annotator.gui."):
            __import__(module.name)
        cli.main(["import", {str(project.folder)!r}, {str(samples.CASES / "awkward_text.csv")!r}])
        cli.main(["export", {str(project.folder)!r}, {str(tmp_path / "out.csv")!r}])
        heavy = "torch", "transformers", "small_text", "sklearn"
        print(json.dumps([name for name in heavy if name in sys.modules]))
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout.splitlines()[-1]) == []


def test_the_neural_engine_imports_on_a_bare_host():
    script = """if True:
        import pkgutil, sys
        absent = "PySide6", "sqlalchemy", "datasets", "small_text", "diskcache", "annotator"
        sys.modules.update(dict.fromkeys(absent))
        from model_core import neural
        modules = pkgutil.walk_packages(neural.__path__, "model_core.neural.")
        print(len([__import__(each.name) for each in modules]))
    """
    assert (
        int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
        > 10
    )
