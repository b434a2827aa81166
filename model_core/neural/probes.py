"""Linear read-outs of frozen features, by ridge regression in closed form."""

from typing import NamedTuple

import torch
from torch import Tensor

_PENALTY = 0.3  # for each feature, after standardising


class Probes(NamedTuple):
    """One linear map for each layer below the last, from its mean token to logits."""

    weight: Tensor  # [layers, H, width]
    bias: Tensor  # [layers, width]

    def __call__(self, pooled: Tensor) -> Tensor:
        """[n, layers, H] to [n, layers, width]."""
        return torch.einsum("nlh,lhw->nlw", pooled.float(), self.weight) + self.bias


class Ridge(NamedTuple):
    weight: Tensor  # [H, width]
    bias: Tensor  # [width]
    held_out: Tensor  # [n, width]: each row's prediction by a fit on all the others


def ridge(features: Tensor, targets: Tensor, penalty: float = _PENALTY) -> Ridge:
    """Leave-one-out predictions come free, from the diagonal of the hat matrix."""
    features = features.float()
    center, scale = features.mean(0), features.std(0, correction=0) + 1e-3
    standard, mean = (features - center) / scale, targets.mean(0)
    gram = standard.T @ standard
    gram.diagonal().add_(penalty * standard.shape[1])
    whitened = torch.linalg.solve_triangular(
        lower := torch.linalg.cholesky(gram), standard.T, upper=False
    )
    weight = torch.cholesky_solve(standard.T @ (targets - mean), lower)
    leverage = (whitened.square().sum(0) + 1 / len(features)).clamp(max=0.999)
    residual = targets - mean - standard @ weight
    weight /= scale[:, None]
    return Ridge(weight, mean - center @ weight, targets - residual / (1 - leverage[:, None]))


def fit_probes(pooled: Tensor, logits: Tensor) -> tuple[Probes, Tensor]:
    """Teach each layer to give the model's answer, which needs no labels and so uses the pool too.

    Also returns what the probes say of these very sentences with each left out: [n, layers, width].
    """
    layers, width = pooled.shape[1], logits.shape[1]
    probes = Probes(torch.empty(layers, pooled.shape[2], width), torch.empty(layers, width))
    held_out = torch.empty(len(logits), layers, width)
    for layer in range(layers):
        probes.weight[layer], probes.bias[layer], held_out[:, layer] = ridge(
            pooled[:, layer], logits
        )
    return probes, held_out
