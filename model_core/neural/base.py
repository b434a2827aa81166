"""A pretrained checkpoint, checked for the faults that transformers lets through."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn

from model_core import targets
from model_core.errors import UserError
from model_core.hub import require_model_files
from model_core.neural.families import FAMILIES, weight_names
from model_core.neural.layers import Head, Layer, Top
from model_core.neural.packing import Packing
from model_core.schemes import SENTIMENT, Scheme
from model_core.texts import Text

_SPARE_EMBEDDINGS = 128  # some checkpoints pad their embedding table to a round size


class Tokens(NamedTuple):
    ids: list[int]
    segments: list[int]  # 1 for the target's tokens, where the model tells them apart
    cut_short: bool


class Base:
    """The model that every round starts from. Its weights are never changed."""

    def __init__(self, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.folder = folder
        require_model_files(folder)
        try:
            self.config = _read_config(folder)
            self.tokenizer = _read_tokenizer(folder, self.config)
            self.model, found = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, config=self.config, dtype=torch.float32, output_loading_info=True
            )
        except UserError:
            raise
        except Exception as error:  # each weight format's reader has error types of its own
            raise UserError(f"The model in {folder} cannot be read: {error}") from error
        self.family = FAMILIES[self.config.model_type]
        self.depth: int = self.config.num_hidden_layers
        self.weights: dict[str, Tensor] = self.model.eval().requires_grad_(False).state_dict()
        self._head_names = weight_names("", self.family.head)
        self._missing = set(found["missing_keys"])
        if lost := self._missing.difference(*self._head_names.values()):
            raise UserError(f"The model in {folder} lacks weights, such as {min(lost)}.")

    def tokenize(
        self, texts: Sequence[Text], max_length: int, *, cuts_targets: bool = True
    ) -> list[Tokens]:
        """Unless it `cuts_targets`, a target follows its whole sentence as a second text."""
        backend = self.tokenizer.backend_tokenizer
        backend.no_padding()
        backend.enable_truncation(self.longest(max_length))
        has_segments = getattr(self.config, "type_vocab_size", 0) > 1
        paired = has_segments and "token_type_ids" in self.tokenizer.model_input_names
        pair = targets.cut if cuts_targets else tuple
        inputs = [pair(each) if each.target else each.text for each in texts]
        return [
            Tokens(found.ids, found.type_ids if paired else [], bool(found.overflowing))
            for found in backend.encode_batch_fast(inputs)
        ]

    def longest(self, wanted: int) -> int:
        """RoBERTa keeps two of its positions for itself."""
        kept = 2 * ("roberta" in self.config.model_type)
        return min(wanted, int(self.config.max_position_embeddings) - kept)

    def embed(self, batch: Sequence[Tokens], packing: Packing) -> Tensor:
        """The input of the first layer, [T, H]."""

        def padded(rows: list[list[int]]) -> Tensor:
            return torch.tensor([row + [0] * (packing.longest - len(row)) for row in rows])

        inputs = {"input_ids": padded([tokens.ids for tokens in batch])}
        if batch[0].segments:
            inputs["token_type_ids"] = padded([tokens.segments for tokens in batch])
        device = packing.real.device
        embeddings = self.model.base_model.embeddings.to(device)
        return packing.pack(embeddings(**{name: ids.to(device) for name, ids in inputs.items()}))

    def layer(self, index: int) -> Layer:
        """A copy of one layer, counted from 0."""
        weights = self._gather(weight_names(self.family.layer.format(index), self.family.parts))
        inner, width = weights["up.weight"].shape
        epsilon = getattr(self.config, "layer_norm_eps", 1e-12)
        with torch.device("meta"):
            layer = Layer(width, self.config.num_attention_heads, inner, epsilon)
        layer.load_state_dict(weights, assign=True)
        return layer

    def head_order(self, scheme: Scheme) -> list[int] | None:
        """The head's output for each class of `scheme`, matched by name. None if it has no head."""
        if self._missing:
            return None
        names = [self.config.id2label[index] for index in range(self.config.num_labels)]
        return scheme.order_of(names)

    def top(self, scheme: Scheme, cut: int) -> Top:
        """A copy of the layers from `cut` up, with the model's own head or else a new one."""
        head = Head(self.config.hidden_size, scheme.width, self.family.activation())
        if order := self.head_order(scheme):
            weights = self._gather(self._head_names)
            head.load_state_dict(
                weights | {k: weights[k][order] for k in ("out.weight", "out.bias")}
            )
        elif scheme.from_sentiment and (order := self.head_order(SENTIMENT)):
            weights = self._gather(self._head_names)
            mix = torch.tensor(scheme.from_sentiment)
            head.load_state_dict(
                weights | {k: mix @ weights[k][order].float() for k in ("out.weight", "out.bias")}
            )
        else:
            for linear in (head.dense, head.out):
                nn.init.normal_(linear.weight, std=0.02)
                nn.init.zeros_(linear.bias)
        return Top(cut, [self.layer(index) for index in range(cut, self.depth)], head)

    def weights_with(self, top: Top) -> dict[str, Tensor]:
        """The whole model's weights under transformers' names, with `top` in place."""
        return self._with_layers(top.layers) | _scatter(top.head, self._head_names)

    def save_with(self, layers: Sequence[Layer], folder: Path) -> None:
        """A copy of this base with other top layers. A head that it never had is not made up."""
        weights = {
            k: v.cpu().clone()
            for k, v in self._with_layers(layers).items()
            if k not in self._missing
        }
        self.model.save_pretrained(folder, state_dict=weights)
        self.tokenizer.save_pretrained(folder)

    def _with_layers(self, layers: Sequence[Layer]) -> dict[str, Tensor]:
        weights = dict(self.weights)
        for index, layer in enumerate(layers, self.depth - len(layers)):
            weights |= _scatter(
                layer, weight_names(self.family.layer.format(index), self.family.parts)
            )
        return weights

    def _gather(self, names: dict[str, list[str]]) -> dict[str, Tensor]:
        return {
            ours: torch.cat([self.weights[n] for n in theirs]) for ours, theirs in names.items()
        }


def _scatter(module: nn.Module, names: dict[str, list[str]]) -> dict[str, Tensor]:
    return {
        theirs: part
        for ours, tensor in module.state_dict().items()
        for theirs, part in zip(names[ours], tensor.cpu().chunk(len(names[ours])), strict=True)
    }


def _read_config(folder: Path) -> Any:
    settings = json.loads((folder / "config.json").read_bytes())
    kind = settings.pop("model_type", "bert")  # finbert-tone predates this field
    if kind not in FAMILIES:
        raise UserError(f"{folder} holds a {kind} model. Choose a BERT, RoBERTa or DistilBERT one.")
    activation = settings.get("hidden_act", settings.get("activation", "gelu"))
    if activation != "gelu" or settings.get("position_embedding_type", "absolute") != "absolute":
        raise UserError(f"{folder} holds a variant of {kind} that FinLabel cannot run.")
    return transformers.AutoConfig.for_model(kind, **settings)


def _read_tokenizer(folder: Path, config: Any) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, config=config)
    if not 0 <= config.vocab_size - len(tokenizer) < min(_SPARE_EMBEDDINGS, config.vocab_size / 20):
        raise UserError(
            f"The vocabulary in {folder} belongs to another model: it has {len(tokenizer):,} "
            f"entries, and the weights expect {config.vocab_size:,}."
        )
    return tokenizer
