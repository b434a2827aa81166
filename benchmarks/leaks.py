"""How many test headlines are training headlines but for what was put before or after them."""

import csv
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.common import finlabel, options, read_csv, sentfin, show, write_csv
from model_core.texts import wording

# The wire's own marks. The product knows none of them, so they are a fair check on it.
_MARKS = re.compile(
    r"^((UPDATE|WRAPUP|REFILE|RPT|CORRECTED|EXCLUSIVE|Exclusive|BRIEF|BUZZ|DEALS|PREVIEW|INSIGHT"
    r"|ANALYSIS|FOCUS|INTERVIEW|TABLE)\b[ \d]*[-: ]\s*)+|\s+-\s*\w+( \w+)?$"
)
_BEFORE = "", "Breaking: ", "RT @markets: ", "(Wire) ", "Morning market note - ", "2nd lead: "
_AFTER = "", " - sources", " https://example.com/x1", " | Daily Business", " (full story to follow)"


def measure(name: str, stories: dict[str, bytes], scratch: Path) -> None:
    """`stories` gives each text the story that it really is."""
    finlabel("new", project := scratch / name)
    finlabel("import", project, write_csv(scratch / "in.csv", ({"text": t} for t in stories)))
    finlabel("export", project, out := scratch / f"{name}.csv", "--all")
    rows = [row for row in read_csv(out) if row["text"] in stories]
    trained = {stories[row["text"]] for row in rows if row["split"] == "train"}
    leaked = sum(stories[row["text"]] in trained for row in rows if row["split"] == "test")
    sizes = Counter(row["split"] for row in rows)
    show(name, **sizes, leaked=leaked, share=leaked / sizes["test"])


def reissued(headlines: list[str]) -> dict[str, bytes]:
    """Three copies of each, with a start and an end drawn for every copy."""
    rng = random.Random(0)
    return {
        rng.choice(_BEFORE) + text.strip() + rng.choice(_AFTER): text.encode()
        for text in headlines
        for _ in range(3)
    }


def main(data: Path, scratch: Path) -> None:
    wire = read_csv(data / "stocks" / "reuters_headlines_2015-02_2017-08.csv")
    texts = (row["headline"].strip() for row in wire)
    measure("reuters", {text: wording(_MARKS.sub("", text)) for text in texts}, scratch)
    measure("sentfin", reissued([row["text"] for row in sentfin(data)]), scratch)
    with (data / "gold" / "gold_headlines.tsv").open(encoding="utf-8", newline="") as file:
        gold = [row["News"] for row in csv.DictReader(file, delimiter="\t")]
    measure("gold", reissued(gold), scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(options(__doc__).parse_args().data, Path(folder))
