"""A backtest in words, charts and tables, for the window, the command and the report alike."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np

from annotator.files import exported, published
from annotator.formats import report
from annotator.formats.charts import Chart, Series, date_ticks, day_numbers
from annotator.formats.entries import Remarks
from annotator.formats.writers import write_tables
from annotator.formats.writers.sheet import Sheet
from model_core.errors import UserError
from model_core.markets import selection
from model_core.markets.news import Scored
from model_core.markets.prices import Prices
from model_core.markets.selection import CHANCE, MIN_MONTHS, SHUFFLES, Backtest, Period, Rules

FIGURES = {
    "cumulative_excess": ("Cumulative excess return", "+.1%"),
    "information_ratio": ("Information ratio", "+.2f"),
    "ic": ("Mean rank IC", "+.3f"),
    "ic_t": ("Its t-statistic", "+.1f"),
    "max_drawdown": ("Worst drawdown", ".1%"),
    "turnover": ("Monthly turnover", ".0%"),
    "costs": ("Costs, in all", ".1%"),
}


def run(scored: Scored, prices: Prices, rules: Rules, remarks: Remarks) -> Backtest:
    names = sorted(set(scored.tickers))
    indices = prices.indices_of(names)
    unknown = [name or "(none)" for name, index in zip(names, indices, strict=True) if index < 0]
    listed = ", ".join(unknown[:8]) + f" and {len(unknown) - 8:,} more" * (len(unknown) > 8)
    if unknown and len(names) - len(unknown) == 1:
        raise UserError(
            f"A backtest compares tickers, and only one has prices. These lack them: {listed}."
        )
    found = selection.backtest(scored, prices, rules)
    if unknown:
        remarks.refuse(f"the text of tickers that have no prices: {listed}")
    gaps = [a.end for a, b in pairwise(found.periods) if a.end != b.start]
    if gaps:
        remarks.notice(
            f"Months were sat out after {', '.join(gaps[:5])}: under two tickers had a score and "
            "a price."
        )
    if rules.close is None and any("T" in stamp for stamp in set(scored.stamps)):
        remarks.notice("With no closing time given, all text is used from the next trading day.")
    return found


def verdict(found: Backtest) -> tuple[str, str]:
    """A headline, and what it rests on."""
    months, figures = len(found.periods), found.summary
    mean, luck = figures["mean_excess"] or 0, figures["p_value"] or 0
    detail = (
        f"Over {months:,} month{'s' * (months > 1)}, the top {found.rules.top:.0%} by sentiment "
        f"did {abs(mean):.2%} a month {'better' if mean >= 0 else 'worse'} than all tickers, "
        f"after costs. Shuffled scores did as well in {round(luck * (SHUFFLES + 1)) - 1} of "
        f"{SHUFFLES} tries."
    )
    if trained := sum(bool(each.trained) for each in found.periods):
        detail += (
            f" The scorer was trained on text from {trained:,} of the months, which may flatter "
            "those."
        )
    if unknown := sum(each.trained is None for each in found.periods):
        text = "this text" if unknown == months else f"the text of {unknown:,} of the months"
        detail += (
            f" It is unknown whether the scorer was trained on {text}. If it was, the result may "
            "flatter it."
        )
    if months < MIN_MONTHS:
        return "Too few months to tell", f"{detail} A verdict takes {MIN_MONTHS} months."
    if found.has_edge:
        return (
            "Sentiment had an edge here",
            f"{detail} Each other setting that you try makes luck likelier.",
        )
    if luck < CHANCE and mean > 0:
        cause = "But across all the tickers, better sentiment did not steadily mean better returns"
        return "No edge found", f"{detail} {cause}, so that may well be luck."
    return "No edge found", f"{detail} There is no reliable gain here to tell from luck."


def figures(found: Backtest) -> dict[str, str]:
    return {
        title: "–" if (value := found.summary[name]) is None else format(value, style)
        for name, (title, style) in FIGURES.items()
    }


def trained_on(period: Period) -> str:
    return "unknown" if period.trained is None else "yes" * (period.trained > 0)


def excess_chart(found: Backtest) -> Chart:
    days = day_numbers([found.periods[0].start, *(each.end for each in found.periods)])
    ours, low, high = ([0, *(100 * each).tolist()] for each in (found.cumulative, *found.band))
    series = [
        Series(days, ours, "Top by sentiment", points=False),
        Series(days, [0] * len(days), "Shaded: 19 in 20 shuffles", (low, high), is_guide=True),
    ]
    if marked := [index for index, each in enumerate(found.periods, 1) if each.trained]:
        points = [days[index] for index in marked], [ours[index] for index in marked]
        series.insert(1, Series(*points, "Trained on that month’s text", joined=False))
    return Chart("", "Cumulative excess return, %", series, date_ticks(days))


def quantile_chart(found: Backtest) -> Chart:
    known = {
        n: 100 * value for n, value in enumerate(found.quantile_returns, 1) if value is not None
    }
    line = Series(list(known), list(known.values()))
    zero = Series(list(known), [0] * len(known), is_guide=True)
    titles = "Sentiment quantile, from the most negative", "Monthly excess return, %"
    return Chart(*titles, [line, zero], [(n, str(n)) for n in known])


def ticker_chart(found: Backtest, ticker: str) -> Chart:
    """Both in standard deviations, so that one axis serves."""
    months, index = found.months, found.tickers.index(ticker)
    days = np.array(day_numbers(months.ends.astype(str).tolist()))
    series = []
    for name, values in (
        ("Sentiment", months.scores[:, index]),
        ("Price", months.prices[:, index]),
    ):
        if len(known := values[np.isfinite(values)]):
            standard = (known - known.mean()) / (known.std() or 1)
            series.append(Series(days[np.isfinite(values)].tolist(), standard.tolist(), name))
    return Chart("", "Standard deviations from the mean", series, date_ticks(days.tolist()))


def covered(found: Backtest) -> list[str]:
    """The tickers that have text, those with the most first."""
    counts = found.months.documents.sum(0)
    return [found.tickers[index] for index in np.argsort(-counts, kind="stable") if counts[index]]


def tables(found: Backtest) -> dict[str, Sheet]:
    months = found.months
    numbers = dict.fromkeys(Period._fields[3:-1], float) | {"tickers": int}
    periods = [each._asdict() | {"holdings": " ".join(each.holdings)} for each in found.periods]
    quantiles = [
        {"quantile": n, "excess": value} for n, value in enumerate(found.quantile_returns, 1)
    ]
    sentiment = (
        {
            "date": str(months.ends[month]),
            "ticker": found.tickers[index],
            "score": float(months.scores[month, index]),
            "documents": int(months.documents[month, index]),
            "price": None if math.isnan(price := float(months.prices[month, index])) else price,
        }
        for month, index in np.argwhere(months.documents)
    )
    return {
        "summary": Sheet(
            {"figure": str, "value": float},
            [{"figure": k, "value": v} for k, v in found.summary.items()],
        ),
        "periods": Sheet({"start": str, "end": str} | numbers | {"holdings": str}, periods),
        "quantiles": Sheet({"quantile": int, "excess": float}, quantiles),
        "sentiment": Sheet(
            {"date": str, "ticker": str, "score": float, "documents": int, "price": float},
            sentiment,
        ),
    }


def export_tables(found: Backtest, folder: Path, *, overwrite: bool = False) -> None:
    with exported(folder, replace=overwrite) as draft:
        write_tables({draft / f"{name}.csv": sheet for name, sheet in tables(found).items()})


def export_report(
    found: Backtest, remarks: Remarks, path: Path, *, overwrite: bool = False
) -> None:
    rules, (headline, detail), ticker = found.rules, verdict(found), covered(found)[0]
    method = (
        f"At each month’s last close, the top {rules.top:.0%} of tickers by that month’s mean "
        "sentiment, with any that tie, are held in equal weights for a month. Excess is over the "
        "equal-weighted return of all tickers with a score and a price. Trading costs "
        f"{rules.cost_bps:g} basis points. A list of tickers chosen in hindsight leaves out the "
        "firms that failed."
    )
    rows = []
    for each in found.periods:
        returns = [f"{value:+.2%}" for value in (each.portfolio, each.universe, each.excess)]
        rows.append([each.end, *returns, trained_on(each), " ".join(each.holdings)])
    sections: dict[str, list[report.Block]] = {
        headline: [
            detail,
            [list(figures(found)), list(figures(found).values())],
            excess_chart(found),
        ],
        "Returns by quantile": [quantile_chart(found)],
        f"Sentiment against price: {ticker}": [ticker_chart(found, ticker)],
        "Method": [
            method,
            *remarks.notices,
            *(f"Set aside: {each}." for each in remarks.set_aside[:20]),
        ],
        "Months": [
            [["Month to", "Portfolio", "Universe", "Excess", "Trained on", "Holdings"], *rows]
        ],
    }
    with published(path, replace=overwrite) as draft:
        draft.write_text(report.html("Stock selection by sentiment", sections), encoding="utf-8")
