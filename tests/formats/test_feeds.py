"""News feeds, other tools' records, and tables with something odd in them."""

import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pytest
from pyarrow import parquet

from tests import samples
from tests.conftest import held
from tests.core.test_documents import exported
from tests.formats.test_documents import written
from tests.samples import FILES

ACME, BIRCH = (
    "Acme raised its outlook after a strong quarter.",
    "Birch Mills cut 300 jobs as orders fell.",
)


@pytest.fixture
def imported(finlabel, project):
    return lambda *words: finlabel("import", project.folder, *words)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("stray_quotes.tsv", [2, 0, 1, 0]),
        ("three_control_characters.csv", [2, 0]),
        ("ls_two_questions.json", [2, 0]),
        ("stocktwits.json", [2, 0]),
        ("news.csv.gz", [2, 0, 1, 0]),
    ],
)
def test_every_row_and_label_is_read(imported, project, name, labels):
    assert imported(FILES / name).json["set_aside"] == []
    assert list(held(project).values()) == labels


def test_a_quoted_cell_may_still_run_over_lines(imported, project, tmp_path):
    imported(written(tmp_path / "a.csv", 'text,label\n"Sales rose, a\nlot, too",positive\n'))
    assert list(held(project).values()) == [2]


@pytest.mark.parametrize(
    ("name", "text", "stamp"),
    [
        ("finnhub.json", ACME, "2024-01-15T14:30:00+00:00"),
        ("alphavantage.json", ACME, "2024-01-15T14:30:00"),
        ("stocktwits.json", "$ACME can't stop, M&A next", "2024-01-15T14:30:00+00:00"),
    ],
)
def test_feeds_have_dates_and_tickers(imported, project, name, text, stamp):
    imported(FILES / name)
    row = exported(project)[text]
    assert (row["ticker"], row["date"]) == ("ACME", stamp)


def test_no_column_takes_anothers_name(imported, project):
    imported(FILES / "id_and_source_id.csv")
    row = exported(project)[ACME]
    assert (row["source_source_id"], row["source_id"]) == ("A9", "wire-1")


def test_a_cell_may_hold_a_whole_report(imported, tmp_path):
    report = " ".join(f"Sales rose by {number} units." for number in range(5500))
    path = samples.write_csv(tmp_path / "reports.csv", [(report,)], ("text",))
    assert imported(path, "--split-sentences").json["sentences"] == 5500


def test_label_ids_are_asked_about(imported, project):
    assert "what do the labels 10, 11 mean" in imported(FILES / "doccano_label_ids.jsonl").err
    imported(FILES / "doccano_label_ids.jsonl", "--label-map", "10=positive,11=negative")
    assert held(project) == {ACME: 2, BIRCH: 0}


def test_a_column_of_labels_by_company_gives_a_row_for_each(imported, project, tmp_path):
    rows = [
        ("Acme up, Birch down", '{"Acme": "positive", "Birch": "negative"}'),
        ("Up", "{'A': 'neutral'}"),
    ]
    found = imported(samples.write_csv(tmp_path / "e.csv", rows, ("Title", "Decisions"))).json
    assert (found["sentences"], found["labels"]) == (3, 3)
    assert held(project, "target")["Up"] == "A"


def test_labels_that_are_not_read_are_named(imported, tmp_path):
    header = "text", "label", "second opinion", "topic_label"
    path = samples.write_csv(tmp_path / "two.csv", [(ACME, "positive", "neutral", "x")], header)
    notices = " ".join(imported(path).json["notices"])
    assert all(f"{name} looks like labels" in notices for name in header[2:])
    assert "topic" in " ".join(imported(FILES / "ls_two_questions.json").json["notices"])


@pytest.mark.parametrize("nothing", ["", "\n", "[]", "\ufeff"])
def test_a_doccano_user_may_have_nothing(imported, project, tmp_path, nothing):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("kim.jsonl", nothing)
        archive.writestr("pat.jsonl", json.dumps({"id": 1, "text": ACME, "label": ["positive"]}))
    imported(tmp_path / "export.zip")
    assert exported(project)[ACME]["annotator"] == "pat"


def test_label_studios_flat_files_name_the_same_person(imported, project, tmp_path):
    row = {"id": 1, "text": ACME, "sentiment": "Positive", "annotator": 7, "annotation_id": 3}
    imported(written(tmp_path / "min.json", json.dumps([row])))
    imported(samples.write_csv(tmp_path / "flat.csv", [row.values()], row))
    assert held(project, "votes") == {ACME: 1}


def test_an_export_for_label_studio_names_no_user_of_its(finlabel, imported, project, tmp_path):
    imported(FILES / "news.csv.gz", "--annotator", "Pat Doe")
    finlabel("export", project.folder, out := tmp_path / "tasks.json")
    annotations = [each for task in json.loads(out.read_bytes()) for each in task["annotations"]]
    assert len(annotations) == 4
    assert not any("completed_by" in each for each in annotations)
    assert annotations[0]["result"][0]["meta"] == {"annotator": "Pat Doe"}


def test_parquet_keeps_its_types(finlabel, imported, project, tmp_path):
    given = pyarrow.table(
        {
            "text": [ACME, BIRCH],
            "count": pyarrow.array([2**40 + 1, None]),
            "share": pyarrow.array([0.25, 1.0], pyarrow.float32()),
            "is_new": [True, False],
            "seen": [datetime(2024, 1, 15, 14, 30, tzinfo=UTC), None],
            "date": [date(2024, 1, 15), date(2024, 1, 16)],
            "price": [Decimal("1.50"), Decimal("2.25")],
            "tags": [["a"], ["b", "c"]],
            "code": ["007", "8"],
        }
    )
    parquet.write_table(given, path := tmp_path / "in.parquet")
    imported(path)
    model = samples.tiny_bert(tmp_path / "model", ["negative", "neutral", "positive"])
    finlabel("export", project.folder, tmp_path / "export.parquet", "--all")
    finlabel("predict", model, path, "--out", tmp_path / "predict.parquet")
    for name in ("export", "predict"):
        assert parquet.read_table(tmp_path / f"{name}.parquet").select(given.column_names) == given
