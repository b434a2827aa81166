"""Encoders on each kind of task, the gains from tuning, and the speed of reading and searching."""

import json
import statistics
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from annotator.core.embeddings import similar
from annotator.core.embeddings.tuning import file_searches
from annotator.core.project import Project
from annotator.formats.entries import Remarks
from annotator.formats.tasks import task_files
from annotator.worker.runner import Runner
from benchmarks.common import (
    finlabel,
    many_headlines,
    options,
    phrasebank_project,
    sentfin,
    show,
    timed,
    write_csv,
)
from model_core import hub
from model_core.embeddings.tasks import TaskKind

TASKS: list[tuple[TaskKind, str]] = [
    ("similarity", "final"),
    ("retrieval", "financebench"),
    ("retrieval", "tatqa"),
    ("reranking", "financebench"),
    ("classification", "banking77"),
    ("clustering", "banking77"),
    ("pair-classification", "afqmc_zh"),
    ("summarization", "ectsum"),
]
ENCODERS = ["bag-of-words", hub.SEARCH_MODEL, "intfloat/e5-small-v2"]


def tasks(data: Path, scratch: Path) -> None:
    for kind, name in TASKS:
        found = finlabel(
            "embeddings",
            "evaluate",
            data / "embeddings" / name,
            "--task",
            kind,
            "--model",
            *ENCODERS,
        )
        scores = {row["model"]: [row["score"], row["accuracy"]] for row in found["results"]}
        show(f"{kind} {name}", n=found["n"], **scores)


def against_mteb(data: Path, scratch: Path) -> None:
    """Each main score beside the one that the mteb package gives for the same vectors."""
    from benchmarks.mteb_peer import score
    from model_core.embeddings.encoders import Embedder
    from model_core.embeddings.scores import evaluate
    from model_core.neural.hardware import best_hardware

    encode = cache(Embedder(hub.fetch(hub.SEARCH_MODEL), best_hardware()).encode)
    for kind, name in TASKS:
        task = task_files.read(str(data / "embeddings" / name), kind, Remarks())
        ours = evaluate(task, lambda a, b: (encode(tuple(a)), encode(tuple(b))))
        metric, theirs = score(task, lambda texts: encode(tuple(texts)))
        show(
            f"{kind} {name}",
            metric=metric,
            ours=ours[metric],
            gap=f"{abs(ours[metric] - theirs):.0e}",
        )


def polarity(data: Path, scratch: Path) -> None:
    project = phrasebank_project(data, scratch / "p")
    seconds, found = timed(
        lambda: finlabel("embeddings", "tune", "polarity", project, "--out", scratch / "tuned")
    )
    show("polarity", seconds=seconds, gains=found["gains"])


def retrieval(data: Path, scratch: Path, *flags: str) -> None:
    """Every third context of TAT-QA is the test, which tuning is never given."""
    contexts = json.loads((data / "embeddings/tatqa/tatqa_dataset_dev.json").read_bytes())
    test, seen = scratch / "test.json", scratch / "seen.json"
    test.write_text(json.dumps(contexts[::3]))
    seen.write_text(json.dumps([each for place, each in enumerate(contexts) if place % 3]))
    if flags:
        passages = file_searches(str(seen), Remarks()).passages
        seen = write_csv(scratch / "passages.csv", ({"text": text} for text in passages))
    tuned = scratch / "tuned"
    seconds, found = timed(
        lambda: finlabel("embeddings", "tune", "retrieval", seen, "--out", tuned, *flags)
    )
    scored = finlabel(
        "embeddings", "evaluate", test, "--task", "retrieval", "--model", hub.SEARCH_MODEL, tuned
    )
    before, after = (row["score"] for row in scored["results"])
    show(
        found["method"],
        seconds=seconds,
        n=scored["n"],
        before=before,
        after=after,
        own=found["gains"],
    )
    for written in tuned.glob("*.jsonl"):
        for row in map(json.loads, written.read_text().splitlines()[::25]):
            show("example", persona=row["persona"], query=row["query"])


def written(data: Path, scratch: Path) -> None:
    retrieval(data, scratch, "--writer")


def speed(data: Path, scratch: Path) -> None:
    from sentence_transformers import SentenceTransformer

    from model_core.embeddings.encoders import Embedder
    from model_core.neural.hardware import best_hardware

    folder, texts = hub.fetch(hub.SEARCH_MODEL), [row["text"] for row in sentfin(data)]
    ours, peer = Embedder(folder, best_hardware()), SentenceTransformer(str(folder))
    for encoder in (ours, peer):
        encoder.encode(texts[:100])
    (our_time, found), (peer_time, wanted) = (
        timed(lambda e=e: e.encode(texts)) for e in (ours, peer)
    )
    least = float((found * wanted).sum(1).min())
    show(
        "sentences a second",
        ours=len(texts) / our_time,
        peer=len(texts) / peer_time,
        least_cosine=least,
    )

    finlabel("new", scratch / "p")
    finlabel(
        "import", scratch / "p", write_csv(scratch / "pool.csv", many_headlines(data, 100_000))
    )
    with closing(Project(scratch / "p")) as project:
        finder = similar.Finder(project, Runner())
        reading, _ = timed(finder.read_all)
        searches = [timed(lambda q=query: finder.search(q, 200))[0] for query in texts[:50]]
        show("100,000", reading=reading, search=statistics.median(searches), slowest=max(searches))
        seconds, drawn = timed(finder.map)
        show("map", seconds=seconds, topics=drawn.names)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (tasks, against_mteb, polarity, retrieval, written, speed)
    }
    chosen = options(__doc__, *parts).parse_args()
    with tempfile.TemporaryDirectory() as name:
        parts[chosen.part](chosen.data, Path(name))
