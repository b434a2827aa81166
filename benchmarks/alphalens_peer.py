"""What `finlabel backtest SCORES PRICES` works out, by pandas and alphalens-reloaded."""

import json
import sys

import pandas
from alphalens import performance, utils

scores = pandas.read_csv(sys.argv[1], parse_dates=["date"])
prices = pandas.read_csv(sys.argv[2], parse_dates=["Date"])
prices = prices.pivot(index="Date", columns="Ticker", values="Adj Close")
trades = prices.index.searchsorted(scores["date"], side="right")
known = trades < len(prices)
scores = scores[known].assign(month=prices.index[trades[known]].to_period("M"))

# Alphalens wants a regular calendar, so each month's end is given a day of its own.
monthly = prices.groupby(prices.index.to_period("M")).tail(1)
days = pandas.Series(
    pandas.date_range("2000-01-01", periods=len(monthly)), monthly.index.to_period("M")
)
factor = scores.groupby([scores["month"].map(days), "ticker"])["score"].mean()
data = utils.get_clean_factor_and_forward_returns(
    factor, monthly.set_axis(days.values), periods=(1,), filter_zscore=None
)
quantiles = performance.mean_return_by_quantile(data)[0].iloc[:, 0]
ic = performance.factor_information_coefficient(data).iloc[:, 0].dropna()
print(json.dumps({"quantiles": quantiles.tolist(), "ic": ic.tolist()}))
