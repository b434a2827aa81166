"""Forecasting a price from news and market together: running it, saying how it did, keeping it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from annotator.core.learning import models
from annotator.core.learning.model_spec import ModelSpec
from annotator.core.project import is_project, model_name
from annotator.core.signals import jobs, news
from annotator.core.transfer.jobs import export_model
from annotator.files import exported, read_json, write_json
from annotator.formats.charts import Chart, Series, date_ticks, day_numbers
from annotator.formats.writers.sheet import Sheet
from annotator.worker.runner import Runner
from model_core.errors import UserError
from model_core.markets import features
from model_core.markets.forecast_results import (
    MIN_SPELLS,
    NO_CHANGE,
    ForecastResults,
    ForecastSettings,
    LatestForecast,
    ModelErrors,
)
from model_core.markets.news import DatedText
from model_core.markets.prices import Prices, ticker_key

FORMAT = 1
_RECORD, _WEIGHTS, _SENTIMENT = "forecaster.json", "forecaster.safetensors", "sentiment"


def evaluate(
    documents: Sequence[DatedText],
    prices: Prices,
    question: ForecastSettings,
    sentiment: str,
    nli: str,
    folder: Path,
    run: Runner,
    *,
    overwrite: bool = False,
) -> ForecastResults:
    """Walk forward, and save a forecaster fitted to everything in `folder`. `sentiment` is a
    project or a checkpoint."""
    with exported(folder, replace=overwrite) as draft:
        draft.mkdir()
        spec = models.by_name(sentiment, run)
        # Without the models first, so that too short a history is refused before an hour's reading.
        documents = _relevant(documents, prices, question)
        stamps = [each.stamp for each in documents]
        features.usable_days(
            features.timeline(prices, stamps, np.zeros((len(stamps), 0)), question), question
        )
        line = _timeline(documents, prices, question, spec, nli, run)
        record, tickers = run(partial(jobs.walk_forward, line, question, draft / _WEIGHTS))
        named = None if is_project(Path(sentiment)) else model_name(sentiment)
        if named is None:  # a project's active model will change, so it is copied
            run(partial(export_model, spec, draft / _SENTIMENT))
        described = {"question": asdict(question), "tickers": tickers, "verdict": verdict(record)}
        write_json(
            draft / _RECORD,
            {"format": FORMAT, "sentiment": named, "nli": model_name(nli)} | described,
        )
    return record


def forecast_latest(
    folder: Path, documents: Sequence[DatedText], prices: Prices, run: Runner
) -> tuple[ForecastSettings, LatestForecast, str]:
    """With a saved forecaster, from the latest data. It comes with its walk-forward verdict."""
    try:
        saved = read_json(folder / _RECORD)
        if saved["format"] > FORMAT:
            raise UserError(f"{folder.name} was saved by a later FinLabel. Update this one.")
        question = ForecastSettings(**saved["question"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder} is not a saved forecaster.") from error
    spec = models.by_name(saved["sentiment"] or str(folder / _SENTIMENT), run)
    recent = _relevant(documents, prices, question, last=question.window)
    line = _timeline(recent, prices, question, spec, saved["nli"], run)
    latest = run(partial(jobs.latest, line, question, folder / _WEIGHTS, saved["tickers"]))
    return question, latest, saved["verdict"][0]


def verdict(record: ForecastResults) -> tuple[str, str]:
    """A headline, and what it rests on."""
    lines, horizon = record.lines, record.question.horizon
    still = next(line for line in lines if line.model == NO_CHANGE)
    best = next(
        iter(record.winners),
        min((line for line in lines if line.inputs), key=lambda line: line.mae),
    )
    detail = (
        f"Over {len(record.days):,} days, forecasting no change missed the {horizon}-day return "
        f"by {still.mae:.2%} on average. The best model, {title(best).lower()}, missed by "
        f"{best.mae:.2%}."
    )
    if not record.can_judge:
        return "Too few days to tell", f"{detail} A verdict takes {MIN_SPELLS * horizon:,} days."
    if record.winners:
        return (
            "A model had an edge here",
            f"{detail} Each other setting that you try makes luck likelier.",
        )
    return "No edge found", f"{detail} No model reliably beat both no change and the usual return."


def title(line: ModelErrors) -> str:
    inputs = {"": "", "both": " on both"}.get(line.inputs, f" on {line.inputs} only")
    return line.model.capitalize() + inputs


def in_words(question: ForecastSettings, latest: LatestForecast, headline: str) -> str:
    read = f"{latest.documents:,} recent documents" if latest.documents else "no recent text"
    return (
        f"From {latest.price:,.6g} on {latest.day}, with {read}, the network forecasts "
        f"{latest.expected_return:+.1%} for {question.target} over {question.horizon} trading "
        f"days. In testing: {headline.lower()}."
    )


def chart(record: ForecastResults) -> Chart:
    days = day_numbers(record.days.astype(str).tolist())
    shown = {
        "Network on both": record.forecasts["network", "both"],
        "Ridge on both": record.forecasts["ridge", "both"],
    }
    series = [
        Series(days, (100 * each).tolist(), name, points=False) for name, each in shown.items()
    ]
    actual = Series(days, (100 * record.actual).tolist(), "What happened", is_guide=True)
    return Chart(
        "", f"Return over {record.question.horizon} days, %", [*series, actual], date_ticks(days)
    )


def table(record: ForecastResults) -> Sheet:
    """Each day's forecasts."""
    named = {
        "_".join([*model.split(), *inputs.split()]): each
        for (model, inputs), each in record.forecasts.items()
    }
    named = {"actual": record.actual} | named
    rows = (
        {"date": str(day)} | {name: float(each[place]) for name, each in named.items()}
        for place, day in enumerate(record.days)
    )
    return Sheet({"date": str} | dict.fromkeys(named, float), rows)


def _relevant(
    documents: Sequence[DatedText],
    prices: Prices,
    question: ForecastSettings,
    last: int | None = None,
) -> list[DatedText]:
    """About the target or about no ticker, and known at one of its `last` closes."""
    days = prices.days[features.target_rows(prices, question)]
    trades = features.document_days(days, [each.stamp for each in documents], question)
    known = range(max(len(days) - (last or len(days)), 0), len(days))
    about = ("", ticker_key(question.target))
    return [
        each
        for each, trade in zip(documents, trades.tolist(), strict=True)
        if trade in known and ticker_key(each.ticker) in about
    ]


def _timeline(
    documents: Sequence[DatedText],
    prices: Prices,
    question: ForecastSettings,
    sentiment: ModelSpec,
    nli: str,
    run: Runner,
) -> features.Timeline:
    texts, judge = news.distinct_sentences(documents), run.fetch(model_name(nli))
    scores = news.sentiments(sentiment, texts, run)
    support = run(partial(jobs.entail, judge, [each.text for each in texts], question.hypothesis))
    judged = np.column_stack(
        [news.by_document(documents, texts, each) for each in (scores, support)]
    )
    return features.timeline(prices, [each.stamp for each in documents], judged, question)
