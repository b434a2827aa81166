import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.formats.entries import Remarks
from annotator.formats.markets import market_files
from model_core.errors import UserError

SAVED = {
    "ACME.csv": (
        "Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-12,2400,2600,2000,2469,1234.5,1500\n"
        "2024-01-15,null,null,null,null,null,null\n2024-01-16,2400,2700,2000,2600,1300,2000000\n"
    ),
    "long.csv": (
        "ticker;date;adj close;volume\r\nACME;16.01.2024;1.300,00;2.000.000\r\n"
        "ACME;12.01.2024;1.234,5;1500\r\n"
    ),
    "ACME Historical Data.csv": '\ufeff"Date","Price","Open","High","Low","Vol.","Change %"\n'
    '"01/16/2024","1,300.0","1,200.0","1,350.0","1,000.0","2.00M","5%"\n'
    '"01/12/2024","1,234.5","1,200.0","1,300.0","1,000.0","1.50K","1%"\n',
    "coin_Acme.csv": (
        "SNo,Name,Symbol,Date,Close,Volume\n1,Acme,ACME,2024-01-12 23:59:59,1234.5,1.5E+3\n"
        "2,Acme,ACME,2024-01-16 23:59:59,1300,2000000\n"
    ),
    "ACME_1_1_2024-1_31_2024_historical_data_coinmarketcap.csv": "timeOpen;name;close;"
    "volume;timestamp\n"
    '"2024-01-16T00:00:00.000Z";"2781";1300;2000000;"2024-01-16T23:59:59.999Z"\n'
    '"2024-01-12T00:00:00.000Z";"2781";1234.5;1500;"2024-01-12T23:59:59.999Z"\n',
    "ACME (1).csv": (
        "Price,Close,Volume\nTicker,ACME,ACME\nDate,,\n2024-01-12,1234.5,1500\n"
        "2024-01-16,1300,2000000\n"
    ),
    "titled.csv": (
        'Prices\n\nSymbol,Date,Close/Last,Volume\nACME,"Jan 12, 2024",$1234.50,1500\n\n,,,\n'
        'ACME,"Jan 16, 2024", $1300.00 ,"2,000,000",\n'
    ),
    "lines.jsonl": '{"symbol": "ACME", "date": "2024-01-12", "close": 1234.5, "volume": 1500}\n'
    '{"symbol": "ACME", "date": "2024-01-16", "close": 1300, "volume": 2000000}\n',
}


def read(folder, text, name="ACME.csv", order=None):
    (path := folder / name).write_bytes(text.encode())
    return market_files.read_prices([str(path)], order, Remarks())


@pytest.mark.parametrize("name", SAVED)
def test_each_sites_file_gives_the_same_prices(tmp_path, name):
    found = read(tmp_path, SAVED[name], name)
    assert (found.tickers, found.days.astype(str).tolist()) == (
        ["ACME"],
        ["2024-01-12", "2024-01-16"],
    )
    assert found.bars[[0, 4], :, 0].tolist() == [[1234.5, 1300], [1500, 2_000_000]]


def test_the_whole_bar_is_adjusted(tmp_path):
    assert read(tmp_path, SAVED["ACME.csv"]).bars[1:4, 0, 0].tolist() == [1200, 1300, 1000]


@given(
    st.lists(st.integers(200_00, 9_000_00), min_size=1, max_size=8),
    st.sampled_from([".,", ",.", ", ", ".'"]),
)
def test_any_usual_spelling_of_a_number_is_read(tmp_path_factory, cents, marks):
    typed = [f"{each / 100:,.2f}".translate(str.maketrans(".,", marks)) for each in cents]
    text = "Date;Close\n" + "".join(
        f"2024-01-{day:02d};{each}\n" for day, each in enumerate(typed, 1)
    )
    assert read(tmp_path_factory.mktemp("p"), text).close[:, 0] == pytest.approx(
        np.array(cents) / 100
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Date,Close\n01/02/2024,5\n01/03/2024,6\n", "day-first or month-first"),
        ("Date,Close\n2024-01-02,5\n2024-01-02,6\n", "two different prices on 2024-01-02"),
        ("Date,Close\n2024-01-02,5\n2024-01-03,six\n", "line 3: “six” under Close is not a number"),
        ("Date,Close\n2024-01-02,5\nsoon,6\n", "line 3: “soon” under Date is not a date"),
        ('Date,Close\n2024-01-02,"1,234"\n', "decimals or thousands"),
        ("Date,Close\n2024-01-02,5\n,6\n", "line 3: “” under Date"),
        ("Date,Bid,Ask\n2024-01-02,5,6\n", "no close column"),
        ("Date,Close\n2024-01-02,14.748.800.659\n2024-01-03,106.25\n", "damaged.*spreadsheet"),
        (
            "Date,Close\n"
            + "".join(f"2024-01-1{d},{'14.748.800' if d % 2 else 139}\n" for d in range(9)),
            "damaged",
        ),
    ],
)
def test_what_is_ambiguous_or_ruined_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


def test_scores_without_a_number_are_counted_and_na_is_a_ticker(tmp_path):
    (path := tmp_path / "scores.csv").write_text(
        "Score;Ticker;Date\n(0,5);NA;2024-01-02\n#DIV/0!;B;2024-01-02\n"
    )
    found = market_files.read_scores(str(path), None, remarks := Remarks())
    assert (found.tickers, found.scores.tolist()) == (["NA"], [-0.5])
    assert "1 rows lack" in remarks.set_aside[0]
