"""Any sentence-transformers or transformers folder, as a function from texts to vectors."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional

from model_core import hub
from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.neural.base import Base, Tokens
from model_core.neural.encoder import Encoder
from model_core.neural.families import FAMILIES
from model_core.neural.hardware import Hardware
from model_core.progress import Progress, Report, quietly
from model_core.texts import Text

_E5 = re.compile(r"(^|[/\\-])e5-(small|base|large)")  # its card asks for prompts; its files do not
_CHARACTERS_A_TOKEN = 16  # at most, so that a whole filing is not tokenised to keep its first page
_AT_ONCE = 128


class Embedder:
    """The usual layout, a BERT under mean pooling, runs on the packed engine, which is two to
    three times as fast. sentence-transformers runs the others."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        hub.require_model_files(folder)
        self.folder, self.hardware = folder, hardware
        self.prompts = prompts_of(folder)
        self._engine = Encoder(Base(folder), hardware) if _is_mean_pooled_bert(folder) else None

    def encode(self, texts: Sequence[str], role: str = "query", report: Report = quietly) -> Floats:
        """[n, width], each of length 1. `role` is "query" or "document"."""
        indices = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        if not indices:
            return np.zeros((0, 0), np.float32)
        prompted = [self.prompts.get(role, "") + text for text in indices]
        vectors = (self._packed if self._engine else self._general)(prompted, report)
        return functional.normalize(vectors.float()).numpy()[[indices[text] for text in texts]]

    def _packed(self, texts: list[str], report: Report) -> Tensor:
        engine = self._engine
        assert engine
        base = engine.base
        stated = _settings(self.folder / "sentence_bert_config.json").get("max_seq_length")
        longest = base.longest(stated or base.tokenizer.model_max_length)
        tokens = base.tokenize([Text(t[: longest * _CHARACTERS_A_TOKEN]) for t in texts], longest)

        def pooled(batch: list[Tokens]) -> Tensor:
            states, packing = engine.through(batch, base.depth)
            return packing.mean(states.float()).cpu()

        vectors = torch.empty(len(texts), base.config.hidden_size)
        for indices, found in engine.in_batches(tokens, pooled, "Reading", report):
            vectors[indices] = found
        return vectors

    def _general(self, texts: list[str], report: Report) -> Tensor:
        order = sorted(range(len(texts)), key=lambda index: -len(texts[index]))
        parts = []
        for start in range(0, len(texts), _AT_ONCE):
            report(Progress("Reading", start, len(texts)))
            batch = [texts[index] for index in order[start : start + _AT_ONCE]]
            parts.append(self._model.encode(batch, prompt="", convert_to_tensor=True).cpu())
        return torch.cat(parts)[torch.tensor(order).argsort()]

    @cached_property
    def _model(self) -> Any:
        return sentence_transformer(self.folder, self.hardware).to(self.hardware.dtype)


def sentence_transformer(folder: Path, hardware: Hardware) -> Any:
    from sentence_transformers import SentenceTransformer  # it takes seconds to import

    transformers.logging.disable_progress_bar()
    try:
        return SentenceTransformer(
            str(folder),
            device=str(hardware.device),
            prompts=prompts_of(folder),
            local_files_only=True,
            model_kwargs={"dtype": torch.float32},
        )
    except Exception as error:  # each kind of module has error types of its own
        raise UserError(f"The model in {folder} cannot be used as an encoder: {error}") from error


def prompts_of(folder: Path) -> dict[str, str]:
    stated = _settings(folder / "config_sentence_transformers.json").get("prompts") or {}
    name = folder.parts[-3] if hub.revision_of(folder) else folder.name
    if _E5.search(name) and not any(stated.values()):
        return {"query": "query: ", "document": "passage: "}
    return {
        "query": stated.get("query", ""),
        "document": stated.get("document") or stated.get("passage", ""),
    }


def _is_mean_pooled_bert(folder: Path) -> bool:
    config = _settings(folder / "config.json")
    if (
        config.get("model_type", "bert") not in FAMILIES
        or config.get("hidden_act", "gelu") != "gelu"
    ):
        return False
    if not (folder / "modules.json").is_file():
        return True
    modules = {m["type"].rpartition(".")[2]: m["path"] for m in _settings(folder / "modules.json")}
    if modules.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        return False
    pooling = _settings(folder / modules["Pooling"] / "config.json")
    modes = [
        on if name == "pooling_mode" else name
        for name, on in pooling.items()
        if "mode" in name and on
    ]
    return modes in (["mean"], ["pooling_mode_mean_tokens"]) and pooling.get("include_prompt", True)


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
