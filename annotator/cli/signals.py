"""signals, backtest and forecast."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from annotator.cli import console
from annotator.cli.arguments import Commands, Options, add_force, command, positive, seed
from annotator.cli.console import emit, opened, runner
from annotator.cli.files import add_date_order, add_reading, choices_of, show_remarks
from annotator.formats.entries import Remarks
from annotator.formats.sources import Source
from annotator.formats.writers import write_tables
lazy from annotator.core.learning import models
lazy from annotator.core.project import Project, is_project
lazy from annotator.core.signals import backtests, forecasts, news
lazy from annotator.formats.markets import (
    market_files,  # pyarrow, which other commands start without
)
lazy from model_core import hub
lazy from model_core.errors import UserError
lazy from model_core.markets.forecast_results import ForecastSettings
lazy from model_core.markets.news import DatedText
lazy from model_core.markets.prices import Prices
lazy from model_core.markets.selection import Rules
lazy from model_core.markets.timing import Close


def add_commands(commands: Commands) -> None:
    parser = command(commands, "signals", signals)
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="dated text; default: the project’s"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="SCORES")
    parser.add_argument("--scorer", choices=news.METHODS, default="model")
    parser.add_argument("--lexicon", type=Path, metavar="FILE", help="for words and blend")
    parser.add_argument("--encoder", metavar="FOLDER", help="for embedding: one tuned by polarity")
    add_reading(parser)
    add_date_order(parser)
    add_force(parser)

    parser = command(commands, "backtest", backtest, project=False)
    parser.add_argument("scores", metavar="SCORES", help="a table of date, ticker and score")
    _add_market(parser)
    parser.add_argument("--top", type=float, default=Rules.top, help="the share of tickers to hold")
    parser.add_argument("--cost-bps", type=float, default=0, help="of the value bought or sold")
    parser.add_argument("--quantiles", type=positive, default=Rules.quantiles)
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="also write the tables")
    parser.add_argument("--report", type=Path, metavar="HTML")

    parser = command(commands, "forecast", forecast, project=False)
    parser.add_argument("news", metavar="NEWS", help="dated text: a file, a folder or a project")
    _add_market(parser)
    parser.add_argument("--target", metavar="TICKER", help="needed if there are several")
    parser.add_argument(
        "--model",
        metavar="PROJECT_OR_MODEL",
        help=f"for sentiment; default: NEWS if a project, else {hub.DEFAULT_MODEL}",
    )
    parser.add_argument(
        "--nli", default=hub.NLI_MODEL, metavar="MODEL", help="default: %(default)s"
    )
    parser.add_argument(
        "--hypothesis", default=ForecastSettings.hypothesis, help="default: %(default)s"
    )
    parser.add_argument("--window", type=positive, default=ForecastSettings.window, metavar="DAYS")
    parser.add_argument(
        "--horizon", type=positive, default=ForecastSettings.horizon, metavar="DAYS"
    )
    parser.add_argument(
        "--tolerance", type=float, default=ForecastSettings.tolerance, metavar="RETURN"
    )
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument("--out", type=Path, help="also write each day’s forecasts")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--save", type=Path, metavar="FOLDER", help="keep the forecaster")
    either.add_argument(
        "--load", type=Path, metavar="FOLDER", help="only forecast, with a kept one"
    )
    add_reading(parser)


def _add_market(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prices", nargs="+", metavar="PRICES", help="files or folders")
    parser.add_argument(
        "--close", metavar="'16:00 America/New_York'", help="lets earlier text be used that day"
    )
    add_date_order(parser)
    add_force(parser)


def signals(options: Options) -> None:
    """Score dated documents, for a backtest."""
    console.check_table_out(options)
    remarks = Remarks()
    with opened(options) as project:
        if options.scorer in ("model", "blend"):
            models.fetch_active(project, runner())
        chosen = [Source(file, choices_of(options)) for file in options.files]
        documents = (
            news.from_files(chosen, remarks) if chosen else news.from_project(project, remarks)
        )
        show_remarks(remarks)
        scorer = news.Scorer(options.scorer, options.lexicon, options.encoder)
        scored = news.score(project, documents, scorer, runner())
    write_tables({options.out: news.table(scored)}, overwrite=options.force)
    emit(
        options, {"documents": len(documents)}, f"Wrote {len(documents):,} scores to {options.out}."
    )


def backtest(options: Options) -> None:
    """Test holding the tickers with the best sentiment, month by month."""
    close, remarks = options.close and Close.parse(options.close), Remarks()
    rules = Rules(options.top, options.cost_bps, options.quantiles, close)
    scored = market_files.read_scores(options.scores, options.date_order, remarks)
    prices = market_files.read_prices(options.prices, options.date_order, remarks, ["close"])
    found = backtests.run(scored, prices, rules, remarks)
    show_remarks(remarks)
    if options.out:
        backtests.export_tables(found, options.out, overwrite=options.force)
    if options.report:
        backtests.export_report(found, remarks, options.report, overwrite=options.force)
    headline, detail = backtests.verdict(found)
    facts = {
        "verdict": headline,
        "edge": found.has_edge,
        "quantile_returns": found.quantile_returns,
    }
    periods = [each._asdict() for each in found.periods]
    figures = "\n".join(
        f"{title:<26}{value:>8}" for title, value in backtests.figures(found).items()
    )
    emit(
        options, facts | found.summary | {"periods": periods}, f"{headline}. {detail}\n\n{figures}"
    )


def forecast(options: Options) -> None:
    """Forecast a price from news and market together, and test that walk-forward."""
    console.check_table_out(options)
    if options.load and (options.target or options.out):
        raise UserError(
            "A kept forecaster has its own target and settings, and makes one forecast."
        )
    remarks, run = Remarks(), runner()
    prices, documents = _prices(options, remarks), _documents(options, remarks)
    show_remarks(remarks)
    if options.load:
        question, latest, headline = forecasts.forecast_latest(options.load, documents, prices, run)
        text = forecasts.in_words(question, latest, headline)
        emit(options, {"verdict": headline, "latest": latest._asdict()}, text)
        return
    if options.target is None and len(prices.tickers) > 1:
        raise UserError(f"Name the asset to forecast with --target, such as {prices.tickers[0]}.")
    spans = options.window, options.horizon
    settings = *spans, options.tolerance, options.hypothesis, options.close, options.seed
    question = ForecastSettings(options.target or prices.tickers[0], *settings)
    sentiment = options.model or (
        options.news if is_project(Path(options.news)) else hub.DEFAULT_MODEL
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.save or Path(scratch, "forecaster")
        record = forecasts.evaluate(
            documents,
            prices,
            question,
            sentiment,
            options.nli,
            folder,
            run,
            overwrite=options.force,
        )
    if options.out:
        write_tables({options.out: forecasts.table(record)}, overwrite=options.force)
    headline, detail = forecasts.verdict(record)
    lines = (
        f"{forecasts.title(line):<24}MAE {line.mae:.2%}  within {line.within:.0%}"
        + ("" if line.direction is None else f"  direction {line.direction:.0%}")
        for line in record.lines
    )
    facts: dict[str, Any] = {"verdict": headline, "edge": bool(record.winners)}
    facts["n"] = len(record.days)
    facts["results"] = [line._asdict() for line in record.lines]
    facts["latest"] = record.latest._asdict()
    outlook = forecasts.in_words(question, record.latest, headline)
    emit(options, facts, "\n".join([f"{headline}. {detail}\n", *lines, "", outlook]))


def _prices(options: Options, remarks: Remarks) -> Prices:
    return market_files.read_prices(options.prices, options.date_order, remarks)


def _documents(options: Options, remarks: Remarks) -> list[DatedText]:
    if not is_project(Path(options.news)):
        return news.from_files([Source(options.news, choices_of(options))], remarks)
    with closing(Project(Path(options.news))) as project:
        return news.from_project(project, remarks)
