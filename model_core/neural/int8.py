"""Encoder layers in 8-bit integers, for processors that multiply those twice as fast.

Scales are fixed in advance from a sample, so that a sentence's result does not depend on its batch.
BERT's activations have a few huge channels; as in SmoothQuant (Xiao et al. 2023), each channel gets
its own scale, which is folded into the weights.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from model_core.neural.hardware import Hardware
from model_core.neural.layers import Layer

_LINEAR = ("qkv", "mix", "up", "down")
_SMOOTHING = 0.8  # how much of a channel's range moves from the activations to the weights
_GELU_FLOOR = 0.17  # GELU never falls further below zero, so its zero can sit low in the range

Ranges = dict[str, Tensor]  # the largest magnitude seen in each input channel of each linear map


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, seen: Tensor, hardware: Hardware, role: str) -> None:
        super().__init__()
        weight, seen = linear.weight.detach(), seen.float().clamp(min=0.01)
        self.zero = 16 if role == "down" else 128
        smooth = seen**_SMOOTHING / weight.abs().amax(0).clamp(min=1e-4) ** (1 - _SMOOTHING)
        step = smooth * (seen / smooth).max() / (255 - self.zero)
        self.gain = (1 / step.clamp(min=_GELU_FLOOR / self.zero if role == "down" else 0)).to(
            hardware.dtype
        )
        self.offset = torch.full_like(self.gain, self.zero)
        weight = weight / self.gain.float()
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / 127
        whole = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(whole, [hardware.batch_tokens, len(seen)])
        self.bias, self.zeros = linear.bias.detach(), torch.zeros(len(weight), dtype=torch.long)

    def forward(self, rows: Tensor) -> Tensor:
        levels = torch.addcmul(self.offset, rows, self.gain).round_().clamp_(0, 255)
        whole = levels.to(torch.int16).to(torch.uint8)  # the direct cast is not vectorised
        given = whole, 1.0, self.zero, self.weight, self.scales, self.zeros, self.bias
        return torch.ops.onednn.qlinear_pointwise(*given, 1.0, 0, rows.dtype, "none", [], "")


@contextmanager
def watching(layers: Sequence[Layer]) -> Iterator[list[Ranges]]:
    """The ranges of whatever passes through these layers meanwhile."""

    def note(ranges: Ranges, name: str, module: nn.Module, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().amax(0)
        ranges[name] = torch.maximum(ranges.get(name, peak), peak)

    found: list[Ranges] = [{} for _ in layers]
    with ExitStack() as stack:
        for layer, ranges in zip(layers, found, strict=True):
            for name in _LINEAR:
                stack.enter_context(
                    getattr(layer, name).register_forward_pre_hook(partial(note, ranges, name))
                )
        yield found


def quantized(layer: Layer, ranges: Ranges, hardware: Hardware) -> Layer:
    """Takes `layer` over."""
    for name in _LINEAR:
        setattr(layer, name, Int8Linear(getattr(layer, name), ranges[name], hardware, name))
    return layer.requires_grad_(False).to(hardware.dtype)
