"""Sentences a second: `predict`, `predict --fast` and re-scoring, beside `pipeline` and
OpenVINO."""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from annotator.worker.jobs import models as loaded

from annotator import cli
from annotator.core.learning import models
from annotator.core.project import Project
from benchmarks import peers
from benchmarks.common import options, phrasebank, sentfin, show, timed, write_csv
from model_core.neural import checkpoint
from model_core.neural.hardware import CPU_FP32
from model_core.neural.model import Model
from model_core.schemes import SENTIMENT
from model_core.texts import SPLITS, Text

Labeller = Callable[[Sequence[str]], list[str]]


def openvino(folder: Path) -> Labeller:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, attn_implementation="sdpa"
    )
    example = dict(
        tokenizer(["Sales rose.", "Profit fell by half."], padding=True, return_tensors="pt")
    )
    compiled = openvino.compile_model(
        openvino.convert_model(model.eval(), example_input=example), "CPU"
    )

    def label(texts: Sequence[str]) -> list[str]:
        order = np.argsort(
            [len(ids) for ids in tokenizer(list(texts), truncation=True)["input_ids"]]
        )
        found = np.empty(len(texts), dtype=int)
        for batch in np.array_split(order, max(1, len(texts) // 32)):
            inputs = tokenizer(
                [texts[i] for i in batch], padding=True, truncation=True, return_tensors="np"
            )
            found[batch] = compiled(dict(inputs))[0].argmax(1)
        return [SENTIMENT.classes[index] for index in found]

    return label


def command(folder: Path, scratch: Path, *flags: str) -> Labeller:
    """The real command, file to file. Like its peers, it is timed with its model already loaded."""

    def label(texts: Sequence[str]) -> list[str]:
        source = write_csv(scratch / "in.csv", ({"text": text} for text in texts))
        out = scratch / "out.jsonl"
        cli.main(["predict", str(folder), str(source), "--out", str(out), "--force", *flags])
        return [json.loads(line)["label"] for line in out.read_text(encoding="utf-8").splitlines()]

    return label


def compare(name: str, texts: list[str], folder: Path, contenders: dict[str, Labeller]) -> float:
    exact = checkpoint.load(folder, CPU_FP32).predict([Text(text) for text in texts]).argmax(1)
    classify = transformers.pipeline("text-classification", model=str(folder))
    some = texts[:: len(texts) // 150]
    seconds, theirs = timed(lambda: peers.labels_of(classify, some))
    assert theirs == [SENTIMENT.classes[index] for index in exact[:: len(texts) // 150]]
    rates = {"pipeline": len(some) / seconds}
    show(f"{name}: pipeline", rate=rates["pipeline"])
    for contender, label in contenders.items():
        label(texts[:64])
        seconds, found = timed(lambda label=label: label(texts))
        rates[contender] = rate = len(texts) / seconds
        same = float(
            np.mean(
                [SENTIMENT.classes[index] == each for index, each in zip(exact, found, strict=True)]
            )
        )
        show(
            f"{name}: {contender}",
            rate=rate,
            equal_to_fp32=same,
            over_pipeline=rate / rates["pipeline"],
            over_openvino=rate / rates["OpenVINO"],
        )
    return rates["OpenVINO"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("project", type=Path, help="a project trained on PhraseBank")
    chosen = parser.parse_args()
    texts = [row["text"] for split in SPLITS for row in phrasebank(chosen.data, split)]
    with tempfile.TemporaryDirectory() as name, torch.no_grad():
        scratch = Path(name)
        cli.main(["export-model", str(chosen.project), str(folder := scratch / "model")])
        contenders = {
            "OpenVINO": openvino(folder),
            "predict": command(folder, scratch),
            "predict --fast": command(folder, scratch, "--fast"),
        }
        peer = compare("PhraseBank", texts, folder, contenders)
        compare("SEntFiN", [row["text"] for row in sentfin(chosen.data)[:5000]], folder, contenders)
    model = loaded.required(models.required_active(Project(chosen.project)))
    pool = [Text(text) for text in texts[:3000]]
    for thawed in (4, len(model.top.layers)):  # as with hundreds of labels, and as in this project
        top = model.encoder.base.top(SENTIMENT, model.encoder.cut_for(thawed))
        reader = Model(model.encoder, SENTIMENT, top, model.max_length)
        reader.probes = model.probes
        reader.read(pool)
        rate = len(pool) / timed(lambda reader=reader: reader.read(pool))[0]
        show("re-scoring", layers=thawed, rate=rate, over_openvino=rate / peer)


if __name__ == "__main__":
    main()
