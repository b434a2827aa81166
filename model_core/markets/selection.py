"""Stock selection: at each month's end, hold the tickers with the best sentiment for a month."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.markets.news import Scored
from model_core.markets.prices import Days, Prices
from model_core.markets.timing import Close, first_trades

SHUFFLES = 400
CHANCE = 0.05  # the share of them that may do as well as a result that counts
MIN_MONTHS = 12  # for a verdict


@dataclass(frozen=True)
class Rules:
    top: float = 0.2
    cost_bps: float = 0  # of the value bought or sold
    quantiles: int = 5
    close: Close | None = None

    def __post_init__(self) -> None:
        if not 0 < self.top <= 1:
            raise UserError("The share to hold lies above 0 and at most at 1, such as 0.2.")
        if not (0 <= self.cost_bps <= 1000 and 2 <= self.quantiles <= 20):
            raise UserError(
                "Costs lie between 0 and 1,000 basis points, and quantiles between 2 and 20."
            )


class Period(NamedTuple):
    start: str
    end: str
    holdings: list[str]
    portfolio: float  # after costs
    universe: float
    excess: float
    cost: float
    turnover: float  # the share of the portfolio that was newly bought
    tickers: int
    ic: float | None  # None where the scores or the returns are all the same
    trained: float | None  # the share of the month's text that the scorer learned, if known
    quantiles: list[float | None]  # returns over the universe's, from the worst scores up


class Months(NamedTuple):
    """What was known at the end of each month. The arrays are [month, ticker]."""

    ends: Days
    prices: Floats  # NaN for a ticker that did not trade that day
    last_prices: Floats
    scores: Floats
    documents: Ints
    trained: Floats  # [month]; NaN where it is unknown for any of the text


@dataclass(frozen=True)
class Backtest:
    rules: Rules
    tickers: list[str]
    months: Months
    periods: list[Period]
    shuffled: Floats  # [period, shuffle]: excess returns with the scores dealt out at random

    def column(self, name: str) -> Floats:
        return np.array([getattr(each, name) for each in self.periods], dtype=float)

    @property
    def cumulative(self) -> Floats:
        return np.cumprod(1 + self.column("excess")) - 1

    @property
    def band(self) -> Floats:
        """[2, period]: where 19 in 20 of the shuffles' cumulative excess returns lie."""
        return np.quantile(np.cumprod(1 + self.shuffled, 0) - 1, [0.025, 0.975], axis=1)

    @property
    def quantile_returns(self) -> list[float | None]:
        return [_mean(each) for each in self.column("quantiles").T]

    @cached_property
    def summary(self) -> dict[str, float | None]:
        excess, ic, wealth = self.column("excess"), self.column("ic"), 1 + self.cumulative
        ic, ratio = ic[np.isfinite(ic)], _mean_over_spread(excess)
        steadiness = _mean_over_spread(ic)
        as_good = self.shuffled.mean(0) >= excess.mean() - 1e-12
        return {
            "months": len(excess),
            "cumulative_excess": float(wealth[-1] - 1),
            "mean_excess": float(excess.mean()),
            "information_ratio": ratio and ratio * math.sqrt(12),
            "ic": _mean(ic),
            "ic_t": steadiness and steadiness * math.sqrt(len(ic)),
            "max_drawdown": float((wealth / np.maximum.accumulate(wealth).clip(1) - 1).min()),
            "turnover": float(self.column("turnover").mean()),
            "costs": float(self.column("cost").sum()),
            "p_value": float((1 + as_good.sum()) / (1 + SHUFFLES)),
        }

    @property
    def has_edge(self) -> bool:
        figures = {name: value or 0 for name, value in self.summary.items()}
        is_significant = figures["p_value"] < CHANCE and figures["ic_t"] > 2
        return is_significant and figures["mean_excess"] > 0 and len(self.periods) >= MIN_MONTHS


def backtest(scored: Scored, prices: Prices, rules: Rules = Rules()) -> Backtest:
    months = by_month(scored, prices, rules.close)
    found = list(_periods(months, list(prices.tickers), rules))
    if not found:
        raise UserError(
            "No month has two tickers with both a score and a price, and a whole month of prices "
            f"after it. The prices run from {prices.days[0]} to {prices.days[-1]}, and the text "
            f"from {min(scored.stamps)[:10]} to {max(scored.stamps)[:10]}."
        )
    periods, shuffled = zip(*found, strict=True)
    return Backtest(rules, list(prices.tickers), months, list(periods), np.array(shuffled))


def by_month(scored: Scored, prices: Prices, close: Close | None) -> Months:
    days = prices.trading_days
    ends = _month_ends(days)
    trades = first_trades(scored.stamps, days, close)
    tickers = np.array(prices.indices_of(scored.tickers))
    if not (tickers >= 0).any():
        raise UserError(
            f"None of the text’s tickers, such as {scored.tickers[0]}, is among those with prices, "
            f"such as {prices.tickers[0]}."
        )
    months = np.searchsorted(ends, trades)
    used = (trades >= 0) & (months < len(ends)) & (tickers >= 0)
    shape = len(ends), len(prices.tickers)

    def total(values: Floats | None) -> NDArray[Any]:
        cells = (months * shape[1] + tickers)[used]
        return np.bincount(
            cells, None if values is None else values[used], math.prod(shape)
        ).reshape(shape)

    counts, rows = total(None), np.searchsorted(prices.days, days[ends])
    with np.errstate(invalid="ignore"):
        scores = (total(scored.scores) / counts).round(12)  # the order of the rows breaks no tie
    trained = total(scored.trained).sum(1) / counts.sum(1).clip(1)
    return Months(days[ends], prices.close[rows], prices.last_close[rows], scores, counts, trained)


def _month_ends(days: Days) -> Ints:
    """The indices of each month's last trading day. The final month counts only if it is over."""
    has_weekends = len(days) > 7 and days[-1] - days[-8] == np.timedelta64(7, "D")
    after = np.busday_offset(
        days[-1], 1, "backward", weekmask="1111111" if has_weekends else "1111100"
    )
    months = np.append(days, after).astype("datetime64[M]")
    return np.flatnonzero(months[:-1] != months[1:])


def _periods(months: Months, names: list[str], rules: Rules) -> Iterator[tuple[Period, Floats]]:
    drifted = np.zeros(len(names) + 1)  # the last weight is what was held before a month sat out
    for now in range(len(months.ends) - 1):
        members = np.flatnonzero(np.isfinite(months.scores[now] + months.prices[now]))
        if len(members) < 2:
            drifted = np.append(np.zeros(len(names)), drifted.sum())
            continue
        # A ticker that stops trading is sold at its last price, and so is never dropped in
        # hindsight.
        returns = months.last_prices[now + 1, members] / months.prices[now, members] - 1
        scores, universe = months.scores[now, members], float(returns.mean())
        is_held = scores >= np.sort(scores)[-math.ceil(round(rules.top * len(members), 9) or 1)]
        weights = np.zeros(len(drifted))
        weights[members[is_held]] = 1 / is_held.sum()
        trades = weights - drifted
        cost = float(np.abs(trades).sum()) * rules.cost_bps / 1e4
        portfolio = float(returns[is_held].mean()) - cost
        weights[members] *= 1 + returns
        drifted = weights / weights.sum()
        period = Period(
            start=str(months.ends[now]),
            end=str(months.ends[now + 1]),
            holdings=sorted(names[index] for index in members[is_held]),
            portfolio=portfolio,
            universe=universe,
            excess=portfolio - universe,
            cost=cost,
            turnover=float(trades.clip(0).sum()),
            tickers=len(members),
            ic=_rank_correlation(scores, returns),
            trained=None if np.isnan(months.trained[now]) else float(months.trained[now]),
            quantiles=_by_quantile(scores, returns - universe, rules.quantiles),
        )
        yield period, _shuffled(returns, int(is_held.sum()), months.ends[now]) - universe - cost


def _shuffled(returns: Floats, held: int, day: np.datetime64) -> Floats:
    """The returns of random portfolios. The day is the seed, so no later month changes them."""
    rng = np.random.default_rng(abs(int(day.astype(int))))
    picks = rng.random((SHUFFLES, len(returns)), np.float32).argpartition(held - 1)[:, :held]
    return returns[picks].mean(1)


def _by_quantile(scores: Floats, returns: Floats, count: int) -> list[float | None]:
    """Equal scores share a quantile, which may leave another empty."""
    bins = np.searchsorted(np.quantile(scores, np.linspace(0, 1, count + 1)[1:-1]), scores)
    return [_mean(returns[bins == number]) for number in range(count)]


def _rank_correlation(first: Floats, second: Floats) -> float | None:
    def ranks(values: Floats) -> Floats:
        _, indices, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (counts.cumsum() - counts / 2)[indices]

    if not (np.ptp(first) and np.ptp(second)):
        return None
    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def _mean(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else None


def _mean_over_spread(values: Floats) -> float | None:
    """Values that never vary get a very large ratio, unless they are 0."""
    return float(values.mean() / np.maximum(values.std(ddof=1), 1e-6)) if len(values) > 1 else None
