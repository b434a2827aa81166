"""A prediction for each training sentence that was made without its label."""

import torch

from model_core.arrays import Floats
from model_core.examples import Examples
from model_core.neural.encoder import Encoder
from model_core.neural.model import Model
from model_core.neural.probes import ridge
from model_core.neural.training import best_temperature
from model_core.progress import Report, quietly
from model_core.recipe import Recipe
from model_core.schemes import Scheme

_CHUNK = 4096


def predictions(
    encoder: Encoder, scheme: Scheme, examples: Examples, report: Report = quietly
) -> Floats:
    """Leave-one-out, by a linear head on the upper half of the untouched base model."""
    base = Model.untouched(encoder, scheme, Recipe.max_length)
    upper = slice(encoder.base.depth // 2 - 1, -1)
    chunks = (examples.texts[start : start + _CHUNK] for start in range(0, len(examples), _CHUNK))
    features = torch.cat(
        [base.trace(chunk, report).pooled[:, upper].float().mean(1) for chunk in chunks]
    )
    targets = torch.tensor(scheme.targets(examples.values), dtype=torch.float32)
    held_out = ridge(features, targets, penalty=2).held_out
    if not scheme.has_probabilities:
        return held_out.numpy()
    logits = 8 * held_out  # so that the useful temperatures lie within the search
    return (logits / best_temperature(logits, targets)).softmax(1).numpy()
