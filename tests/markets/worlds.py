"""Made-up markets, with a signal planted in them or not."""

import numpy as np

from model_core.markets.news import Scored
from model_core.markets.prices import Prices
from tests import samples


def weekdays(first, last):
    days = np.arange(first, np.datetime64(last) + np.timedelta64(1, "D"), dtype="datetime64[D]")
    return days[np.is_busday(days)]


def prices_of(days, close, tickers=None):
    close = np.array(close, float)
    names = tickers or [f"T{number}" for number in range(close.shape[1])]
    return Prices(np.array(days, "datetime64[D]"), list(names), np.stack([close] * 5))


def scored_of(*rows):
    stamps, tickers, scores = zip(*rows, strict=True)
    return Scored(stamps, tickers, np.array(scores, float), np.zeros(len(rows)))


def monthly(seed, strength, tickers=30, last="2022-12-30"):
    """A month's score moves the next month's return by `strength`."""
    rng, days = np.random.default_rng(seed), weekdays("2019-01-01", last)
    months, of_day = np.unique(days.astype("datetime64[M]"), return_inverse=True)
    scores = rng.normal(size=(len(months), tickers))
    steps = (
        rng.normal(0, 0.015, (len(days), tickers)) + strength / 21 * np.roll(scores, 1, 0)[of_day]
    )
    prices = prices_of(days, 100 * np.exp(steps.cumsum(0)))
    rows = [
        (f"{month}-10", name, scores[number, place])
        for number, month in enumerate(months)
        for place, name in enumerate(prices.tickers)
    ]
    return scored_of(*rows), prices


def daily(seed, news=0.0, market=0.0, length=520):
    """One document a day. T0 follows its sentiment, or T1's last move, once that is known."""
    rng, days = np.random.default_rng(seed), weekdays("2019-01-01", "2024-01-01")[:length]
    mood, steps = rng.choice([-1.0, 0.0, 1.0], length), rng.normal(0, 0.01, (length, 3))
    steps[:, 0] += news * np.roll(mood, 2) + market * np.roll(steps[:, 1], 1)
    judged = np.column_stack([mood, rng.normal(size=length)])
    return prices_of(days, 100 * np.exp(steps.cumsum(0))), days.astype(str).tolist(), judged


def write_prices(path, prices):
    rows = [
        (name, day, f"{prices.close[row, place]:.4f}")
        for place, name in enumerate(prices.tickers)
        for row, day in enumerate(prices.days)
    ]
    return samples.write_csv(path, rows, ("Ticker", "Date", "Adj Close"))


def write_news(path, stamps, tickers, scores):
    verbs = [samples.VERBS[name][0] for name in ("negative", "neutral", "positive")]
    texts = (f"Acme sales {verbs[int(np.clip(round(s), -1, 1)) + 1]} today." for s in scores)
    return samples.write_csv(
        path, zip(stamps, tickers, texts, strict=True), ("date", "ticker", "headline")
    )


def write_words(path):
    rows = [(word, name) for name, words in samples.VERBS.items() for word in words]
    return samples.write_csv(path, rows, ("word", "label"))
