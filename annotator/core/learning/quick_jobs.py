"""The quick learner at work: ranking after each label, estimating accuracy, and teaching."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from annotator.core.learning.jobs import Pick, Shortlist
from annotator.core.learning.model_spec import ModelSpec
from model_core import estimation
from model_core.arrays import Floats
from model_core.estimation import ExpectedAccuracy
from model_core.examples import Examples, Lessons
from model_core.progress import Report
from model_core.schemes import Scheme
from model_core.texts import Text

if TYPE_CHECKING:
    from model_core.neural.encoder import Encoder
    from model_core.neural.prompting import PromptReader

# The closest call of a random few hundred teaches as much as the whole pool's, and more variously.
_CANDIDATES, _QUEUED = 300, 150
_SHOWN_SOON = 12  # picks, whose layers are read ahead
_SAMPLE = 600  # sentences of the pool, on which models are judged


class QuickSpec(NamedTuple):
    scheme: Scheme
    model: ModelSpec
    prompt: str
    labels: Examples
    pool: Sequence[Text]  # unlabelled training sentences, in random order


class Refitted(NamedTuple):
    picks: list[Pick]
    estimate: ExpectedAccuracy | None
    has_model: bool  # whose layers the picks then have; else they have the quick learner's outputs


class _Layers(NamedTuple):
    outputs: Floats  # [depth, width]
    cut_short: bool = False


def read_ahead(quick: QuickSpec, report: Report) -> None:
    """While there are too few labels to fit."""
    _features(quick, quick.pool, report)


def predict(quick: QuickSpec, texts: Sequence[Text], report: Report) -> Floats:
    from model_core.quick import QuickHead

    labeled, scale = (
        _features(quick, t, report) for t in (quick.labels.texts, quick.pool[:_SAMPLE])
    )
    head = QuickHead.fit(quick.scheme, quick.labels, labeled, scale)
    return head.probabilities(_features(quick, texts, report))


def refit(
    quick: QuickSpec,
    listed: Shortlist,
    active: ModelSpec | None,
    validation: Examples,
    *,
    is_trusted: bool,
    report: Report,
) -> Refitted:
    """Order some of the pool, which `listed` names, and estimate the `active` model's accuracy.
    Unless the quick learner `is_trusted`, differing from it does not count against that model."""
    from model_core import acquisition

    _features(quick, quick.pool, report)  # a few new ones each time, ahead of the next round
    drawn = Random(listed.seed).sample(range(len(quick.pool)), min(_CANDIDATES, len(quick.pool)))
    candidates, sample = [quick.pool[index] for index in drawn], quick.pool[:_SAMPLE]
    outputs = predict(quick, [*candidates, *sample, *validation.texts], report)
    ours, on_sample, on_validation = np.split(outputs, [len(drawn), len(drawn) + len(sample)])
    plain, vectors = [each.text for each in candidates], _features(quick, candidates, report)
    queries = acquisition.rank(
        listed.strategy, quick.scheme, plain, ours, vectors, _QUEUED, listed.seed
    )

    soon = [candidates[index] for index, _ in queries[:_SHOWN_SOON]]
    known = _layers(active, [*soon, *sample, *validation.texts], report) if active else None
    picks = []
    for index, reason in queries:
        shown = _Layers(ours[index][None]) if known is None else known.get(candidates[index])
        layers = shown.outputs.astype(float).round(4).tolist() if shown else None
        if known is not None and listed.strategy != "random":  # another model is on screen
            reason = f"{reason.partition(':')[0]} (quick learner)"
        picks.append(
            Pick(listed.ids[drawn[index]], reason, layers, bool(shown and shown.cut_short))
        )

    estimate = None
    if len(quick.labels) >= estimation.MIN_LABELS and len(sample) >= estimation.MIN_LABELS:
        said = np.concatenate([on_sample, on_validation]).argmax(1)
        if known is not None:
            said = np.array([known[t].outputs[-1].argmax() for t in [*sample, *validation.texts]])
        is_right = (said[len(sample) :] == validation.values).astype(float)
        judged = said[: len(sample)] if is_trusted else on_sample.argmax(1)
        count, is_chosen = len(quick.labels), listed.strategy != "random"
        estimate = estimation.expected_accuracy(
            judged, on_sample, is_right, count, is_chosen=is_chosen
        )
    return Refitted(picks, estimate, known is not None)


def teach(quick: QuickSpec, base: ModelSpec, report: Report) -> Lessons | None:
    """Its outputs on the pool, unless a head on the base's own features does about as well."""
    from model_core.neural.model import Model
    from model_core.quick import QuickHead, is_worth_learning_from

    frozen = Model.untouched(base.encoder(), quick.scheme, base.max_length)
    labeled, sample = (
        frozen.trace(texts, report).pooled[:, -4:].float().flatten(1).numpy()
        for texts in (quick.labels.texts, quick.pool[:_SAMPLE])
    )
    pupil = QuickHead.fit(quick.scheme, quick.labels, labeled, sample).probabilities(sample)
    if not is_worth_learning_from(predict(quick, quick.pool[:_SAMPLE], report), pupil):
        return None
    return Lessons(quick.pool, predict(quick, quick.pool, report).round(4))


def _features(quick: QuickSpec, texts: Sequence[Text], report: Report) -> Floats:
    return _reader(quick.model.encoder(), quick.prompt).features(texts, report)


def _layers(spec: ModelSpec, texts: Sequence[Text], report: Report) -> dict[Text, _Layers] | None:
    """All that the model has read so far, these included. None for a base with no head."""
    if (model := spec.load()) is None:
        return None
    known = _read_by(spec)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        found = model.read(new, report)
        known.update(zip(new, map(_Layers, found.layers, found.cut_short), strict=True))
    return known


@lru_cache(1)
def _reader(encoder: "Encoder", prompt: str) -> "PromptReader":
    from model_core.neural.prompting import PromptReader

    return PromptReader(encoder, prompt)


@lru_cache(1)
def _read_by(spec: ModelSpec) -> dict[Text, _Layers]:
    return {}
