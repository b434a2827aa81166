"""How long a round takes: a first one beside `Trainer`, and a later one beside small-text."""

import resource
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np
import small_text
import transformers

from annotator.core.learning import training
from annotator.core.project import Project
from annotator.worker.runner import Runner
from benchmarks import peers
from benchmarks.common import (
    MODEL,
    finlabel,
    options,
    phrasebank,
    phrasebank_project,
    show,
    timed,
    write_csv,
)
from model_core.schemes import SENTIMENT


def first(data: Path, scratch: Path, seeds: int) -> None:
    """The whole `train` command, from a cold cache, against the peers' training steps alone."""
    runs = []
    for seed in range(seeds):
        project = phrasebank_project(data, scratch / f"seed{seed}")
        seconds, done = timed(lambda: finlabel("train", project, "--seed", seed))  # noqa: B023
        scores = finlabel("evaluate", project)
        runs.append(
            {"seconds": seconds, "accuracy": scores["accuracy"], "macro_f1": scores["macro_f1"]}
        )
        show("finlabel train", seed=seed, **runs[-1])
    ours = {name: fmean(run[name] for run in runs) for name in runs[0]}
    show(
        "finlabel train, mean",
        **ours,
        peak_mb=resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000,
    )
    rows = phrasebank(data, "train")
    given = MODEL, [row["text"] for row in rows], [row["label"] for row in rows]
    plain = peers.trainer_seconds(*given, steps=8)
    show("Trainer as it comes", seconds=plain, ratio=plain / ours["seconds"])
    tuned = peers.trainer_seconds(
        *given,
        steps=96,
        thawed=done["trainable_layers"],
        bf16=True,
        use_cpu=True,
        train_sampling_strategy="group_by_length",
    )
    show("Trainer, tuned", seconds=tuned, ratio=tuned / ours["seconds"])


def later(data: Path, scratch: Path) -> None:
    """A round at 500 labels that re-ranks 3,000 sentences, with the model loaded and the cache
    warm."""
    rows = phrasebank(data, "train") + phrasebank(data, "validation")
    labeled, pool = rows[:500], [{"text": row["text"]} for row in rows[500:3500]]
    finlabel("new", scratch / "p", "--model", MODEL)
    finlabel(
        "import",
        scratch / "p",
        write_csv(scratch / "a.csv", labeled),
        write_csv(scratch / "b.csv", pool),
        "--split",
        "train",
    )
    with closing(Project(scratch / "p")) as project:
        training.train(project, Runner())
        ours, _ = timed(lambda: training.train(project, Runner(), seed=1))
    show("finlabel round", seconds=ours)

    def dataset(texts: list[str], labels: list[int]) -> small_text.TransformersDataset:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        # 64 tokens, as in its tutorials; its default pads every sentence to 512.
        return small_text.TransformersDataset.from_arrays(
            texts, np.array(labels), tokenizer, np.arange(3), max_length=64
        )

    train = dataset(
        [row["text"] for row in labeled], [SENTIMENT.classes.index(row["label"]) for row in labeled]
    )
    some = dataset([row["text"] for row in pool[:150]], [0] * 150)
    classifier = small_text.TransformerBasedClassification(
        small_text.TransformerModelArguments(MODEL), 3, num_epochs=1
    )
    epoch, _ = timed(lambda: classifier.fit(train))
    scoring, _ = timed(lambda: classifier.predict_proba(some))
    theirs = 10 * epoch + scoring * len(pool) / len(some)
    show("small-text", seconds=theirs, one_epoch=epoch, ratio=theirs / ours)


if __name__ == "__main__":
    parser = options(__doc__, "first", "later")
    parser.add_argument("--seeds", type=int, default=3, help="for the first round")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if chosen.part == "first":
            first(chosen.data, Path(folder), chosen.seeds)
        else:
            later(chosen.data, Path(folder))
