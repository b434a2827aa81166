"""Learning curves from `simulate`: chosen order against random order."""

import csv
import tempfile
from pathlib import Path

from benchmarks.common import (
    MODEL,
    Row,
    finlabel,
    options,
    phrasebank,
    read_csv,
    sentfin,
    show,
    write_csv,
)
from model_core.texts import SPLITS, split_of

_GOLD = {"gold": "Price Sentiment", "future": "Future Information"}


def rows_of(data: Path, name: str) -> list[Row]:
    if name == "sentfin":
        return sentfin(data)
    if name == "banking":
        rows = read_csv(data / "embeddings" / "banking77" / "train.csv")
        classes = sorted({row["category"] for row in rows})[::9]
        return [
            {"text": r["text"], "label": r["category"]} for r in rows if r["category"] in classes
        ]
    with (data / "gold" / "gold_headlines.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [{"text": r["News"], "label": r[_GOLD[name]]} for r in rows if r[_GOLD[name]] != "none"]


def pool_and_test(data: Path, name: str, *, is_tuning: bool) -> tuple[list[Row], list[Row]]:
    """For tuning, the validation split stands in for the test split. No agreement is given."""
    if name == "phrasebank":
        train, validation, test = (
            [{"text": row["text"], "label": row["label"]} for row in phrasebank(data, split)]
            for split in SPLITS
        )
    else:
        rows = rows_of(data, name)
        train, validation, test = (
            [row for row in rows if split_of(row["text"]) == split] for split in SPLITS
        )
    return (train, validation) if is_tuning else (train + validation, test)


def main(scratch: Path) -> None:
    parser = options(__doc__, "phrasebank", "sentfin", "banking", *_GOLD)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--strategies", nargs="+", default=["breaking-ties", "random"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--at", type=int, nargs="+", default=[100, 250, 1000])
    parser.add_argument("--tuning", action="store_true", help="score on validation data, not test")
    parser.add_argument("--paused", action="store_true", help="no rounds between the marks")
    chosen = parser.parse_args()
    pool, test = pool_and_test(chosen.data, chosen.part, is_tuning=chosen.tuning)
    files = write_csv(scratch / "pool.csv", pool), "--test", write_csv(scratch / "test.csv", test)
    classes = ",".join(sorted({row["label"] for row in pool}))
    plan = "--labels", classes, "--budget", max(chosen.at), "--at", *chosen.at
    plan += ("--paused",) if chosen.paused else ()
    for strategy in chosen.strategies:
        for seed in chosen.seeds:
            run = "--model", chosen.model, "--strategy", strategy, "--seed", seed
            curve = finlabel("simulate", *files, *plan, *run)["curve"]
            show(
                chosen.part,
                model=Path(chosen.model).name,
                strategy=strategy,
                seed=seed,
                curve=curve,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
