"""Stories and posts as news services give them in JSON, each as a row for each of its tickers."""

import html
from typing import Any

from annotator.formats.table import Cells, Fault

_TEXTS = "headline", "title", "body"
_TIMES = "datetime", "time_published", "published_utc", "publishedDate", "created_at", "created"
_TICKERS = "related", "ticker_sentiment", "tickers", "symbols", "stocks"
_KEPT = "summary", "description", "source", "url"


def is_story(record: Cells) -> bool:
    has_all = all(record.keys() & keys for keys in (_TEXTS, _TIMES, _TICKERS))
    return has_all and not record.keys() & {"text", "label"}


def rows(story: Cells) -> list[Cells | Fault]:
    text, time, listed = (_first(story, keys) for keys in (_TEXTS, _TIMES, _TICKERS))
    cells = {"text": html.unescape(text or ""), "date": time}
    cells |= {name: story[name] for name in _KEPT if name in story}
    if said := (story.get("entities") or {}).get("sentiment"):  # its own author's tag
        cells["label"] = said["basic"]
    if "overall_sentiment_score" in story:  # a machine's, and so no label
        cells["vendor_sentiment"] = story["overall_sentiment_score"]
    listed = listed.split(",") if isinstance(listed, str) else listed or []
    tickers = [
        _first(e, ("ticker", "symbol", "name")) if isinstance(e, dict) else e for e in listed
    ]
    return [cells | {"ticker": ticker} for ticker in tickers[:100] or [None]]


def _first(record: Cells, keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key)), None)
