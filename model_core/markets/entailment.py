"""How far a natural-language-inference model thinks that a text supports a hypothesis."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from model_core import hub
from model_core.arrays import Floats
from model_core.errors import UserError
from model_core.neural.hardware import Hardware
from model_core.neural.packing import by_length
from model_core.progress import Progress, Report, quietly

_MAX_LENGTH = 256  # tokens


def support(
    folder: Path,
    texts: Sequence[str],
    hypothesis: str,
    hardware: Hardware,
    report: Report = quietly,
) -> Floats:
    """p(entailment) - p(contradiction), from -1 to 1."""
    hub.require_model_files(folder)
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        auto = transformers.AutoModelForSequenceClassification
        model = auto.from_pretrained(folder, dtype=hardware.dtype).to(hardware.device)
    except Exception as error:  # each architecture has error types of its own
        raise UserError(f"The model in {folder} cannot be read: {error}") from error
    names = [model.config.id2label[index].casefold() for index in range(model.config.num_labels)]
    signs = [
        name.startswith("entail") - name.startswith(("contra", "not_entail")) for name in names
    ]
    if 1 not in signs:
        raise UserError(
            f"The model in {folder} judges no entailment: it answers {', '.join(names)}."
        )
    limit = min(_MAX_LENGTH, tokenizer.model_max_length)
    tokens = [tokenizer(text, hypothesis, truncation=True, max_length=limit) for text in texts]
    found, done = np.zeros(len(texts)), 0
    for batch in by_length([len(each["input_ids"]) for each in tokens], hardware.batch_tokens):
        report(Progress("Judging the hypothesis", done, len(texts)))
        given = tokenizer.pad([tokens[index] for index in batch], return_tensors="pt")
        with torch.no_grad():
            shares = model(**given.to(hardware.device)).logits.float().softmax(1)
        found[batch], done = shares.cpu().numpy() @ signs, done + len(batch)
    return found
