"""Which words drove a prediction, found by leaving each one out (Li et al. 2016)."""

import re
from typing import NamedTuple

from model_core.neural.model import Model
from model_core.texts import Text

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:[.,'’-]\w+)*")
_MAX_WORDS = 100


class Influence(NamedTuple):
    start: int
    end: int
    push: float  # how much more positive the sentence scores with this word than without


def influences(model: Model, text: Text) -> list[Influence]:
    spans = [found.span() for found in _WORD.finditer(text.text)][:_MAX_WORDS]
    mask = model.encoder.base.tokenizer.mask_token or ""
    masked = [
        text._replace(text=text.text[:start] + mask + text.text[end:]) for start, end in spans
    ]
    whole, *without = model.scheme.scores(model.predict([text, *masked])).tolist()
    return [Influence(*span, whole - score) for span, score in zip(spans, without, strict=True)]
