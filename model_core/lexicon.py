"""Sentiment by counting the words of a polarity list, such as Loughran and McDonald's (2011)."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from model_core.arrays import Floats

Lexicon = Mapping[str, int]  # a word in lower case, and -1 or 1
_WORD = re.compile(r"[^\W\d_]+")


def polarity(lexicon: Lexicon, texts: Sequence[str]) -> Floats:
    """(positive - negative) / (positive + negative) for each text; 0 if it has no listed word."""
    found = ([lexicon[w] for w in _WORD.findall(text.casefold()) if w in lexicon] for text in texts)
    return np.array([sum(signs) / max(len(signs), 1) for signs in found])
