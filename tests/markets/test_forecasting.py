from dataclasses import replace

import numpy as np
import pytest

from annotator.core.signals import forecasts
from model_core.errors import UserError
from model_core.markets import features
from model_core.markets.forecast_results import ForecastSettings
from model_core.markets.forecasting import walk_forward
from tests.markets.worlds import daily, prices_of

QUESTION = ForecastSettings("T0", window=3, horizon=1)


def record_of(prices, stamps, judged, question=QUESTION):
    return walk_forward(features.timeline(prices, stamps, judged, question), question)[0]


@pytest.mark.parametrize(("planted", "strength"), [("news", 0.02), ("market", 2)])
def test_a_planted_signal_is_found_by_the_models_that_can_see_it(planted, strength):
    record = record_of(*daily(0, **{planted: strength}, length=420))
    assert {(line.model, line.inputs) for line in record.winners} == {
        (model, inputs) for model in ("ridge", "network") for inputs in (planted, "both")
    }


@pytest.mark.parametrize("drift", [0, 0.004])
def test_neither_noise_nor_a_steady_rise_is_an_edge(drift):
    prices, stamps, judged = daily(1)
    rising = prices_of(prices.days, prices.close * np.exp(drift * np.arange(len(stamps)))[:, None])
    assert (
        forecasts.verdict(record_of(rising, stamps, judged, ForecastSettings("T0")))[0]
        == "No edge found"
    )


def test_news_of_the_day_itself_is_not_used():
    prices, stamps, judged = daily(2, news=0.02, length=320)
    late = judged[:-1]  # dated a day later, each tells only of a move that has already begun
    assert not record_of(prices, stamps[1:], late).winners


def test_later_data_changes_no_earlier_forecast():
    question, cut = (
        ForecastSettings("T0", window=3, horizon=5),
        314,
    )  # a day on which it is fitted anew
    (prices, stamps, judged) = daily(3, 0.02, length=330)
    (other, _, other_judged) = daily(4, length=400)
    close = np.vstack([prices.close[: cut + 1], 3 * other.close[cut + 1 :]])
    listed_later = np.where(np.arange(400) > cut, 5.0, np.nan)[:, None]
    changed = prices_of(other.days, np.hstack([close, listed_later]))
    mixed = np.vstack([judged[:cut], 9 * other_judged[cut:]])
    old = record_of(prices, stamps, judged, question)
    new = record_of(changed, other.days.astype(str).tolist(), mixed, question)
    past = int((old.days <= prices.days[cut]).sum())
    for key, found in old.forecasts.items():
        assert new.forecasts[key][:past] == pytest.approx(found[:past], abs=1e-7), key
    assert new.forecasts["ridge", "both"][past] != pytest.approx(
        old.forecasts["ridge", "both"][past]
    )


def test_too_short_a_history_or_an_unknown_asset_is_refused():
    with pytest.raises(UserError, match="more than 201 trading days"):
        record_of(*daily(0, length=150))
    with pytest.raises(UserError, match="no prices for XYZ"):
        record_of(*daily(0), replace(QUESTION, target="XYZ"))


def test_a_market_with_other_trading_days_is_read_a_day_late():
    prices, stamps, judged = daily(0, length=60)
    close = prices.close.copy()
    close[[5, 9], :2] = np.nan  # holidays that only the third asset trades through
    market = features.timeline(prices_of(prices.days, close), stamps, judged, QUESTION).market
    moves = np.diff(np.log(close), axis=0)
    assert market[-1, 1:, 0] == pytest.approx([moves[-1, 1], moves[-2, 2]])
