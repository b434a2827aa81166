"""Where each supported architecture keeps the weights of a `Layer` and a `Head`."""

from dataclasses import dataclass, replace

from torch import nn


@dataclass(frozen=True)
class Family:
    layer: str  # the path of a layer, from its index
    parts: dict[str, tuple[str, ...]]  # our module: theirs; several are stacked into one
    head: dict[str, tuple[str, ...]]
    activation: type[nn.Module]
    language_head: tuple[str, ...]  # its modules in order, in the model for masked words


_BERT = Family(
    "bert.encoder.layer.{}.",
    {
        "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
        "mix": ("attention.output.dense",),
        "mix_norm": ("attention.output.LayerNorm",),
        "up": ("intermediate.dense",),
        "down": ("output.dense",),
        "down_norm": ("output.LayerNorm",),
    },
    {"dense": ("bert.pooler.dense",), "out": ("classifier",)},
    nn.Tanh,
    ("cls.predictions.transform", "cls.predictions.decoder"),
)
_ROBERTA = replace(
    _BERT,
    layer="roberta.encoder.layer.{}.",
    head={"dense": ("classifier.dense",), "out": ("classifier.out_proj",)},
    language_head=("lm_head.dense", "gelu", "lm_head.layer_norm", "lm_head.decoder"),
)
_DISTILBERT = Family(
    "distilbert.transformer.layer.{}.",
    {
        "qkv": ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        "mix": ("attention.out_lin",),
        "mix_norm": ("sa_layer_norm",),
        "up": ("ffn.lin1",),
        "down": ("ffn.lin2",),
        "down_norm": ("output_layer_norm",),
    },
    {"dense": ("pre_classifier",), "out": ("classifier",)},
    nn.ReLU,
    ("vocab_transform", "gelu", "vocab_layer_norm", "vocab_projector"),
)
FAMILIES = {"bert": _BERT, "roberta": _ROBERTA, "xlm-roberta": _ROBERTA, "distilbert": _DISTILBERT}


def weight_names(prefix: str, parts: dict[str, tuple[str, ...]]) -> dict[str, list[str]]:
    """Each of our tensors' names, with the names of the checkpoint's tensors that make it up."""
    return {
        f"{ours}.{kind}": [f"{prefix}{name}.{kind}" for name in theirs]
        for ours, theirs in parts.items()
        for kind in ("weight", "bias")
    }
