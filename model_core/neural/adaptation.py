"""Further pre-training: masked-language modelling on the user's own text (Araci 2019)."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from model_core.errors import UserError
from model_core.metrics import Perplexity
from model_core.neural.base import Base, Tokens
from model_core.neural.encoder import Encoder
from model_core.neural.layers import Top
from model_core.neural.optimizer import Optimizer
from model_core.neural.packing import Packing
from model_core.neural.training import random_batches
from model_core.progress import Progress, Report, quietly
from model_core.recipe import Recipe
from model_core.texts import Text

MIN_SENTENCES = 100
_MASKED = 0.15
_IGNORED = -100
_HEAD_STEPS = 200  # at least, to grow a head for a base that came without one
_RECIPE = Recipe(learning_rate=1e-4, batch_size=32, layer_decay=0.9, warmup=0.1, thawing=0)


class _Decoder(nn.Module):
    """The last map of a language head. It is the embedding table, and stays frozen as that does."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.table = nn.Buffer(linear.weight.detach())
        self.bias = nn.Parameter(linear.bias.detach().clone())

    def forward(self, rows: Tensor) -> Tensor:
        return functional.linear(rows, self.table, self.bias)


def adapt(
    encoder: Encoder,
    texts: Sequence[Text],
    folder: Path,
    *,
    epochs: int = 2,
    seed: int = 0,
    report: Report = quietly,
) -> Perplexity:
    """Write an adapted copy of the base to `folder`. A classification head that it has is kept."""
    if len(texts) < MIN_SENTENCES:
        raise UserError(
            f"Adapting needs at least {MIN_SENTENCES} sentences outside the held-out sets."
        )
    base, generator = encoder.base, torch.Generator().manual_seed(seed)
    torch.manual_seed(seed)
    tokens = base.tokenize(texts, _RECIPE.max_length)
    shuffled = [tokens[index] for index in torch.randperm(len(tokens), generator=generator)]
    aside = min(len(tokens) // 10, 500)
    checking, learning = shuffled[:aside], shuffled[aside:]
    head, is_new = _language_head(base)
    top = Top(0, [base.layer(index) for index in range(base.depth)], head)

    def train(recipe: Recipe, passes: int, stage: str) -> None:
        optimizer = Optimizer(top, recipe, encoder.hardware)
        lengths = torch.tensor([len(t.ids) for t in learning])
        batches = [
            batch
            for _ in range(passes)
            for batch in random_batches(lengths, recipe.batch_size, generator)
        ]
        for step, batch in enumerate(batches):
            optimizer.prepare((step + 0.5) / len(batches))
            loss = _losses(
                encoder, optimizer.working, [learning[i] for i in batch], generator
            ).mean()
            optimizer.backward(loss)
            optimizer.step()
            report(Progress(stage, step + 1, len(batches), loss.item()))

    def perplexity() -> float:
        working = Optimizer(top, _RECIPE, encoder.hardware).working
        same_masks = torch.Generator().manual_seed(0)
        parts = encoder.in_batches(
            checking,
            lambda batch: _losses(encoder, working, batch, same_masks),
            "Measuring",
            report,
        )
        return math.exp(torch.cat([losses for _, losses in parts]).mean().item())

    if is_new:  # or the encoder would be bent to suit a head that knows nothing
        passes = min(math.ceil(_HEAD_STEPS * _RECIPE.batch_size / len(learning)), 5)
        train(replace(_RECIPE, learning_rate=2e-3), passes, "Growing a language head")
    before = perplexity()
    train(replace(_RECIPE, layers=base.depth), epochs, "Adapting")
    after = perplexity()
    base.save_with(top.layers, folder)
    return Perplexity(before, after, len(checking), is_new)


def _language_head(base: Base) -> tuple[nn.Module, bool]:
    """The checkpoint's own if it has one, which FinBERT does not."""
    model, found = transformers.AutoModelForMaskedLM.from_pretrained(
        base.folder,
        config=copy.deepcopy(base.config),
        dtype=torch.float32,
        output_loading_info=True,
    )
    *first, last = (
        nn.GELU() if name == "gelu" else model.get_submodule(name)
        for name in base.family.language_head
    )
    is_new = any(name.startswith(base.family.language_head[0]) for name in found["missing_keys"])
    return nn.Sequential(*first, _Decoder(last)), is_new


def _losses(
    encoder: Encoder, top: Top, batch: Sequence[Tokens], generator: torch.Generator
) -> Tensor:
    """Cross-entropy at each masked token. As in BERT, one in ten is left and one in ten swapped."""
    masked, answers = [], []
    for each in batch:
        ids = torch.tensor(each.ids)
        shuffled = 1 + torch.randperm(max(len(ids) - 2, 1), generator=generator)
        indices = shuffled[: max(1, round(_MASKED * len(ids)))]
        answers.append(torch.full_like(ids, _IGNORED).index_copy(0, indices, ids[indices])[:, None])
        luck = torch.rand(len(indices), generator=generator)
        swapped = torch.randint(len(encoder.base.tokenizer), (len(indices),), generator=generator)
        unmasked = torch.where(luck < 0.9, swapped, ids[indices])
        ids[indices] = torch.where(luck < 0.8, encoder.base.tokenizer.mask_token_id, unmasked)
        masked.append(each._replace(ids=ids.tolist()))
    states, packing = encoder.embed(masked)
    for layer in top.layers:
        states = layer(states, packing)
    return _at_masks(top, states, packing, torch.cat(answers)[:, 0].to(states.device))


def _at_masks(top: Top, states: Tensor, packing: Packing, answers: Tensor) -> Tensor:
    asked = answers != _IGNORED
    logits = top.head(states[: sum(packing.lengths)][asked].float())
    return functional.cross_entropy(logits, answers[asked], reduction="none")
