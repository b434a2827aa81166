"""Price files, as the usual sites and databases give them, and files of scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.formats import readers, roles
from annotator.formats.entries import Remarks
from annotator.formats.markets import price_layouts
from annotator.formats.markets.columns import Columns
from annotator.formats.markets.price_checks import check_leaps
from annotator.formats.table import Table
from annotator.formats.values import DateOrder
from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.markets.news import Scored
from model_core.markets.prices import DAY, FIELDS, Days, Prices, ticker_key

MAX_CELLS = 60_000_000  # days times tickers

_SCORE_NAMES = {
    "date": roles.NAMES["date"],
    "ticker": roles.NAMES["ticker"],
    "score": ("score", "sentiment score", "sentiment"),
    "trained": ("trained",),
}


class _Part(NamedTuple):
    """The rows of one table."""

    name: str
    tickers: list[str]
    indices: Ints  # of each row's ticker
    days: Days
    bars: Floats  # [field, row]
    is_adjusted: bool


def read_prices(
    locations: Sequence[str],
    order: DateOrder | None,
    remarks: Remarks,
    fields: Sequence[str] = FIELDS,
) -> Prices:
    """One bad file refuses the lot: a ticker left out would change every result."""

    def refuse(cause: str) -> None:
        if "describes the folder" not in cause:
            raise UserError(cause)

    parts = [
        part
        for each in locations
        for table in readers.tables(each, refuse)
        for part in _parts(table, order, fields)
    ]
    if not parts:
        raise UserError(f"There are no price files in {', '.join(locations)}.")
    names = {ticker_key(name): name for part in parts[::-1] for name in part.tickers}
    keys = {key: index for index, key in enumerate(sorted(names))}
    tickers = [names[key] for key in keys]
    days = _distinct(np.concatenate([part.days for part in parts]))
    if len(days) * len(tickers) > MAX_CELLS:
        raise UserError(
            f"{len(tickers):,} tickers over {len(days):,} days are too many. Choose fewer."
        )
    bars = np.full((len(fields), len(days), len(tickers)), np.nan)
    prices = Prices(days, tickers, bars)
    rows_by_day = np.searchsorted(days, np.arange(days[0], days[-1] + DAY))
    for part in parts:
        columns = np.array([keys[ticker_key(name)] for name in part.tickers])[part.indices]
        rows, close = rows_by_day[(part.days - days[0]).astype(int)], part.bars[0]
        earlier = prices.close[rows, columns]
        bars[:, rows, columns] = part.bars
        clashes = (np.abs(earlier / close - 1) > 1e-4) | (
            np.abs(prices.close[rows, columns] / close - 1) > 1e-4
        )
        for row in np.flatnonzero(clashes)[:1]:
            raise UserError(
                f"{part.name}: {tickers[columns[row]]} has two different prices on "
                f"{part.days[row]}."
            )
    check_leaps(prices, remarks)
    if plain := [*dict.fromkeys(part.name for part in parts if not part.is_adjusted)]:
        others = f" and {len(plain) - 1:,} more" * (len(plain) > 1)
        remarks.notice(f"{plain[0]}{others}: no adjusted close, so the close is taken as adjusted.")
    return prices


def read_scores(location: str, order: DateOrder | None, remarks: Remarks) -> Scored:
    stamps, tickers, scores, trained = list[str](), list[str](), list[Floats](), list[Floats]()
    for table in readers.tables(location, remarks.refuse):
        named = price_layouts.named(table, table.columns, _SCORE_NAMES, "date", "ticker", "score")
        found = Columns(table, named, ("score", "trained"))
        total = len(found)
        found.keep(_is_filled(found, "date") & _is_filled(found, "ticker"))
        found.keep(np.isfinite(found.numbers("score")[0]))
        if total > len(found):
            remarks.refuse(
                f"{table.name}: {total - len(found):,} rows lack a date, a ticker or a score"
            )
        for listed, (entries, indices) in (
            (stamps, found.dates("date", order)),
            (tickers, found.coded("ticker")),
        ):
            listed += np.array(entries, object)[indices].tolist()
        scores += found.numbers("score")
        is_stated = "trained" in found.names
        trained += found.numbers("trained") if is_stated else [np.full(len(found), np.nan)]
    if not stamps:
        raise UserError(f"{Path(location).name} has no row with a date, a ticker and a score.")
    return Scored(stamps, tickers, np.concatenate(scores), np.concatenate(trained))


def _is_filled(found: Columns, name: str) -> Ints:
    entries, indices = found.coded(name)
    return np.array([entry != "" for entry in entries], bool)[indices]


def _parts(table: Table, order: DateOrder | None, fields: Sequence[str]) -> list[_Part]:
    table, date, by_ticker = price_layouts.laid_out(table)
    wanted = *fields, "adjusted", "factor"
    numeric = {c: c for named in by_ticker.values() for k, c in named.items() if k in wanted}
    keys = {"date": date} | ({"ticker": by_ticker[None]["ticker"]} if None in by_ticker else {})
    found = Columns(table, numeric | keys, numeric)
    if not (is_dated := _is_filled(found, "date")).all():
        closes = found.numbers(*(named["close"] for named in by_ticker.values()))
        found.keep(is_dated | np.isfinite(np.stack(closes)).any(0))  # a price needs its date
    numbers = dict(zip(numeric, found.numbers(*numeric), strict=True))
    stamps, indices = found.dates("date", order)
    days = np.array([stamp[:10] for stamp in stamps], "datetime64[D]")[indices]
    parts = []
    for ticker, named in by_ticker.items():
        tickers, indices = (
            ([ticker], np.zeros(len(found), int)) if ticker else found.coded("ticker")
        )
        if "" in tickers:
            found.refuse("ticker", "", "a ticker")
        own = {field: numbers[column] for field, column in named.items() if column in numbers}
        if roles.key(named["close"]) in ("prc", "dlyprc"):  # CRSP's sign marks a day with no trade
            own["close"] = np.abs(own["close"])
        bars = _bars(own, fields)
        for row in np.flatnonzero(bars[0] < 0)[:1]:
            raise UserError(
                f"{table.name}: {tickers[indices[row]]} has a price below zero on {days[row]}."
            )
        quotes, volume = bars[:4], bars[4:]
        quotes[(quotes <= 0) | np.isinf(quotes)] = np.nan  # a 0 is how some files spell a gap
        volume[volume < 0] = np.nan
        if (priced := np.isfinite(bars[0])).any():
            rows = indices[priced], days[priced], bars[:, priced]
            parts.append(_Part(table.name, tickers, *rows, bool({"adjusted", "factor"} & set(own))))
    if not parts:
        raise UserError(f"{table.name} has no prices.")
    return parts


def _bars(numbers: Mapping[str, Floats], fields: Sequence[str]) -> Floats:
    """[field, row], adjusted."""
    close = numbers["close"]
    bars = np.stack([numbers.get(name, np.full(len(close), np.nan)) for name in fields])
    with np.errstate(divide="ignore", invalid="ignore"):
        bars[0] = numbers.get("adjusted", close / numbers.get("factor", 1))
        bars[1:4] *= bars[0] / close
    return bars


def _distinct(days: Days) -> Days:
    first = days.min()
    return first + DAY * np.flatnonzero(np.bincount((days - first).astype(int)))
