"""Check and time the engine on a GPU. It needs only torch, transformers and accelerate.

The weights are random BERT-base ones and the text is made up, so nothing is downloaded.
With --smoke it runs a tiny model on whatever device there is, to test the script itself.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks import peers
from benchmarks.common import show, timed
from model_core.examples import Examples
from model_core.neural import checkpoint, training
from model_core.neural.base import Base
from model_core.neural.encoder import Encoder
from model_core.neural.hardware import best_hardware
from model_core.schemes import SENTIMENT
from model_core.texts import Text


def random_bert(folder: Path, words: list[str], **size: int) -> None:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    transformers.BertModel(
        transformers.BertConfig(vocab_size=len(vocabulary), **size)
    ).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")


def main(scratch: Path, smoke: bool) -> None:
    hardware = best_hardware()
    if not (hardware.is_gpu or smoke):
        raise SystemExit("torch sees no GPU.")
    rng, words = random.Random(0), [f"w{number}" for number in range(3000)]
    size = {"hidden_size": 48, "intermediate_size": 96} if smoke else {}
    random_bert(scratch / "base", words, **size)
    lengths = [
        int(rng.lognormvariate(3.25, 0.45)) + 1 for _ in range(200 if smoke else 20_000)
    ]  # as in PhraseBank
    texts = [" ".join(rng.choices(words, k=length)) for length in lengths]
    train = texts[:3094]
    values = [float(rng.randrange(3)) for _ in train]
    examples = Examples.of(
        (Text(text), value, None) for text, value in zip(train, values, strict=True)
    )

    encoder = Encoder(Base(scratch / "base"), hardware)
    training.fine_tune(encoder, SENTIMENT, examples.take(range(64)))  # wake the device
    ours, model = timed(lambda: training.fine_tune(encoder, SENTIMENT, examples))
    names, is_bf16 = [SENTIMENT.show(value) for value in values], hardware.dtype == torch.bfloat16
    theirs = peers.trainer_seconds(
        str(scratch / "base"), train, names, steps=96, bf16=is_bf16, use_cpu=not hardware.is_gpu
    )
    show("training", hardware=str(hardware), seconds=ours, trainer=theirs, ratio=theirs / ours)

    checkpoint.export(model, scratch / "tuned")
    classify = transformers.pipeline(
        "text-classification", str(scratch / "tuned"), device=hardware.device, dtype=hardware.dtype
    )
    peers.labels_of(classify, texts[:128], batch_size=64)
    theirs, _ = timed(lambda: peers.labels_of(classify, texts, batch_size=64))
    ours, outputs = timed(lambda: model.predict([Text(text) for text in texts]))
    show("scoring", rate=len(texts) / ours, pipeline=len(texts) / theirs, ratio=theirs / ours)

    exact = transformers.pipeline(
        "text-classification", str(scratch / "tuned"), device="cpu", top_k=None
    )
    by_name = [
        {each["label"]: each["score"] for each in found}
        for found in exact(texts[:50], truncation=True)
    ]
    gap = float(
        np.abs(
            [[found[name] for name in SENTIMENT.classes] for found in by_name] - outputs[:50]
        ).max()
    )
    show("largest difference from fp32 on the CPU", probability=gap)
    if gap > 0.03:
        raise SystemExit("The device's probabilities differ from plain transformers'.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smoke", action="store_true")
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), parser.parse_args().smoke)
