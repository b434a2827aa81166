"""The same prices in each source's layout, and prices that cannot be right."""

import numpy as np
import pytest

from annotator.formats.entries import Remarks
from annotator.formats.markets.market_files import read_prices
from model_core.errors import UserError
from tests.formats.test_documents import written
from tests.samples import FILES

PRICES = FILES / "prices"


def read(path):
    return read_prices([str(path)], None, Remarks())


@pytest.mark.parametrize(
    "name",
    [
        *("yfinance_many.csv", "column_per_ticker.csv", "crsp.csv", "compustat.csv"),
        *("yf_reset", "stooq", "one_ticker_matches"),
    ],
)
def test_every_layout_gives_the_same_prices(name):
    found, reference = read(PRICES / name), read(PRICES / "reference.csv")
    assert found.days.tolist() == reference.days.tolist()
    assert np.array_equal(found.close[:, found.indices_of(reference.tickers)], reference.close)


@pytest.mark.parametrize("name", ["pence_one_day.csv", "negative_adjusted.csv"])
def test_an_impossible_price_is_refused_by_ticker_and_day(name):
    with pytest.raises(UserError, match=r"ACME .* 2024-02-29"):
        read(PRICES / name)


def series(tmp_path, *closes):
    lines = (f"2024-01-{day:02},{close}\n" for day, close in enumerate(closes, 1))
    return written(tmp_path / "ACME.csv", "Date,Adj Close\n" + "".join(lines))


@pytest.mark.parametrize("closes", [(6, 6, 601, 602), (6, 600, 6), (600, 6, 6, 6, 590)])
def test_a_change_of_unit_is_refused_however_long_it_lasts(tmp_path, closes):
    with pytest.raises(UserError, match="change of unit"):
        read(series(tmp_path, *closes))


@pytest.mark.parametrize("closes", [(600, 5, 4, 6), (6, 6, 40, 41), (1, 9, 60, 400)])
def test_a_crash_or_a_takeover_passes(tmp_path, closes):
    assert read(series(tmp_path, *closes)).close[:, 0].tolist() == list(closes)


def test_a_databases_factor_undoes_a_split(tmp_path):
    text = "datadate,tic,prccd,ajexdi\n2024-01-02,ACME,100,2\n2024-01-03,ACME,51,1\n"
    assert read(written(tmp_path / "daily.csv", text)).close[:, 0].tolist() == [50, 51]


def test_tickers_without_prices_are_named_when_too_few_are_left(finlabel):
    only = PRICES / "one_ticker_matches" / "CDR.csv"
    assert "These lack them: ACME, BRCH." in finlabel("backtest", PRICES / "scores.csv", only).err
