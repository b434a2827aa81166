"""Which text was known at which trade. Trades are made at a day's close.

Text is usable from the next trading day. Only when both its time and the time of the close are
known can it be used at the close of its own day: 15:00 is before New York's and after Tokyo's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from model_core.arrays import Ints
from model_core.errors import UserError
from model_core.markets.prices import DAY, Days

_MAX_CLOSURE = 4 * DAY  # a weekend and a holiday


@dataclass(frozen=True)
class Close:
    at: time
    zone: ZoneInfo

    @classmethod
    def parse(cls, typed: str) -> "Close":
        try:
            clock, zone = typed.split()
            return cls(datetime.strptime(clock, "%H:%M").time(), ZoneInfo(zone))
        except (ValueError, OSError, ZoneInfoNotFoundError) as error:
            raise UserError(
                f"“{typed}” is not a closing time such as 16:00 America/New_York."
            ) from error


def first_trades(stamps: Sequence[str], days: Days, close: Close | None = None) -> Ints:
    """For each ISO date or time, the index in `days` of the first trade that may use it.

    It is `len(days)` for text that came after the last one, and -1 for text from before the month
    of the first, which would otherwise pass for news.
    """
    distinct = {stamp: index for index, stamp in enumerate(dict.fromkeys(stamps))}
    earliest = np.array([_earliest_day(stamp, close) for stamp in distinct], "datetime64[D]")
    oldest = min(days[0].astype("datetime64[M]"), days[0] - _MAX_CLOSURE)
    indices = np.where(earliest < oldest, -1, np.searchsorted(days, earliest))
    return indices[np.fromiter(map(distinct.__getitem__, stamps), int, len(stamps))]


def _earliest_day(stamp: str, close: Close | None) -> np.datetime64:
    moment = datetime.fromisoformat(stamp)
    if close is None or moment.time() == time():  # midnight is how a bare date gets written
        return np.datetime64(moment.date()) + DAY
    local = moment.astimezone(close.zone) if moment.tzinfo else moment
    return np.datetime64(local.date()) + DAY * int(local.time() >= close.at)
