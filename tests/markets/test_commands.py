import csv
import shutil

import pytest

from annotator.core.learning import training
from annotator.core.signals import news
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from tests import samples
from tests.conftest import add, run
from tests.markets import worlds


@pytest.fixture
def trained(project):
    add(project, [("Acme sales rose today.", "positive"), *samples.sentences(200)], split="train")
    training.train(project, run)
    return project


@pytest.mark.parametrize("scorer", ["model", "words", "blend"])
def test_from_headlines_to_a_report(trained, finlabel, tmp_path, scorer):
    scored, prices = worlds.monthly(0, 0.03)
    headlines = worlds.write_news(tmp_path / "news.csv", *scored[:3])
    flags = "--scorer", scorer, "--lexicon", worlds.write_words(tmp_path / "words.csv")
    scores = tmp_path / "scores.csv"
    assert finlabel("signals", trained.folder, headlines, "--out", scores, *flags).json == {
        "documents": 48 * 30
    }
    outputs = "--out", tmp_path / "tables", "--report", tmp_path / "report.html"
    found = finlabel(
        "backtest", scores, worlds.write_prices(tmp_path / "p.csv", prices), *outputs
    ).json
    assert (found["edge"], len(found["periods"])) == (True, 47)
    assert (found["periods"][0]["trained"] > 0) == (scorer != "words")
    with (tmp_path / "tables" / "periods.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["excess"]) for row in csv.DictReader(file)] == [
            p["excess"] for p in found["periods"]
        ]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<svg") == 3


def test_a_ticker_stays_text_in_the_report(finlabel, tmp_path):
    _, prices = worlds.monthly(0, 0, tickers=2)
    prices = worlds.prices_of(prices.days, prices.close, ["<b>M&A", "B"])
    rows = [("2019-03-10", "<b>M&A", 1), ("2019-03-10", "B", 0), ("2019-03-10", "GONE", 0)]
    scores = samples.write_csv(tmp_path / "s.csv", rows, ("date", "ticker", "score"))
    done = finlabel(
        "backtest",
        scores,
        worlds.write_prices(tmp_path / "p.csv", prices),
        "--report",
        tmp_path / "r.html",
    )
    assert (done.json["verdict"], "GONE" in done.err) == ("Too few months to tell", True)
    assert "<b>" not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["ACME 2024-10-24 call.txt", "2024-Oct-24-ACME.txt"])
def test_a_transcript_is_one_document_dated_by_its_name_in_a_project_too(
    project, tmp_path, finlabel, name
):
    (path := tmp_path / name).write_text(
        "Sales rose in the quarter. Costs fell by a tenth. We expect more of the same."
    )
    finlabel("import", project.folder, path)
    for found in (
        news.from_files([Source(str(path))], Remarks()),
        news.from_project(project, Remarks()),
    ):
        assert [(each.stamp, each.ticker, len(each.sentences)) for each in found] == [
            ("2024-10-24", "ACME", 3)
        ]


def test_a_saved_forecaster_repeats_its_forecast_without_the_project(trained, finlabel, tmp_path):
    prices, stamps, judged = worlds.daily(0, news=0.03, length=300)
    files = (
        worlds.write_news(tmp_path / "news.csv", stamps, [""] * 300, judged[:, 0]),
        worlds.write_prices(tmp_path / "p.csv", prices),
    )
    nli = samples.tiny_bert(tmp_path / "nli", ["contradiction", "neutral", "entailment"])
    flags = "--model", trained.folder, "--window", 3, "--horizon", 1, "--target", "t0"
    assert (
        "judges no entailment"
        in finlabel("forecast", *files, *flags, "--nli", trained.settings.base).err
    )
    found = finlabel("forecast", *files, *flags, "--nli", nli, "--save", tmp_path / "saved").json
    assert (found["edge"], len(found["results"]), found["latest"]["day"]) == (True, 8, stamps[-1])
    shutil.rmtree(trained.rounds)
    again = finlabel("forecast", *files, "--load", tmp_path / "saved").json
    assert again["latest"] == pytest.approx(found["latest"], abs=1e-3)


@pytest.mark.parametrize(
    ("stated", "shares", "cells", "said"),
    [
        ([], [None, None], ["", ""], "trained on this text"),
        (["", 1], [None, 1], ["", "1.0"], "trained on the text of 1 of the months"),
        ([0, 0], [0, 0], ["0.0", "0.0"], None),
    ],
)
def test_what_the_scorer_was_trained_on_is_unknown_unless_stated(
    finlabel, tmp_path, stated, shares, cells, said
):
    _, prices = worlds.monthly(0, 0, tickers=2)
    rows = [
        (day, ticker, score, *stated[month : month + 1])
        for month, day in enumerate(["2019-03-10", "2019-04-10"])
        for score, ticker in enumerate(prices.tickers)
    ]
    header = ("date", "ticker", "score", "trained")[: len(rows[0])]
    files = (
        samples.write_csv(tmp_path / "s.csv", rows, header),
        worlds.write_prices(tmp_path / "p.csv", prices),
    )
    done = finlabel("backtest", *files, "--out", tmp_path / "t", "--report", tmp_path / "r.html")
    assert [period["trained"] for period in done.json["periods"]] == shares
    with (tmp_path / "t" / "periods.csv").open(encoding="utf-8-sig") as file:
        assert [row["trained"] for row in csv.DictReader(file)] == cells
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert report.count(">unknown<") == shares.count(None)
    assert f"unknown whether the scorer was {said}" in report if said else "unknown" not in report
