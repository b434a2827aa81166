"""The FinBERT paper's experiments, five-way SST, FiQA's scores, and finding wrong labels."""

import json
import random
import tempfile
from pathlib import Path

import numpy as np

from annotator.core.studies.plans import STUDIES
from benchmarks.common import MODEL, finlabel, options, phrasebank, show, write_csv
from model_core import metrics
from model_core.schemes import SCORE, SENTIMENT
from model_core.texts import sentence_id


def studies(data: Path, scratch: Path, settings: list[str]) -> None:
    """On 500 training labels, which is where an analyst would be after an afternoon."""
    rows = phrasebank(data, "train")
    project = _new(scratch / "p", settings)
    finlabel("import", project, write_csv(scratch / "train.csv", rows[:500]), "--split", "train")
    finlabel(
        "import",
        project,
        write_csv(scratch / "pool.csv", rows[500:1500]),
        "--split",
        "train",
        "--no-labels",
    )
    finlabel("import", project, data / "phrasebank/split/validation.csv", "--split", "validation")
    lexicon = data / "lexicon/LoughranMcDonald_SentimentWordLists_2018.xlsx"
    for name in STUDIES:
        show(name, results=finlabel("study", name, project, "--lexicon", lexicon)["results"])


def flips(data: Path, scratch: Path, settings: list[str]) -> None:
    rows, rng = phrasebank(data, "train"), random.Random(0)
    flipped = rng.sample(rows, len(rows) // 20)
    for row in flipped:
        row["label"] = rng.choice([name for name in SENTIMENT.classes if name != row["label"]])
    project = _new(scratch / "p", settings)
    finlabel("import", project, write_csv(scratch / "train.csv", rows), "--split", "train")
    queue = {
        each["text"]
        for each in finlabel("errors", project, "--of", "out-of-fold", "-n", len(rows) // 10)
    }
    show(
        "flips in the top tenth",
        share=float(np.mean([row["text"].strip() in queue for row in flipped])),
    )


def sst(data: Path, scratch: Path, settings: list[str]) -> None:
    project = _new(scratch / "p", settings, "--scheme", "five-class")
    for split, name in (("train", "train"), ("validation", "dev"), ("test", "test")):
        finlabel("import", project, data / "sst" / "trees" / f"{name}.txt", "--split", split)
    done = finlabel("train", project)
    show(
        "SST-5",
        seconds=done["seconds"],
        validation=done["validation"]["accuracy"],
        test=finlabel("evaluate", project)["accuracy"],
    )


def fiqa(data: Path, scratch: Path, settings: list[str]) -> None:
    """Five folds of all the data, split by sentence. The recipe was chosen without the two test
    files, so their share is also scored by itself."""
    rows = [
        {
            "text": record["sentence"],
            "target": part["target"],
            "label": part["sentiment_score"],
            "file": path.stem,
        }
        for path in sorted((data / "fiqa").glob("*.json"))
        for record in json.loads(path.read_bytes()).values()
        for part in record["info"]
    ]
    scored = []
    for fold in range(5):
        seen, unseen = (
            [row for row in rows if (sentence_id(row["text"]) % 5 == fold) == side]
            for side in (False, True)
        )
        project = _new(scratch / f"p{fold}", settings, "--scheme", "score")
        out = scratch / f"{fold}.jsonl"
        finlabel("import", project, write_csv(scratch / "train.csv", seen), "--split", "train")
        finlabel("train", project)
        finlabel("predict", project, write_csv(scratch / "test.csv", unseen), "--out", out)
        scored += map(json.loads, out.read_text().splitlines())
    for name, part in {
        "FiQA": scored,
        "its test files": [r for r in scored if "test" in r["file"]],
    }.items():
        pairs = np.array([(float(row["source_label"]), row["score"]) for row in part])
        show(name, n=len(part), **metrics.measure(SCORE, *pairs.T))


def _new(folder: Path, settings: list[str], *flags: str) -> Path:
    finlabel("new", folder, "--model", MODEL, *flags)
    finlabel("configure", folder, *settings)
    return folder


if __name__ == "__main__":
    parts = {part.__name__: part for part in (studies, flips, sst, fiqa)}
    parser = options(__doc__, *parts)
    chosen, for_configure = parser.parse_known_args()  # such as --model or --set
    with tempfile.TemporaryDirectory() as name:
        parts[chosen.part](chosen.data, Path(name), for_configure)
