"""A BERT-family encoder layer and classification head that work on packed batches.

They compute what transformers' own modules do. Shapes are as in `packing`, with A attention
heads of D features.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from model_core.neural.packing import Packing


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = nn.Dropout(0)
        self.qkv = nn.Linear(width, 3 * width)  # query, key and value in one product
        self.mix: nn.Module = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, epsilon)
        self.up: nn.Module = nn.Linear(width, inner)
        self.activation: nn.Module = nn.GELU()
        self.down: nn.Module = nn.Linear(inner, width)
        self.down_norm = nn.LayerNorm(width, epsilon)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        """[T, H] to [T, H]."""
        projected = packing.pad(self.qkv(states)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # [B, A, L, D] each
        mask = packing.mask[:, None]
        if states.is_cpu:  # at sentence length, 2 to 6 times faster than torch's fused kernels
            scores = torch.add(mask, query @ key.mT, alpha=query.shape[-1] ** -0.5)  # in fp32
            weights = scores.sub_(scores.detach().amax(-1, keepdim=True)).clamp_(min=-60).exp_()
            weights = (weights / weights.sum(-1, keepdim=True)).to(value.dtype)
            context = self.dropout(weights) @ value
        else:
            mask, rate = mask.to(query.dtype), self.dropout.p
            context = functional.scaled_dot_product_attention(query, key, value, mask, rate)
        return self._finish(states, packing.pack(context.transpose(1, 2)))

    def first_tokens(self, states: Tensor, packing: Packing) -> Tensor:
        """[T, H] to [B, H]: the output for each first token, which is all that a head reads.

        With one query, q·(Wx) = (qW)·x and Σ a(Wx) = W(Σ ax), so no other token is projected and
        the last layer costs next to nothing. The key's bias cancels in the softmax.
        """
        first, padded = states[packing.starts], packing.pad(states)
        to_query, to_key, to_value = self.qkv.weight.unflatten(0, (3, self.heads, -1))  # [A, D, H]
        query_bias, _, value_bias = self.qkv.bias.unflatten(0, (3, self.heads, 1, -1))
        query = (first @ to_query.mT + query_bias) * to_query.shape[1] ** -0.5  # [A, B, D]
        scores = (query @ to_key).transpose(0, 1) @ padded.mT  # [B, A, L]
        gathered = (scores + packing.mask).softmax(-1).to(padded.dtype) @ padded  # [B, A, H]
        context = gathered.transpose(0, 1) @ to_value.mT + value_bias  # [A, B, D]
        return self._finish(first, context.transpose(0, 1).flatten(1))

    def _finish(self, states: Tensor, context: Tensor) -> Tensor:
        states = self.mix_norm(self.dropout(self.mix(context)) + states)
        return self.down_norm(self.dropout(self.down(self.activation(self.up(states)))) + states)


class Head(nn.Module):
    def __init__(self, width: int, outputs: int, activation: nn.Module) -> None:
        super().__init__()
        self.dense = nn.Linear(width, width)
        self.activation = activation
        self.dropout = nn.Dropout(0)
        self.out = nn.Linear(width, outputs)

    def forward(self, first_tokens: Tensor) -> Tensor:
        """[B, H] to logits [B, outputs], always in fp32."""
        logits: Tensor = self.out(self.dropout(self.activation(self.dense(first_tokens.float()))))
        return logits


class Top(nn.Module):
    """What a round trains: the encoder's layers from `cut` upwards, and the head."""

    def __init__(self, cut: int, layers: list[Layer], head: nn.Module) -> None:
        super().__init__()
        self.cut = cut
        self.layers = layers
        self.head = head
        for index, layer in enumerate(layers, cut):
            self.add_module(f"layer{index}", layer)

    def forward(
        self, states: Tensor, packing: Packing, pooled: list[Tensor] | None = None
    ) -> Tensor:
        """Logits. Each layer's summary [B, H] is appended to `pooled`, if that is given."""
        for layer in self.layers[:-1]:
            states = layer(states, packing)
            if pooled is not None:
                pooled.append(packing.mean(states))
        first_tokens = self.layers[-1].first_tokens(states, packing)
        if pooled is not None:
            pooled.append(first_tokens)
        logits: Tensor = self.head(first_tokens)
        return logits


def outputs_of(logits: Tensor) -> Tensor:
    """Probabilities from several logits; a single one is a score already."""
    return logits if logits.shape[-1] == 1 else logits.softmax(-1)
