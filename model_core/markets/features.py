"""What was known of the news and the market at each of the target's closes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.markets.forecast_results import ForecastSettings
from model_core.markets.prices import Days, Prices, carried_forward
from model_core.markets.timing import Close, first_trades

FIRST_DAYS = 200  # to learn from, before the first forecast


class Timeline(NamedTuple):
    days: Days  # those on which the target traded
    price: Floats
    market: Floats  # [day, asset, field]: log changes since the day before; NaN where unknown
    tickers: Sequence[str]
    news: Floats  # [day, feature]
    documents: Ints  # [day]: how many fall in the window that ends there

    def returns(self, horizon: int) -> Floats:
        """From each day's close. The last `horizon` days have none yet."""
        return self.price[horizon:] / self.price[:-horizon] - 1


def timeline(
    prices: Prices, stamps: Sequence[str], judged: Floats, question: ForecastSettings
) -> Timeline:
    """`judged` is [document, judgement]: its sentiment, and its support for the hypothesis."""
    rows = target_rows(prices, question)
    days, bars = prices.days[rows], prices.bars[:, rows]
    close_before, volume_before = (
        np.vstack([np.full(len(prices.tickers), np.nan), carried_forward(each)[:-1]])
        for each in (bars[0], bars[4])
    )
    changes = [*np.log(bars[:4] / close_before), np.log1p(bars[4]) - np.log1p(volume_before)]
    market = np.stack(changes, -1)
    day_before = np.concatenate([np.full_like(market[:1], np.nan), market[:-1]])
    market = np.where(_is_foreign(prices, rows)[..., None], day_before, market)
    trades = document_days(days, stamps, question)
    known = (trades >= 0) & (trades < len(days))
    daily = np.zeros((len(days), 1 + judged.shape[1]))  # the count, then each judgement's sum
    np.add.at(daily, trades[known], np.column_stack([np.ones(len(judged)), judged])[known])
    sums = [_trailing(daily, span) for span in (1, (question.window + 1) // 2, question.window)]
    news = [part for s in sums for part in (np.log1p(s[:, :1]), s[:, 1:] / s[:, :1].clip(1))]
    price = prices.close[rows, prices.index_of(question.target)]
    return Timeline(
        days, price, market, prices.tickers, np.hstack(news), sums[-1][:, 0].astype(int)
    )


def usable_days(line: Timeline, question: ForecastSettings) -> Ints:
    """From the first text to the last, with a whole window before and a return after."""
    covered, needed = np.flatnonzero(line.documents), FIRST_DAYS + question.horizon
    first, last = covered[[0, -1]] if len(covered) else (0, 0)
    days = np.arange(max(first, question.window), min(last + 1, len(line.days) - question.horizon))
    if len(days) <= needed:
        raise UserError(
            f"A forecast needs more than {needed} trading days that both the text about "
            f"{question.target} and its prices cover, and there are {len(days):,}."
        )
    return days


def target_rows(prices: Prices, question: ForecastSettings) -> Ints:
    return np.flatnonzero(np.isfinite(prices.close[:, prices.index_of(question.target)]))


def document_days(days: Days, stamps: Sequence[str], question: ForecastSettings) -> Ints:
    return first_trades(stamps, days, Close.parse(question.close) if question.close else None)


def _is_foreign(prices: Prices, rows: Ints) -> NDArray[np.bool]:
    """[day, asset]: whether it has by then traded on several days when the target did not. Its
    market may close after the target's, so it is read a day late."""
    traded_alone = np.isfinite(prices.close)
    traded_alone[rows] = traded_alone[: rows[0]] = False
    return traded_alone.cumsum(0)[rows] > 1


def _trailing(daily: Floats, span: int) -> Floats:
    padded = np.vstack([np.zeros((span - 1, daily.shape[1])), daily])
    return sliding_window_view(padded, span, axis=0).sum(-1)
