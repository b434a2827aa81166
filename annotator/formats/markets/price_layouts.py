"""Which columns of a price file hold what, whether tickers run down it or across it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

from annotator.formats import roles
from annotator.formats.table import Cells, Line, Table, as_text
from model_core.errors import UserError

Fields = dict[str, str]  # the column of each, such as "close"

_NAMES = {
    # yfinance writes its dates under "Price", above two more rows of headings.
    "date": (
        "date",
        "datadate",
        "dlycaldt",
        "timeopen",
        "datetime",
        "timestamp",
        "day",
        "time",
        "price",
    ),
    "ticker": (*roles.NAMES["ticker"], "tic"),
    "adjusted": ("adj close", "adjusted close", "adjclose", "adj price", "adjusted"),
    "close": ("close", "close last", "closing price", "last", "price", "prc", "prccd", "dlyprc"),
    "volume": ("volume", "vol", "cshtrd"),
    "factor": ("cfacpr", "ajexdi"),  # CRSP's and Compustat's, which undo splits
    **{name: (name,) for name in ("open", "high", "low")},
}
_TICKER = re.compile(r"[$^]?[A-Z0-9][A-Z0-9.=/-]{0,11}( US( Equity)?)?")
_NUMBERED = re.compile(r" \d+$")  # as a repeated heading is
_AROUND_A_TICKER = re.compile(
    r"^coin_|[ _]((stock )?price history|historical data|investing.com|\d+_\d+_\d+-.*coinmarketcap)"
    r"| \(\d+\)$",
    re.IGNORECASE,
)


def laid_out(table: Table) -> tuple[Table, str, dict[str | None, Fields]]:
    """Its rows of prices, the column of their dates, and the fields of each ticker. The only key
    is None where a column names the tickers."""
    date = named(table, table.columns, _NAMES, "date")["date"]
    others = [name for name in table.columns if name != date]
    first = (cells for _, cells in islice(table.lines(), 2) if isinstance(cells, dict))
    above = list(takewhile(lambda cells: _is_heading(cells, date), first))
    table = _without_first(table, len(above))
    across: dict[str, list[str]] = {}
    for name in others if above else ():
        if ticker := as_text(above[0].get(name)):
            across.setdefault(ticker, []).append(name)
    if across:
        return table, date, {ticker: _fields(table, names) for ticker, names in across.items()}
    if others and not named(table, others, _NAMES) and all(map(_TICKER.fullmatch, others)):
        return table, date, {name.partition(" ")[0]: {"close": name} for name in others}
    fields = _fields(table, others)
    return table, date, {None if "ticker" in fields else _from_name(table): fields}


def named(
    table: Table, columns: list[str], known: Mapping[str, tuple[str, ...]], *needed: str
) -> Fields:
    by_key, found = {roles.key(_NUMBERED.sub("", name)): name for name in reversed(columns)}, {}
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


def _fields(table: Table, columns: list[str]) -> Fields:
    return named(table, columns, {k: v for k, v in _NAMES.items() if k != "date"}, "close")


def _is_heading(cells: Cells, date: str) -> bool:
    """yfinance's rows under the header: its tickers, and then perhaps the word "Date"."""
    if as_text(cells.get(date)) not in ("", "Ticker", "Date"):
        return False
    texts = filter(None, map(as_text, cells.values()))
    return all(any(map(str.isalpha, text)) for text in texts)


def _without_first(table: Table, count: int) -> Table:
    def lines() -> Iterator[Line]:
        return islice(table.lines(), count, None)

    raw = table.raw and table.raw._replace(first_line=next(lines(), (1, Cells()))[0])
    return replace(table, lines=lines, raw=raw) if count else table


def _from_name(table: Table) -> str:
    sheet = re.search(r"\[(.+)\]$", table.name)
    return _AROUND_A_TICKER.sub("", sheet[1] if sheet else Path(table.name).stem)
