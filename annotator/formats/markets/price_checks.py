"""Prices that cannot be right. Left in, one of them would decide a whole backtest."""

import numpy as np

from annotator.formats.entries import Remarks
from annotator.formats.markets.columns import SPREADSHEET_ADVICE
from model_core.errors import UserError
from model_core.markets.prices import Prices

_LEAP = 50  # times, from one price to the next
_HUNDREDFOLD = 80, 125


def check_leaps(prices: Prices, remarks: Remarks) -> None:
    """A price in pounds among prices in pence comes back, and a real crash does not."""
    is_wide = np.fmax.reduce(prices.close) > _LEAP * np.fmin.reduce(prices.close)
    for column in np.flatnonzero(is_wide).tolist():
        is_priced = np.isfinite(prices.close[:, column])
        close, days = prices.close[is_priced, column], prices.days[is_priced]
        steps = close[1:] / close[:-1]
        rises, falls = steps > _LEAP, steps < 1 / _LEAP
        if not len(leaps := np.flatnonzero(rises | falls)):
            continue
        at, ticker = leaps[0], prices.tickers[column]
        leap = f"{ticker} goes from {close[at]:g} to {close[at + 1]:g} on {days[at + 1]}"
        if len(leaps) > max(2, 0.02 * len(steps)):
            raise UserError(
                f"The prices are damaged: {leap}, and leaps like that {len(leaps):,} times. "
                f"{SPREADSHEET_ADVICE}"
            )
        is_hundredfold = (steps > _HUNDREDFOLD[0]) & (steps < _HUNDREDFOLD[1])
        if (rises.any() and falls.any()) or is_hundredfold.any():
            raise UserError(
                f"{leap}, which looks like a change of unit, such as pence for pounds. Correct "
                "that price, or leave the ticker out."
            )
        remarks.notice(f"{leap}. That was taken to be real.")
