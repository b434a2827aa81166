"""What release 0.1.0 stored must open whole in every later release. Never rewrite `0.1.0.zip`.

That release wrote all of it, on the tiny model, for a system user called "analyst":

    calls/          a project with every kind of annotation, an undone import, a base that was
                    adapted inside it, a round, and backups
    server.sql      the same acts on PostgreSQL, dumped; desk/ holds that desktop's settings
    *.finlabel      a bundle that was handed out, and one that was handed back
    sheet.csv       an export
    forecaster/     saved from news.csv and prices.csv, with nli/ for its entailment model
    expected.json   what the release's own commands said of each
"""

import json
import zipfile
from pathlib import Path

import psycopg
import pytest
import torch

from model_core import hub
from model_core.neural.hardware import best_hardware
from tests import postgres, samples
from tests.permissions import read_only


@pytest.fixture
def expected(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("0.1.0.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGNAME", "analyst")
    return json.loads(Path("expected.json").read_bytes())


def assert_holds(found, released):
    """A later release may add keys, but may change none."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(found[key], value)
    elif isinstance(released, list):
        for pair in zip(found, released, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(released) if isinstance(released, float) else released)


def written(finlabel, command, project, *flags):
    assert finlabel(command, project, "out.jsonl", "--force", *flags).code == 0
    return samples.read_jsonl(Path("out.jsonl"))


def assert_whole(finlabel, project, released):
    assert_holds(written(finlabel, "export", project, "--all"), released["labels"])
    assert_holds(written(finlabel, "history", project), released["history"])
    for command in ("status", "imports", "guidelines", "agreement", "configure"):
        said = released[command]
        if command in ("status", "configure"):
            said = {key: value for key, value in said.items() if key != "model"}  # it has moved
        assert_holds(finlabel(command, project).json, said)


def assert_last_act_is_still_ones_own(finlabel, project, released):
    own = [e for e in released["history"] if e["seconds"] is None and e["annotator"] == "analyst"]
    undone = finlabel("undo", project).json
    assert undone["id"] in {entry["sentence"] for entry in own}
    assert undone["label"] is None


def test_a_project_opens_whole(expected, finlabel):
    assert_whole(finlabel, "calls", expected["project"])
    assert_last_act_is_still_ones_own(finlabel, "calls", expected["project"])


def test_a_backup_is_listed_and_restored_whole(expected, finlabel):
    assert finlabel("imports", "calls", "--undo", 1).code == 0
    listed = {each["backup"]: each["labeled"] for each in finlabel("restore", "calls").json}
    assert listed[expected["backup"]] == expected["project"]["status"]["labeled"]
    assert finlabel("restore", "calls", expected["backup"]).code == 0
    assert_whole(finlabel, "calls", expected["project"])


def test_a_server_project_opens_whole(expected, finlabel, server, monkeypatch):
    url = server.new_database()
    with psycopg.connect(url) as connection:
        connection.execute(Path("server.sql").read_bytes())
    Path("desk/server.json").write_text(
        json.dumps({"url": url.replace(f":{postgres.PASSWORD}", "")})
    )
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    assert_whole(finlabel, "desk", expected["server"])
    assert_last_act_is_still_ones_own(finlabel, "desk", expected["server"])


def test_bundles_are_joined_and_merged(expected, finlabel):
    assert finlabel("join", "theirs", "handed-out.finlabel").json["annotator"] == "coder-2"
    assert finlabel("status", "theirs").json["sentences"] == 5
    assert finlabel("join", "copy", "returned.finlabel").code == 0
    assert_holds(written(finlabel, "history", "copy"), expected["project"]["history"])
    assert finlabel("merge", "calls", "returned.finlabel").json[0]["labels"] == 0


def test_a_saved_forecaster_repeats_its_forecast(expected, finlabel, monkeypatch):
    on_disk = hub.on_disk
    monkeypatch.setattr(
        hub, "on_disk", lambda name, *_: Path("nli") if name == hub.NLI_MODEL else on_disk(name)
    )
    found = finlabel("forecast", "news.csv", "prices.csv", "--load", "forecaster").json
    assert found["verdict"] == expected["forecast"]["verdict"]
    latest = expected["forecast"]["latest"]
    if best_hardware().dtype == torch.float32:  # the release's own forecast without bf16
        latest["expected_return"] = 0.029917
    assert found["latest"] == pytest.approx(latest, abs=2e-3)


def test_a_round_scores_as_it_did_though_its_project_has_moved(expected, finlabel):
    samples.write_csv(Path("in.csv"), [[text] for text in expected["scores"]], ["text"])
    assert finlabel("predict", "calls", "in.csv", "--out", "out.jsonl").code == 0
    scores = {row["text"]: row["score"] for row in samples.read_jsonl(Path("out.jsonl"))}
    assert scores == pytest.approx(expected["scores"], abs=0.03)  # it was run in bf16
    (released,) = expected["rounds"]
    assert_holds(
        finlabel("rounds", "calls").json, [{k: released[k] for k in released.keys() - {"model"}}]
    )
    assert finlabel("train", "calls").json["round"] == 2


def test_what_an_old_base_was_adapted_on_cannot_become_held_out(expected, finlabel):
    pool = [r for r in expected["project"]["labels"] if r["split"] == "train" and not r["votes"]]
    samples.write_csv(Path("in.csv"), [[row["text"]] for row in pool[:20]], ["text"])
    assert finlabel("import", "calls", "in.csv", "--split", "test").json["moved"] == 0


def test_an_old_sheet_brings_its_edits_and_no_stale_cell(expected, finlabel):
    stale, edited = [r for r in expected["project"]["labels"] if r["label"] == "positive"][:2]
    finlabel("label", "calls", stale["id"], "neutral")
    sheet = Path("sheet.csv").read_text(encoding="utf-8")
    sheet = sheet.replace(f"{edited['text']},positive", f"{edited['text']},negative")
    Path("sheet.csv").write_text(sheet, encoding="utf-8")
    assert finlabel("import", "calls", "sheet.csv").json["labels"] == 1
    labels = {row["id"]: row["label"] for row in written(finlabel, "export", "calls", "--all")}
    before = {row["id"]: row["label"] for row in expected["project"]["labels"]}
    assert labels == before | {stale["id"]: "neutral", edited["id"]: "negative"}


def test_a_project_that_cannot_be_written_to_is_read_without_being_migrated(expected):
    with read_only(Path("calls")) as finlabel:
        assert finlabel("export", "calls", "out.jsonl", "--all").returncode == 0
    assert_holds(samples.read_jsonl(Path("out.jsonl")), expected["project"]["labels"])
