"""Price files, as Yahoo, CoinMarketCap and Investing.com save them, and files of scores."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.formats import readers, roles
from annotator.formats.entries import Remarks
from annotator.formats.markets.columns import SPREADSHEET_ADVICE, Columns
from annotator.formats.table import Table, as_text
from annotator.formats.values import DateOrder
from model_core.arrays import Floats, Ints
from model_core.errors import UserError
from model_core.markets.news import Scored
from model_core.markets.prices import DAY, FIELDS, Days, Prices, ticker_key

MAX_CELLS = 60_000_000  # days times tickers

_NAMES = {
    # yfinance writes its dates under "Price", above two more rows of headings.
    "date": ("date", "timeopen", "datetime", "timestamp", "day", "time", "price"),
    "ticker": roles.NAMES["ticker"],
    "adjusted": ("adj close", "adjusted close", "adjclose", "adj price", "adjusted"),
    "close": ("close", "close last", "closing price", "last", "price"),
    "volume": ("volume", "vol"),
    **{name: (name,) for name in ("open", "high", "low")},
}
_SCORE_NAMES = {
    "date": roles.NAMES["date"],
    "ticker": roles.NAMES["ticker"],
    "score": ("score", "sentiment score", "sentiment"),
    "trained": ("trained",),
}
_AROUND_A_TICKER = re.compile(
    r"^coin_|[ _]((stock )?price history|historical data|investing.com|\d+_\d+_\d+-.*coinmarketcap)"
    r"| \(\d+\)$",
    re.IGNORECASE,
)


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
        _part(table, order, fields) for each in locations for table in readers.tables(each, refuse)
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
    if plain := [part.name for part in parts if not part.is_adjusted]:
        others = f" and {len(plain) - 1:,} more" * (len(plain) > 1)
        remarks.notice(f"{plain[0]}{others}: no adjusted close, so the close is taken as adjusted.")
    return prices


def read_scores(location: str, order: DateOrder | None, remarks: Remarks) -> Scored:
    stamps, tickers, scores, trained = list[str](), list[str](), list[Floats](), list[Floats]()
    for table in readers.tables(location, remarks.refuse):
        found = Columns(
            table, _columns(table, _SCORE_NAMES, "date", "ticker", "score"), ("score", "trained")
        )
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


def _columns(table: Table, known: Mapping[str, tuple[str, ...]], *needed: str) -> dict[str, str]:
    by_key, found = {roles.key(name): name for name in reversed(table.columns)}, {}
    for ours, spellings in known.items():
        if spelling := next((each for each in spellings if each in by_key), None):
            found[ours] = by_key.pop(spelling)
    if "adjusted" in found:
        found.setdefault("close", found["adjusted"])
    if missing := [name for name in needed if name not in found]:
        raise UserError(
            f"{table.name} has no {missing[0]} column. It has {', '.join(table.columns[:12])}."
        )
    return found


def _is_filled(found: Columns, name: str, blanks: tuple[str, ...] = ("",)) -> Ints:
    entries, indices = found.coded(name)
    return np.array([entry not in blanks for entry in entries], bool)[indices]


def _part(table: Table, order: DateOrder | None, fields: Sequence[str]) -> _Part:
    named = _columns(table, _NAMES, "date", "close")
    present = [name for name in (*fields, "adjusted") if name in named]
    found = Columns(
        table, {k: v for k, v in named.items() if k in ("date", "ticker", *present)}, present
    )
    found.keep(_is_filled(found, "date", ("Ticker", "Date")))
    if not (is_dated := _is_filled(found, "date")).all():
        found.keep(is_dated | np.isfinite(found.numbers("close")[0]))  # a price needs its date
    numbers = dict(zip(present, found.numbers(*present), strict=True))
    bars = np.stack([numbers.get(name, np.full(len(found), np.nan)) for name in fields])
    quotes, volume = bars[:4], bars[4:]
    with np.errstate(divide="ignore", invalid="ignore"):
        quotes[1:] *= numbers.get("adjusted", bars[0]) / bars[0]
    quotes[0] = numbers.get("adjusted", bars[0])
    quotes[(quotes <= 0) | np.isinf(quotes)] = np.nan  # a 0 is how some files spell a gap
    volume[volume < 0] = np.nan
    stamps, indices = found.dates("date", order)
    days = np.array([stamp[:10] for stamp in stamps], "datetime64[D]")[indices]
    if "ticker" in found.names:
        tickers, indices = found.coded("ticker")
        if "" in tickers:
            found.refuse("ticker", "", "a ticker")
    else:
        tickers, indices = [_only_ticker(table)], np.zeros(len(found), int)
    priced = np.isfinite(bars[0])
    if not priced.any():
        raise UserError(f"{table.name} has no prices.")
    part = _Part(
        table.name, tickers, indices[priced], days[priced], bars[:, priced], "adjusted" in numbers
    )
    _refuse_ruined(part)
    return part


def _only_ticker(table: Table) -> str:
    """From yfinance's row of tickers, or else from the name of the sheet or the file."""
    _, first = next(table.lines(), (0, {}))
    heading, *cells = (list(first.values()) if isinstance(first, dict) else []) or [""]
    if heading == "Ticker" and (names := set(map(as_text, cells)) - {""}):
        if len(names) > 1:
            raise UserError(
                f"{table.name} has tickers side by side. Save a file for each, or one row for "
                "each ticker and day."
            )
        return names.pop()
    sheet = re.search(r"\[(.+)\]$", table.name)
    return _AROUND_A_TICKER.sub("", sheet[1] if sheet else Path(table.name).stem)


def _refuse_ruined(part: _Part) -> None:
    """A spreadsheet set for decimal commas turns 147.488 into 147488, in some cells and not
    others."""
    close = part.bars[0]
    steps = close[1:] / close[:-1]
    absurd = np.append(
        (part.indices[1:] == part.indices[:-1]) & ((steps > 100) | (steps < 0.01)), False
    )
    if absurd.mean() > 0.02 and absurd.sum() > 2:
        raise UserError(
            f"{part.name} is damaged: on {absurd.mean():.0%} of its days, such as "
            f"{part.days[absurd][0]}, the close leaps a hundredfold. {SPREADSHEET_ADVICE}"
        )


def _distinct(days: Days) -> Days:
    first = days.min()
    return first + DAY * np.flatnonzero(np.bincount((days - first).astype(int)))
