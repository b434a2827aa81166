"""Copies of layers made for scoring only: cast once, and laid out as the processor wants them."""

import copy

import torch
from torch import Tensor, nn

from model_core.neural.hardware import Hardware
from model_core.neural.layers import Layer, Top


class PrepackedLinear(nn.Module):
    """A linear layer run by oneDNN on weights reordered in advance. In fp32 it is up to twice as
    fast as torch's default."""

    def __init__(self, linear: nn.Linear, rows: int) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), rows)
        self.bias = linear.bias.detach()

    def forward(self, rows: Tensor) -> Tensor:
        out: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self.weight, self.bias, "none", [], ""
        )
        return out


def frozen_layer(layer: Layer, hardware: Hardware, *, last: bool = False) -> Layer:
    layer = copy.deepcopy(layer).requires_grad_(False).to(hardware.device, hardware.dtype)
    has_onednn = torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
    if has_onednn and not hardware.is_gpu and not last:  # the last layer reads its raw weights
        for name, child in layer.named_children():
            if isinstance(child, nn.Linear):
                setattr(layer, name, PrepackedLinear(child, hardware.batch_tokens))
    return layer


def frozen_top(top: Top, hardware: Hardware) -> Top:
    layers = [frozen_layer(layer, hardware, last=layer is top.layers[-1]) for layer in top.layers]
    return Top(top.cut, layers, copy.deepcopy(top.head).requires_grad_(False).to(hardware.device))
