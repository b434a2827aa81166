"""A base with a trained top: the thing that scores, is saved as a round, and is exported."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.neural.base import Tokens
from model_core.neural.encoder import Encoder, Features
from model_core.neural.kernels import frozen_top
from model_core.neural.layers import Top, outputs_of
from model_core.neural.packing import Packing
from model_core.neural.probes import Probes, fit_probes
from model_core.predictions import Predictions
from model_core.progress import Report, quietly
from model_core.schemes import Scheme
from model_core.texts import Text

CUTS_TARGETS = "finlabel_cuts_targets"  # in a round's weights, and in a checkpoint's configuration


class Trace(NamedTuple):
    logits: Tensor  # [n, width]
    pooled: Tensor  # [n, depth, H]: each layer's mean token; for the last layer, its first token
    cut_short: list[bool]


class Model:
    def __init__(self, encoder: Encoder, scheme: Scheme, top: Top, max_length: int) -> None:
        self.encoder = encoder
        self.scheme = scheme
        self.top = top  # in fp32
        self.max_length = encoder.base.longest(max_length)
        self.probes: Probes | None = None
        self.cuts_targets = True  # as it was trained; see `Base.tokenize`
        self.scoring = frozen_top(top, encoder.hardware)

    @classmethod
    def untouched(cls, encoder: Encoder, scheme: Scheme, max_length: int) -> Self:
        """The base model, under a random head if it has none for these classes."""
        return cls(encoder, scheme, encoder.base.top(scheme, encoder.cut_for(0)), max_length)

    @classmethod
    def of_base(cls, encoder: Encoder, scheme: Scheme, max_length: int) -> Self | None:
        """The base model with its own head, if it has one for these classes."""
        if encoder.base.head_order(scheme) is None:
            return None
        model = cls.untouched(encoder, scheme, max_length)
        model.cuts_targets = getattr(encoder.base.config, CUTS_TARGETS, False)
        return model

    @classmethod
    def load(
        cls, encoder: Encoder, scheme: Scheme, path: Path, thawed: int, max_length: int
    ) -> Self:
        try:
            saved = load_file(path)
        except Exception as error:  # safetensors' own error type is not public
            raise UserError(f"The weights in {path.parent} cannot be read. Retrain.") from error
        probes = Probes(saved.pop("probes.weight"), saved.pop("probes.bias"))
        cuts_targets = bool(saved.pop(CUTS_TARGETS, False))
        top = encoder.base.top(scheme, encoder.cut_for(thawed))
        top.load_state_dict(top.state_dict() | saved)
        model = cls(encoder, scheme, top, max_length)
        model.probes, model.cuts_targets = probes, cuts_targets
        return model

    def save(self, path: Path, thawed: int) -> None:
        """Only what differs from the base. Training leaves the layers exact in half precision."""
        assert self.probes is not None
        changed = tuple(f"layer{self.encoder.base.depth - 1 - index}." for index in range(thawed))
        weights = self.top.state_dict()
        tensors = {
            name: tensor.half() for name, tensor in weights.items() if name.startswith(changed)
        }
        tensors |= {name: tensor for name, tensor in weights.items() if name.startswith("head.")}
        tensors |= {"probes.weight": self.probes.weight, "probes.bias": self.probes.bias}
        tensors[CUTS_TARGETS] = torch.tensor([self.cuts_targets])
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path)

    def tokenize(self, texts: Sequence[Text]) -> list[Tokens]:
        return self.encoder.base.tokenize(texts, self.max_length, cuts_targets=self.cuts_targets)

    def predict(self, texts: Sequence[Text], report: Report = quietly) -> Floats:
        """Outputs for text that will not be seen again: straight through, with no cache."""
        return outputs_of(self.fresh_logits(self.tokenize(texts), report)).numpy()

    def fresh_logits(self, tokens: Sequence[Tokens], report: Report = quietly) -> Tensor:
        def through(batch: list[Tokens]) -> Tensor:
            logits: Tensor = self.scoring(*self.encoder.through(batch, self.top.cut))
            return logits

        logits = torch.empty(len(tokens), self.scheme.width)
        for indices, found in self.encoder.in_batches(tokens, through, "Scoring", report):
            logits[indices] = found.cpu()
        return logits

    def trace(self, texts: Sequence[Text], report: Report = quietly, *, keep: bool = True) -> Trace:
        """From the cached lower layers. `keep` adds new sentences to the cache."""
        return self.trace_tokens(
            self.tokenize(texts), partial(self.encoder.features, keep=keep), report
        )

    def trace_tokens(
        self,
        tokens: Sequence[Tokens],
        below: Callable[[list[Tokens], int], list[Features]],
        report: Report = quietly,
    ) -> Trace:
        encoder = self.encoder

        def through(batch: list[Tokens]) -> tuple[Tensor, Tensor]:
            features = below(batch, self.top.cut)
            packing = Packing([len(each.ids) for each in batch], encoder.hardware.device)
            upper: list[Tensor] = []
            logits = self.scoring(packing.join([each.states for each in features]), packing, upper)
            lower = torch.stack([each.pooled for each in features])
            return logits.cpu(), torch.cat([lower, torch.stack(upper, 1).cpu()], 1)

        logits = torch.empty(len(tokens), self.scheme.width)
        shape = len(tokens), encoder.base.depth, encoder.base.config.hidden_size
        pooled = torch.empty(shape, dtype=encoder.hardware.dtype)
        for indices, found in encoder.in_batches(tokens, through, "Scoring", report):
            logits[indices], pooled[indices] = found
        return Trace(logits, pooled, [each.cut_short for each in tokens])

    def read(self, texts: Sequence[Text], report: Report = quietly) -> Predictions:
        return self.predictions(self.trace(texts, report))

    def predictions(self, trace: Trace) -> Predictions:
        if self.probes is None:
            return _predictions(trace, trace.logits[:, None][:, :0])
        return _predictions(
            trace, torch.cat([self.probes(part[:, :-1]) for part in trace.pooled.split(512)])
        )

    def learn_probes(self, trace: Trace) -> Predictions:
        """Fit the probes on these sentences, and read each as if it had not been among them."""
        self.probes, held_out = fit_probes(trace.pooled[:, :-1], trace.logits)
        return _predictions(trace, held_out)

    def apply_temperature(self, temperature: float) -> None:
        """Divide the logits by `temperature` for good, by way of the last weights."""
        for top in (self.top, self.scoring):
            for tensor in top.get_submodule("head.out").parameters():
                tensor.data /= temperature


def _predictions(trace: Trace, lower: Tensor) -> Predictions:
    layers = outputs_of(torch.cat([lower, trace.logits[:, None]], 1))
    return Predictions(layers.numpy(), trace.pooled[:, -1].float().numpy(), trace.cut_short)
