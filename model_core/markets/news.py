"""Dated documents, before and after they are scored."""

from collections.abc import Sequence
from typing import NamedTuple

from model_core.arrays import Floats
from model_core.texts import Text


class DatedText(NamedTuple):
    stamp: str  # ISO 8601
    ticker: str
    sentences: list[Text]


class Scored(NamedTuple):
    """One entry for each document."""

    stamps: Sequence[str]
    tickers: Sequence[str]
    scores: Floats
    trained: Floats  # the share of its sentences that the scorer was trained on; NaN if unknown
