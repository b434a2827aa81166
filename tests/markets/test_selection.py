from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from annotator.core.signals import backtests
from annotator.formats.values import parse_date
from model_core.errors import UserError
from model_core.markets.selection import Rules, backtest
from model_core.markets.timing import Close, first_trades
from tests.markets.worlds import monthly, prices_of, scored_of, weekdays

ENDS = ["2024-01-31", "2024-02-29", "2024-03-29"]
NEW_YORK = Close.parse("16:00 America/New_York")
DAYS = weekdays("2024-01-01", "2024-02-29")
NAN = float("nan")


@pytest.mark.parametrize(
    ("stamp", "close", "day"),
    [
        ("2024-01-09", None, "2024-01-10"),
        ("2024-01-09", NEW_YORK, "2024-01-10"),
        ("2024-01-12", None, "2024-01-15"),
        ("2024-01-13T09:00:00", NEW_YORK, "2024-01-15"),
        ("2024-01-09T09:00:00", None, "2024-01-10"),
        ("2024-01-09T15:59:00", NEW_YORK, "2024-01-09"),
        ("2024-01-09T16:00:00", NEW_YORK, "2024-01-10"),
        ("2024-01-09T20:00:00+00:00", NEW_YORK, "2024-01-09"),
        ("2024-01-09T21:30:00+00:00", NEW_YORK, "2024-01-10"),
        ("2024-01-09T00:00:00+00:00", NEW_YORK, "2024-01-10"),
    ],
)
def test_text_is_first_used_at_a_close_that_came_after_it(stamp, close, day):
    assert str(DAYS[first_trades([stamp], DAYS, close)[0]]) == day


@given(st.datetimes(datetime(2024, 1, 1), datetime(2024, 2, 20)), st.sampled_from([None, NEW_YORK]))
def test_no_trade_knows_a_later_text(moment, close):
    day = DAYS[first_trades([moment.isoformat()], DAYS, close)[0]]
    assert datetime.fromisoformat(f"{day}T16:00") > moment


def test_text_from_long_before_or_after_the_prices_has_no_trade():
    assert first_trades(["2020-05-05", "2024-02-29"], DAYS).tolist() == [-1, len(DAYS)]


def test_a_month_worked_by_hand():
    prices = prices_of(ENDS, [[10, 10, 10, 10], [12, 11, 9, 10], [12, 22, 9, 5]], "ABCD")
    january = [("2024-01-15", "A", 0.9), ("2024-01-16", "A", 0.1), ("2024-01-15", "B", 0.4)]
    january += [("2024-01-15", "C", -1), ("2024-01-31", "D", 1)]  # too late for January
    february = [("2024-02-15", "A", 0), ("2024-02-15", "B", 2)]
    first, second = backtest(scored_of(*january, *february), prices, Rules(0.3, 100)).periods
    assert (first.start, first.end, first.holdings, first.tickers) == (*ENDS[:2], ["A"], 3)
    assert (first.portfolio, first.universe) == pytest.approx((0.2 - 0.01, 0.2 / 3))
    assert (second.holdings, second.turnover) == (["B"], 1)
    assert second.excess == pytest.approx(1 - 0.02 - 0.5 / 3)


def test_ties_are_held_together_and_a_ticker_that_stops_is_sold_at_its_last_price():
    days = [ENDS[0], "2024-02-10", *ENDS[1:]]
    prices = prices_of(days, [[10, 10, 10], [2, 10, 10], [NAN, 10, 11], [NAN, 10, 11]], "ABC")
    rows = [
        (day, *pair)
        for day in ("2024-01-15", "2024-02-05")
        for pair in zip("ABC", (1, 1, 0), strict=True)
    ]
    first, second = backtest(scored_of(*rows), prices).periods
    assert (first.holdings, first.portfolio) == (["A", "B"], pytest.approx(-0.4))
    assert (second.holdings, second.tickers) == (["B"], 2)


def test_an_unfinished_month_is_left_out_and_a_stray_holiday_price_ends_no_month():
    scored, prices = monthly(0, 0, last="2019-09-12")
    stray = np.full((5, 1, 30), NAN)
    stray[:, :, 0] = 100
    at = np.searchsorted(prices.days, saturday := np.datetime64("2019-08-31"))
    bars = np.concatenate([prices.bars[:, :at], stray, prices.bars[:, at:]], 1)
    found = backtest(scored, replace(prices, days=np.insert(prices.days, at, saturday), bars=bars))
    assert found.periods[-1].end == "2019-08-30"


def test_a_planted_signal_is_found():
    found = backtest(*monthly(0, 0.02))
    assert backtests.verdict(found)[0] == "Sentiment had an edge here"
    assert found.quantile_returns == sorted(found.quantile_returns)
    assert found.cumulative[-1] > found.band[1, -1]


def test_costs_can_eat_an_edge():
    assert not backtest(*monthly(0, 0.02), Rules(cost_bps=400)).has_edge


def test_noise_is_hardly_ever_taken_for_a_signal():
    verdicts = [backtests.verdict(backtest(*monthly(seed, 0)))[0] for seed in range(40)]
    assert verdicts.count("No edge found") >= 38


def test_later_data_changes_no_earlier_month():
    (scored, prices), (other_scored, other_prices) = monthly(1, 0.01), monthly(2, 0)
    cut = "2021-06-30"
    bars = np.where((prices.days > np.datetime64(cut))[:, None], other_prices.bars, prices.bars)
    bars[:, prices.days > np.datetime64(cut), :5] = NAN
    scores = np.where(np.array(scored.stamps) > "2021-05-31", other_scored.scores, scored.scores)
    rules = Rules(cost_bps=10)
    old = backtest(scored, prices, rules)
    new = backtest(scored._replace(scores=scores), replace(prices, bars=bars), rules)
    past = sum(each.end <= cut for each in old.periods)
    assert old.periods[:past] == new.periods[:past]
    assert old.periods[past] != new.periods[past]
    assert np.array_equal(old.band[:, :past], new.band[:, :past])


def test_rank_ic_is_spearmans_with_ties():
    scored, prices = monthly(3, 0.01)
    found = backtest(scored._replace(scores=scored.scores.round()), prices)
    returns = found.months.prices[1] / found.months.prices[0]
    assert found.periods[0].ic == pytest.approx(
        spearmanr(found.months.scores[0], returns).statistic
    )


def test_text_and_prices_that_never_meet_are_refused_with_the_cause():
    prices = prices_of(ENDS, np.ones((3, 2)), "AB")
    with pytest.raises(UserError, match="such as Z"):
        backtest(scored_of(("2024-01-15", "Z", 1)), prices)
    with pytest.raises(UserError, match="text from 2020-01-15"):
        backtest(scored_of(("2020-01-15", "A", 1), ("2020-01-15", "B", 0)), prices)


@pytest.mark.parametrize(
    "typed", ["Jan 9, 2024 5:00 PM GMT-5", "2024-01-09 14:30 PST", "Jan 9, 2024 10:00 XYZT"]
)
def test_a_typed_zone_never_brings_text_forward(typed):
    assert str(DAYS[first_trades([parse_date(typed)], DAYS, NEW_YORK)[0]]) == "2024-01-10"


def test_a_coin_among_stocks_moves_no_month_end_to_a_weekend():
    days = np.arange("2020-01-01", "2020-04-01", dtype="datetime64[D]")
    close = np.ones((len(days), 4))
    close[~np.is_busday(days), :3] = NAN
    rows = [(f"2020-0{month}-10", f"T{place}", place) for month in (1, 2) for place in range(3)]
    found = backtest(scored_of(*rows), prices_of(days, close))
    assert [each.end for each in found.periods] == ["2020-02-28", "2020-03-31"]
