"""Labels about one company in a sentence: how a model is shown it, and taught to heed it."""

import re
from random import Random

import numpy as np

from model_core.examples import Examples, Lessons
from model_core.schemes import Scheme
from model_core.texts import Text

_JOINS = "; ", ", ", " while ", " but "
_MIN_LABELS, _PER_LABEL, _MAX_CONTRASTS = 50, 8, 3000


def cut(text: Text) -> tuple[str, str]:
    """The words before the target, and the target in brackets with the words after it. A model
    reads them as a pair, and so knows where its target stands."""
    before, *after = _mention(text.target).split(text.text, maxsplit=1)
    return before, f"[{text.target}]" + "".join(after)


def with_contrasts(
    scheme: Scheme, examples: Examples, lessons: Lessons | None, seed: int
) -> Lessons | None:
    """Add sentences that are each two labelled ones joined, of which only the target's counts.
    Few real ones have a winner and a loser, and a model would learn to read the general mood."""
    named = [
        (text, value)
        for text, value in zip(examples.texts, examples.values.tolist(), strict=True)
        if text.target and _mention(text.target).search(text.text)
    ]
    if len(named) < _MIN_LABELS or not scheme.has_probabilities:
        return lessons
    rng, texts, values = Random(seed), list[Text](), list[float]()
    for _ in range(min(_PER_LABEL * len(named), _MAX_CONTRASTS)):
        ours, value = rng.choice(named)
        others = (
            text.text
            for text, other in rng.choices(named, k=10)
            if other != value and ours.target.lower() not in text.text.lower()
        )
        if theirs := next(others, None):
            first, second = rng.sample([ours.text, theirs], 2)
            texts.append(Text(first.rstrip(".") + rng.choice(_JOINS) + second, ours.target))
            values.append(value)
    outputs = scheme.targets(np.array(values))
    if lessons:
        texts, outputs = [*texts, *lessons.texts], np.concatenate([outputs, lessons.outputs])
    order = rng.sample(range(len(texts)), len(texts))  # each epoch takes the next part
    return Lessons([texts[index] for index in order], outputs[order]) if texts else None


def _mention(target: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z]){re.escape(target)}(?![a-z])", re.IGNORECASE)
