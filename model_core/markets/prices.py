"""Daily prices of several assets on one calendar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from model_core.arrays import Floats
from model_core.errors import UserError

Days = NDArray[np.datetime64]
DAY = np.timedelta64(1, "D")
FIELDS = ("close", "open", "high", "low", "volume")


@dataclass(frozen=True)
class Prices:
    days: Days  # ascending
    tickers: Sequence[str]
    bars: Floats  # [field, day, ticker], adjusted; NaN where there is none. It may be closes alone.

    @property
    def close(self) -> Floats:
        return self.bars[0]

    @cached_property
    def last_close(self) -> Floats:
        """Each day's close, or through a gap the one before it."""
        return carried_forward(self.close)

    @cached_property
    def trading_days(self) -> Days:
        """Not a holiday or a weekend on which a few assets have a price. Only the days before
        tell."""
        priced = np.isfinite(self.close).sum(1)
        week_ago = np.searchsorted(self.days, self.days - 7 * DAY)
        usual = np.array([priced[first : last + 1].max() for last, first in enumerate(week_ago)])
        quorum = np.where(np.is_busday(self.days), 0.2, 0.5)
        return self.days[(priced > 0) & (priced >= quorum * usual)]

    def indices_of(self, names: Sequence[str]) -> list[int]:
        """The column of each ticker, or -1."""
        known = {ticker_key(name): index for index, name in enumerate(self.tickers)}
        found = {name: known.get(ticker_key(name), -1) for name in set(names)}
        return [found[name] for name in names]

    def index_of(self, name: str) -> int:
        if (index := self.indices_of([name])[0]) < 0:
            listed = ", ".join(self.tickers[:20]) + "…" * (len(self.tickers) > 20)
            raise UserError(f"There are no prices for {name}, only for {listed}.")
        return index


def ticker_key(name: str) -> str:
    """$brk.b and BRK-B are one ticker, and so are BTC-USD and BTC, and ACME.US and ACME."""
    key = normalize("NFKC", name).strip(" $.").upper().translate(str.maketrans("._/ ", "----"))
    return key.removesuffix("-USD").removesuffix("-US")


def carried_forward(values: Floats) -> Floats:
    """[day, ticker], with each NaN replaced by the last number above it."""
    rows = np.where(np.isfinite(values), np.arange(len(values))[:, None], 0)
    return np.take_along_axis(values, np.maximum.accumulate(rows), 0)
