"""A model as a folder that plain transformers loads, and back."""

import copy
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file

from model_core.errors import UserError
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import Hardware
from model_core.neural.model import CUTS_TARGETS, Model
from model_core.neural.probes import Probes
from model_core.schemes import SCHEMES, Scheme

_PROBES = "probes.finlabel"  # safetensors, under a name that no loader takes for weights


def export(model: Model, folder: Path) -> None:
    base, scheme = model.encoder.base, model.scheme
    config = copy.deepcopy(base.config)
    config.id2label = dict(enumerate(scheme.output_names))
    config.label2id = {name: index for index, name in config.id2label.items()}
    config.problem_type = scheme.problem_type
    config.name_or_path = ""
    setattr(config, CUTS_TARGETS, model.cuts_targets)
    with torch.device("meta"):
        plain = transformers.AutoModelForSequenceClassification.from_config(config)
    weights = {name: tensor.cpu().clone() for name, tensor in base.weights_with(model.top).items()}
    plain.load_state_dict(weights, assign=True)
    plain.save_pretrained(folder)
    tokenizer = copy.deepcopy(base.tokenizer)
    tokenizer.model_max_length = model.max_length
    tokenizer.backend_tokenizer.enable_truncation(model.max_length)
    tokenizer.save_pretrained(folder)
    if model.probes is not None:
        save_file({k: v.contiguous() for k, v in model.probes._asdict().items()}, folder / _PROBES)


def load(folder: Path, hardware: Hardware) -> Model:
    """Any classification checkpoint, with the classes that its configuration names."""
    base = Base(folder)
    names = tuple(base.config.id2label[index] for index in range(base.config.num_labels))
    known = [scheme for scheme in SCHEMES.values() if base.head_order(scheme)]
    is_ours = (folder / _PROBES).is_file()  # and so spelt as its project wants
    scheme = (
        Scheme.of(names) if len(names) > 1 and (is_ours or not known) else next(iter(known), None)
    )
    model = scheme and Model.of_base(
        Encoder(base, hardware), scheme, base.tokenizer.model_max_length
    )
    if not model:
        raise UserError(f"The model in {folder} has no classification head. Train it in a project.")
    if is_ours and base.head_order(model.scheme) == [*range(len(names))]:
        model.probes = Probes(**load_file(folder / _PROBES))
    return model
