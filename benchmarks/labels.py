"""Learning curves from `simulate`: uncertainty sampling against random order."""

import tempfile
from pathlib import Path

from benchmarks.common import MODEL, finlabel, options, phrasebank, sentfin, show, write_csv
from model_core.texts import split_of


def main() -> None:
    parser = options(__doc__, "phrasebank", "sentfin")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--strategies", nargs="+", default=["breaking-ties", "random"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--tuning", action="store_true", help="score on validation data, not test")
    chosen = parser.parse_args()
    if chosen.part == "phrasebank":
        pool, test = (phrasebank(chosen.data, split) for split in ("train", "validation"))
        if not chosen.tuning:
            pool, test = pool + test, phrasebank(chosen.data, "test")
    else:
        rows = sentfin(chosen.data)
        pool = [row for row in rows if split_of(row["text"]) != "test"]
        test = [row for row in rows if split_of(row["text"]) == "test"]
    with tempfile.TemporaryDirectory() as folder:
        files = (
            write_csv(Path(folder, "pool.csv"), pool),
            "--test",
            write_csv(Path(folder, "test.csv"), test),
        )
        for strategy in chosen.strategies:
            for seed in chosen.seeds:
                plan = (
                    "--model",
                    chosen.model,
                    "--strategy",
                    strategy,
                    "--seed",
                    seed,
                    "--budget",
                    chosen.budget,
                )
                curve = finlabel("simulate", *files, *plan)["curve"]
                show(
                    chosen.part,
                    model=Path(chosen.model).name,
                    strategy=strategy,
                    seed=seed,
                    curve=curve,
                )


if __name__ == "__main__":
    main()
