"""Scoring text that is not in a project, and writing a model out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotator.core.embeddings.jobs import embedder
from annotator.core.learning.model_spec import ModelSpec
from model_core.arrays import Floats
from model_core.embeddings.polarity import Axis, has_axis
from model_core.progress import Progress, Report
from model_core.schemes import SCORE, Scheme
from model_core.texts import Text
lazy from model_core.neural import checkpoint, fast_inference, layers


class Predicted(NamedTuple):
    scheme: Scheme
    outputs: Floats
    cut_short: list[bool]


def predict(
    spec: ModelSpec, texts: Sequence[Text], *, fast: bool = False, report: Report
) -> Predicted:
    """With a classifier, or with an encoder that was tuned by polarity."""
    if spec.scheme is None and has_axis(spec.base):
        vectors = embedder(spec.base).encode([each.text for each in texts], report=report)
        scores = Axis.load(spec.base).scores(vectors)
        return Predicted(SCORE, scores[:, None], [False] * len(texts))
    model = spec.require()
    tokens = model.tokenize(texts)
    if fast:
        logits = fast_inference.logits(model, tokens, report)
    else:
        logits = model.fresh_logits(tokens, report)
    cut_short = [each.cut_short for each in tokens]
    return Predicted(model.scheme, layers.outputs_of(logits).numpy(), cut_short)


def export_model(spec: ModelSpec, folder: Path, report: Report) -> bool:
    """Returns whether it takes a sentence cut at its target."""
    report(Progress("Writing the model"))
    checkpoint.export(model := spec.require(), folder)
    return model.cuts_targets
