"""transformers' own ways to train and score, as their users call them."""

import math
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import transformers

from model_core.schemes import SENTIMENT


class _Stopwatch(transformers.TrainerCallback):
    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.times: list[float] = []

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.times.append(time.perf_counter())
        control.should_training_stop = len(self.times) > self.steps


def trainer_seconds(
    model_name: str,
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    steps: int,
    thawed: int | None = None,
    **settings: Any,
) -> float:
    """Three epochs in batches of 32, scaled from `steps` steps after an untimed first one."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        model_name, num_labels=3
    )
    if thawed:
        for module in (model.bert.embeddings, *model.bert.encoder.layer[:-thawed]):
            module.requires_grad_(False)
    data = [
        dict(tokenizer(text, truncation=True, max_length=128), label=SENTIMENT.classes.index(label))
        for text, label in zip(texts, labels, strict=True)
    ]
    watch = _Stopwatch(steps)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=32,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **settings,
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=data, processing_class=tokenizer, callbacks=[watch]
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return (
        (watch.times[-1] - watch.times[0]) / (len(watch.times) - 1) * 3 * math.ceil(len(data) / 32)
    )


def labels_of(classify: Any, texts: Sequence[str], **settings: Any) -> list[str]:
    return [found["label"] for found in classify(list(texts), truncation=True, **settings)]
