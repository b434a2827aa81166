"""The backtest against alphalens-reloaded, and both signals on public data."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from benchmarks.common import finlabel, options, show, timed


def alphalens(scratch: Path) -> None:
    """500 tickers over 12 years of daily prices, with four documents a ticker a month. Both sides
    are whole programs, from the two CSV files to their figures. Alphalens is handed month ends
    only, which is its quickest way to the same answer."""
    rng, days = np.random.default_rng(0), pandas.bdate_range("2010-01-01", "2021-12-31")
    tickers = [f"T{number:03d}" for number in range(500)]
    close = (
        (100 * np.exp(rng.normal(0, 0.02, (len(tickers), len(days))).cumsum(1))).ravel().round(6)
    )
    index = pandas.MultiIndex.from_product([tickers, days], names=["Ticker", "Date"])
    columns = dict.fromkeys(("Open", "High", "Low", "Close", "Adj Close"), close)
    pandas.DataFrame(columns | {"Volume": 1_000_000}, index).to_csv(
        prices := scratch / "prices.csv"
    )
    count = 4 * 144 * len(tickers)
    documents = {
        "date": rng.choice(days, count),
        "ticker": rng.choice(tickers, count),
        "score": rng.normal(size=count),
    }
    pandas.DataFrame(documents).to_csv(scores := scratch / "scores.csv", index=False)

    def peer() -> dict[str, list[float]]:
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name("alphalens_peer.py"), scores, prices],
            capture_output=True,
            check=True,
        )
        return json.loads(done.stdout.splitlines()[-1])

    runs = [(timed(lambda: finlabel("backtest", scores, prices)), timed(peer)) for _ in range(3)]
    (_, ours), (_, theirs) = runs[0]
    our_time, their_time = (min(run[side][0] for run in runs) for side in (0, 1))
    show(
        "backtest",
        ours=our_time,
        alphalens=their_time,
        ratio=their_time / our_time,
        months=ours["months"],
        quantile_gap=(
            f"{np.abs(np.subtract(ours['quantile_returns'], theirs['quantiles'])).max():.0e}"
        ),
        ic_gap=f"{np.abs(np.subtract([p['ic'] for p in ours['periods']], theirs['ic'])).max():.0e}",
    )


def stocks(data: Path, project: Path, encoder: Path | None, scratch: Path) -> None:
    headlines, prices = (next((data / "stocks").glob(f"{name}*")) for name in ("reuters", "prices"))
    flags = ["--lexicon", next((data / "lexicon").glob("*.xlsx"))] + ["--encoder", encoder] * bool(
        encoder
    )
    for scorer in ["model", "words", "blend"] + ["embedding"] * bool(encoder):
        scores = scratch / f"{scorer}.csv"
        seconds, _ = timed(
            partial(
                finlabel, "signals", project, headlines, "--scorer", scorer, "--out", scores, *flags
            )
        )
        found = finlabel("backtest", scores, prices, "--cost-bps", 10)
        show(scorer, seconds=seconds, **{k: v for k, v in found.items() if k != "periods"})


def forecasts(data: Path, project: Path) -> None:
    cases = {
        "BTC": (data / "crypto/bitcoin_headlines.csv", data / "crypto/prices"),
        "XOM": tuple(next((data / "stocks").glob(f"{name}*")) for name in ("reuters", "prices")),
    }
    for target, files in cases.items():
        seconds, found = timed(
            partial(finlabel, "forecast", *files, "--target", target, "--model", project)
        )
        show(
            target, seconds=seconds, verdict=found["verdict"], n=found["n"], latest=found["latest"]
        )
        for line in found["results"]:
            show(target, **line)


if __name__ == "__main__":
    parser = options(__doc__, "alphalens", "stocks", "forecasts")
    parser.add_argument("project", type=Path, nargs="?", help="one that was trained on PhraseBank")
    parser.add_argument("--encoder", type=Path, help="one that was tuned by polarity")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if chosen.part == "alphalens":
            alphalens(Path(name))
        elif chosen.part == "stocks":
            stocks(chosen.data, chosen.project, chosen.encoder, Path(name))
        else:
            forecasts(chosen.data, chosen.project)
