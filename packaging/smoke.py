"""Use a copy of a bundle away from the checkout, with no Python on the PATH and no network.

The window is driven from inside, by `smoke_window`. The commands then reach each library that is
imported late, since those are the ones that a bundle loses.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import docx

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests import samples
from tests.markets import worlds

_PROGRAMS = {"darwin": "Contents/MacOS/FinLabel", "win32": "finlabel-cli.exe"}
_KEPT = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "USERNAME", "USER")


def documents(folder: Path) -> list[Path]:
    """One sentence in each kind of document."""
    text = "Acme sales rose again in the spring."
    paths = [folder / f"note.{suffix}" for suffix in ("md", "html", "docx", "pdf")]
    paths[0].write_text(text)
    paths[1].write_text(f"<p>{text}</p>")
    (word := docx.Document()).add_paragraph(text)
    word.save(str(paths[2]))
    page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    drawing = f"BT /F 12 Tf 72 400 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<<{page}{font}>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    paths[3].write_bytes(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode())
    return paths


def main(bundle: Path, scratch: Path) -> None:
    copy = Path(shutil.copytree(bundle, scratch / bundle.name, symlinks=True))
    program = copy / _PROGRAMS.get(sys.platform, "FinLabel")
    environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMP", "PATH"), str(scratch))
    environment |= {"HF_HUB_OFFLINE": "1", "LANG": "C.UTF-8"}
    if sys.platform == "linux" and "DISPLAY" not in environment:
        environment["QT_QPA_PLATFORM"] = "offscreen"

    def run(*words: object, using: Path = program) -> str:
        print("smoke:", *words[:2], flush=True)
        command = [using, *map(str, words)]
        return subprocess.check_output(
            command, cwd=scratch, env=environment, text=True, timeout=600
        )

    def ask(*words: object) -> Any:
        return json.loads(run(*words, "--json"))

    bert = samples.tiny_bert(scratch / "bert")
    samples.write_csv(scratch / "labeled.csv", samples.sentences(700)[:600])
    samples.write_csv(
        scratch / "pool.csv", [row[:1] for row in samples.sentences(700)[600:]], ("text",)
    )
    run("--smoke-test", scratch, using=program.with_stem("FinLabel"))
    assert len(samples.read_jsonl(scratch / "labels.jsonl")) == 610
    assert ask("status", "project")["rounds"] >= 1

    for name in ("labels.xlsx", "labels.parquet", "saved"):
        assert ask("export", "project", name)["sentences"] == 610
    assert (
        ask(
            "predict",
            "model",
            "labels.xlsx",
            "labels.parquet",
            "saved",
            *documents(scratch),
            "--out",
            "all.csv",
        )["sentences"]
        == 3 * 610 + 4
    )
    assert ask("study", "baselines", "project", "--plot", "plot.png")["results"]
    pairs = {" ".join(text.split()[:2]): text for text, _ in samples.sentences(300)}
    samples.write_csv(scratch / "pairs.csv", pairs.items(), ("query", "passage"))
    assert ask("embeddings", "tune", "retrieval", "pairs.csv", "--model", bert, "--out", "tuned")[
        "gains"
    ]
    ask("configure", "project", "--encoder", "tuned")
    assert ask("embeddings", "topics", "project")

    scored, prices = worlds.monthly(0, 0.03)
    samples.write_csv(
        scratch / "scores.csv", zip(*scored[:3], strict=True), ("date", "ticker", "score")
    )
    worlds.write_prices(scratch / "prices.csv", prices)
    assert ask(
        "backtest",
        "scores.csv",
        "prices.csv",
        "--report",
        "report.html",
        "--close",
        "16:00 America/New_York",
    )["edge"]
    prices, stamps, judged = worlds.daily(0, length=260)
    files = (
        worlds.write_news(scratch / "news.csv", stamps, [""] * 260, judged[:, 0]),
        worlds.write_prices(scratch / "daily.csv", prices),
    )
    nli = samples.tiny_bert(scratch / "nli", ["contradiction", "neutral", "entailment"])
    assert ask("forecast", *files, "--target", "T0", "--model", "model", "--nli", nli)["results"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]), Path(name))
    print("The smoke test passed.")
