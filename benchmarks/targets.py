"""Accuracy on SEntFiN's headlines whose companies have different labels, after 2,000 labels."""

import random
import tempfile
from pathlib import Path

from benchmarks.common import MODEL, finlabel, options, sentfin_targets, show, write_csv
from model_core.texts import split_of

LABELS = 2000


def main(scratch: Path) -> None:
    parser = options(__doc__, "any", "several")  # which headlines are labelled, by their companies
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    chosen = parser.parse_args()
    headlines = sentfin_targets(chosen.data)
    several = [rows for rows in headlines if len(rows) > 1]
    test = [row for rows in several for row in rows if split_of(row["text"]) == "test"]
    pool = [
        rows
        for rows in (several if chosen.part == "several" else headlines)
        if split_of(rows[0]["text"]) != "test"
    ]
    for seed in chosen.seeds:
        labeled = [row for rows in random.Random(seed).sample(pool, len(pool)) for row in rows]
        finlabel("new", project := scratch / str(seed), "--model", chosen.model)
        for split, rows in (("train", labeled[:LABELS]), ("test", test)):
            finlabel("import", project, write_csv(scratch / f"{split}.csv", rows), "--split", split)
        seconds = finlabel("train", project, "--seed", seed)["seconds"]
        scores = finlabel("evaluate", project)["targets_disagree"]
        show(chosen.part, model=Path(chosen.model).name, seed=seed, seconds=seconds, **scores)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
