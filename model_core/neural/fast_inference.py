"""Faster scoring of many sentences, at the price of about one label in a hundred.

Sentences leave at the first layer whose probe is sure enough (as in DeeBERT, Xin et al. 2020), and
the layers run in int8 where that pays. Both are calibrated on a sample of the very text being
scored, since thresholds from the training set let too many errors through on other text.
"""

import copy
from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

from model_core.neural import int8
from model_core.neural.base import Tokens
from model_core.neural.hardware import cpu_has_int8
from model_core.neural.model import Model
from model_core.neural.packing import Packing
from model_core.progress import Report, quietly

_SAMPLE = 256
_WORTHWHILE = 4 * _SAMPLE  # below this, calibrating costs more than it saves
_SAFETY = 1.3  # over the widest margin by which a probe was ever wrong in the sample
_CLOSE_CALL = 0.12  # a margin, in logits, that int8's rounding could overturn


class FastInference:
    def __init__(self, model: Model, sample: Sequence[Tokens]) -> None:
        self.model, encoder = model, model.encoder
        self.layers = [*map(encoder.layer, range(model.top.cut)), *model.scoring.layers[:-1]]
        with int8.watching(self.layers) as ranges:
            trace = model.trace_tokens(sample, encoder.fresh_features)
        self.sample_logits = trace.logits
        self.thresholds: dict[int, float] = {}
        if model.probes is not None and model.scheme.has_probabilities:
            guesses = model.probes(trace.pooled[:, :-1])
            wrong = guesses.argmax(-1) != trace.logits.argmax(-1)[:, None]
            margins = _margins(guesses)
            # A probe that was never wrong has only shown that the sample is small.
            limits = _SAFETY * (margins * wrong).amax(0).clamp(min=1.3)
            self.thresholds = dict(list(enumerate(limits.tolist()))[len(self.layers) // 3 :])
        self.is_int8 = cpu_has_int8() and not encoder.hardware.is_gpu
        if self.is_int8:
            whole = [
                *map(encoder.base.layer, range(model.top.cut)),
                *copy.deepcopy(model.top.layers[:-1]),
            ]
            self.layers = [
                int8.quantized(*each, encoder.hardware) for each in zip(whole, ranges, strict=True)
            ]

    def logits(self, tokens: Sequence[Tokens], report: Report = quietly) -> Tensor:
        found = torch.empty(len(tokens), self.model.scheme.width)
        for indices, part in self.model.encoder.in_batches(
            tokens, self._through, "Scoring", report
        ):
            found[indices] = part
        if self.is_int8 and self.model.scheme.has_probabilities:
            close = (_margins(found) < _CLOSE_CALL).nonzero()[:, 0].tolist()
            found[close] = self.model.fresh_logits([tokens[index] for index in close], report)
        return found

    def _through(self, batch: list[Tokens]) -> Tensor:
        model, probes = self.model, self.model.probes
        states, packing = model.encoder.embed(batch)
        found, running = torch.empty(len(batch), model.scheme.width), torch.arange(len(batch))
        for index, layer in enumerate(self.layers):
            states = layer(states, packing)
            if probes is None or index not in self.thresholds:
                continue
            guesses = packing.mean(states).float().cpu() @ probes.weight[index] + probes.bias[index]
            if (sure := _margins(guesses) > self.thresholds[index]).any():
                found[running[sure]], running = guesses[sure], running[~sure]
                staying = list(compress(packing.split(states), (~sure).tolist()))
                if not staying:
                    return found
                packing = Packing([len(each) for each in staying], states.device)
                states = packing.join(staying)
        found[running] = model.scoring.head(
            model.scoring.layers[-1].first_tokens(states, packing)
        ).cpu()
        return found


def logits(model: Model, tokens: Sequence[Tokens], report: Report = quietly) -> Tensor:
    """Calibrated afresh for each call, so that it follows a file whose text changes as it goes."""
    if len(tokens) < _WORTHWHILE:
        return model.fresh_logits(tokens, report)
    order = torch.randperm(len(tokens), generator=torch.Generator().manual_seed(0))
    sample, rest = (
        [tokens[index] for index in part.tolist()] for part in (order[:_SAMPLE], order[_SAMPLE:])
    )
    fast = FastInference(model, sample)
    return torch.cat([fast.sample_logits, fast.logits(rest, report)])[order.argsort()]


def _margins(logits: Tensor) -> Tensor:
    first, second = logits.topk(2).values.unbind(-1)
    return first - second
