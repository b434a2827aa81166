"""The quick learner at work: ranking after each label, estimating accuracy, and teaching."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from annotator.core.learning.jobs import Pick, Shortlist
from annotator.core.learning.model_spec import ModelSpec
from model_core import estimation
from model_core.arrays import Floats, Ints
from model_core.estimation import ExpectedAccuracy
from model_core.examples import Examples, Lessons
from model_core.progress import Report
from model_core.schemes import Scheme
from model_core.texts import Text
lazy from model_core import acquisition
lazy from model_core.neural.encoder import Encoder
lazy from model_core.neural.model import Model
lazy from model_core.neural.prompting import PromptReader
lazy from model_core.quick import HeadInputs, QuickHead, lead

HELPFUL = 0.02  # the lead that makes the quick learner worth learning from
_FULL_WEIGHT_UNTIL = 450  # labels. With more, each lesson counts for less.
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
    unlabeled: int  # how many there are in all


class Refitted(NamedTuple):
    picks: list[Pick]
    estimate: ExpectedAccuracy | None
    has_model: bool  # whose layers the picks then have; else they have the quick learner's outputs


class _Layers(NamedTuple):
    outputs: Floats  # [depth, width]
    cut_short: bool = False


class Teaching(NamedTuple):
    lessons: Lessons | None  # None unless they would help
    lead: float  # in expected accuracy, over the same kind of head on the base's own features


def read_ahead(quick: QuickSpec, report: Report) -> None:
    _reader(quick.model.encoder(), quick.prompt).read(quick.pool, report)


def predict(quick: QuickSpec, texts: Sequence[Text], report: Report) -> Floats:
    head, _ = _fit(quick, report)
    return head.probabilities(_inputs(quick, texts, report))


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
    read_ahead(quick, report)  # a few new ones each time, ahead of the next round
    head, on_sample = _fit(quick, report)
    drawn = Random(listed.seed).sample(range(len(quick.pool)), min(_CANDIDATES, len(quick.pool)))
    candidates, sample = [quick.pool[index] for index in drawn], quick.pool[:_SAMPLE]
    inputs, plain = _inputs(quick, candidates, report), [each.text for each in candidates]
    ours = head.probabilities(inputs)
    queries = acquisition.rank(
        listed.strategy, quick.scheme, plain, ours, inputs.states, _QUEUED, listed.seed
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

    estimate, count = None, len(quick.labels)
    if min(count, len(sample)) >= estimation.MIN_LABELS:
        evidence = estimation.Evidence(
            head.probabilities(on_sample),
            head.lead_over_halves(on_sample),
            head.held_out_accuracy,
            count,
            labeled_share=count / (count + quick.unlabeled),
            is_chosen=listed.strategy != "random",
        )

        def said(texts: Sequence[Text]) -> Ints:
            if known is None:
                return head.probabilities(_inputs(quick, texts, report)).argmax(1)
            return np.array([known[text].outputs[-1].argmax() for text in texts], int)

        is_right = (said(validation.texts) == validation.values).astype(float)
        judged = said(sample) if is_trusted else evidence.probabilities.argmax(1)
        estimate = estimation.expected_accuracy(evidence, judged, is_right)
    return Refitted(picks, estimate, known is not None)


def teach(quick: QuickSpec, base: ModelSpec, report: Report) -> Teaching:
    """Its outputs on the pool, unless a head on the base's own features does about as well."""
    frozen = Model.untouched(base.encoder(), quick.scheme, base.max_length)
    trace = frozen.trace([*quick.labels.texts, *quick.pool[:_SAMPLE]], report)
    own = HeadInputs.of(trace.pooled[:, -4:].float().flatten(1).numpy())
    pupil = QuickHead(quick.scheme, quick.labels.values, own)
    teacher, on_sample = _fit(quick, report)
    own_sample = own.part(slice(len(quick.labels), None))
    found = lead(teacher.probabilities(on_sample), pupil.probabilities(own_sample))
    if found <= HELPFUL:
        return Teaching(None, found)
    outputs = teacher.probabilities(_inputs(quick, quick.pool, report))
    weight = min(1, round(_FULL_WEIGHT_UNTIL / len(quick.labels), 2))
    return Teaching(Lessons(quick.pool, outputs.round(4), weight), found)


def _fit(quick: QuickSpec, report: Report) -> tuple[QuickHead, HeadInputs]:
    """With the inputs of the pool's sample."""
    inputs = _inputs(quick, [*quick.labels.texts, *quick.pool[:_SAMPLE]], report)
    head = QuickHead(quick.scheme, quick.labels.values, inputs)
    return head, inputs.part(slice(len(quick.labels), None))


def _inputs(quick: QuickSpec, texts: Sequence[Text], report: Report) -> HeadInputs:
    return HeadInputs.of(_states(quick, texts, report), texts)


def _states(quick: QuickSpec, texts: Sequence[Text], report: Report) -> Floats:
    return _reader(quick.model.encoder(), quick.prompt).features(texts, report)


def _layers(spec: ModelSpec, texts: Sequence[Text], report: Report) -> dict[Text, _Layers] | None:
    """All that the model has read so far, these included. None for a base with no head."""
    if (model := spec.load()) is None:
        return None
    known = _read_by(spec)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        found = model.read(new, report)
        known.update(
            zip(new, map(_Layers, found.layers, found.cut_short, strict=True), strict=True)
        )
    return known


@lru_cache(1)
def _reader(encoder: Encoder, prompt: str) -> PromptReader:
    return PromptReader(encoder, prompt)


@lru_cache(1)
def _read_by(spec: ModelSpec) -> dict[Text, _Layers]:
    return {}
