"""Kills at random moments, and a team on a server that restarts. Needs fork, and so Linux or
macOS."""

import argparse
import itertools
import multiprocessing
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import torch

from annotator.core.labeling import bundles, merging
from annotator.core.labeling.labeler import Drafter, Labeler
from annotator.core.labeling.queue import LabelQueue
from annotator.core.learning import evaluation, ranking, rounds, training
from annotator.core.project import Project, backups
from annotator.core.transfer.importing import import_files
from annotator.errors import Unreachable
from annotator.formats.sources import Source
from annotator.store import annotations, sentences, versions
from annotator.store.sentences import Filter
from annotator.store.status import with_status
from annotator.worker.runner import Runner
from benchmarks.common import show
from model_core.schemes import SENTIMENT
from tests import postgres, samples

FORK = multiprocessing.get_context("fork")
RUN = Runner()
_BATCH = 6000


def pool_file(folder: Path, name: str, count: int, *, labeled: bool = False) -> Source:
    rows = ((f"{name} fact {number}", "neutral" if labeled else "") for number in range(count))
    return Source(str(samples.write_csv(folder / f"{name}.csv", rows)))


def label_for_ever(
    project: Project, name: str, acknowledge: Connection, limit: int = 10**9
) -> None:
    queue = LabelQueue(project, name, ranking.load(project))
    tally = sentences.tally(project.database)
    drafter, entry = Drafter(project, name), None
    project.enroll([drafter.person])
    while limit:
        with suppress(Unreachable):  # as in the window, the very same label is sent again
            if entry is None:
                candidate = queue.next(tally)
                assert candidate
                entry = drafter.label(candidate.sentence.id, candidate.sentence.id % 3)
            project.save(entry)
            acknowledge.send(entry.sentence_id)
            entry, limit = None, limit - 1


def kills(scratch: Path, count: int) -> None:
    torch.set_num_threads(1)  # a thread pool would not survive the fork
    rng, base, outcomes = random.Random(count), samples.tiny_bert(scratch / "bert"), Counter[str]()
    with closing(Project.create(scratch / "colleague")) as theirs:
        import_files(theirs, [pool_file(scratch, "merged", _BATCH, labeled=True)])
        bundles.hand_back(theirs, bundle := scratch / "back.finlabel")
    imported = pool_file(scratch, "imported", _BATCH, labeled=True)
    activities: dict[str, Callable[[Project, Connection], object]] = {
        "labelling": lambda project, pipe: label_for_ever(project, "me", pipe, 60),
        "import": lambda project, pipe: import_files(project, [imported]),
        "merge": lambda project, pipe: merging.merge_all(project, [bundle]),
        "training": lambda project, pipe: training.train(project, RUN),
        "backup": lambda project, pipe: [backups.back_up(project) for _ in range(9)],
    }
    durations: dict[str, float] = {}
    for number in itertools.count(-len(activities)):  # first once each to the end, to time it
        if number >= count and all(outcomes[name] for name in activities):
            break
        name = list(activities)[number % len(activities)]
        folder = scratch / f"p{number}"
        with closing(Project.create(folder, model=str(base))) as project:
            start = Source(str(samples.write_csv(scratch / "start.csv", samples.sentences(100))))
            import_files(
                project,
                [start, pool_file(scratch, "pool", 200), pool_file(scratch, "imported", 20)],
            )
            pool_file(scratch, "imported", _BATCH, labeled=True)
            if number == -len(activities):
                training.train(project, RUN)  # so that the children inherit the imports
            acknowledged = [
                Labeler(project, "earlier").label(s.id, s.id % 3).after.id
                for s in project.pool().after(-1, "train", 5)
            ]
        ours, theirs_end = FORK.Pipe(duplex=False)
        child = FORK.Process(target=lambda: activities[name](Project(folder), theirs_end))  # noqa: B023
        began = time.monotonic()
        child.start()
        child.join(rng.uniform(0, durations[name]) if number >= 0 else None)
        durations.setdefault(name, time.monotonic() - began)
        child.kill()
        child.join()
        assert child.exitcode in (0, -9)
        while ours.poll():
            acknowledged.append(ours.recv())
        verify(folder, acknowledged)
        outcomes[name if child.exitcode else "finished first"] += number >= 0
    show("kills", **outcomes)


def verify(folder: Path, acknowledged: list[int]) -> None:
    with closing(Project(folder)) as project:
        database = project.database
        versions.check(database)
        ids = sentences.find(database, Filter())
        assert len(ids) == sentences.tally(database).sentences
        assert len(ids) in (320, 300 + _BATCH, 320 + _BATCH), "half an import is showing"
        found = {s.id: s for s in sentences.each(database, ids)}
        histories = annotations.histories(database, ids)
        assert all(found[id_].value == id_ % 3 for id_ in acknowledged), "a label was lost"
        assert all(s == with_status(s, histories.get(s.id, []), SENTIMENT) for s in found.values())
        assert all(backups.labels_in(each) for each in backups.available(folder))
        assert all(
            evaluation.held_out(project, RUN, "test", each) for each in rounds.every(project)
        )


def team(scratch: Path, each: int) -> None:
    with closing(postgres.Server()) as server:
        url = server.new_database()
        for number in range(8):
            with closing(Project.create(scratch / f"desk{number}", server=url)) as project:
                if not number:
                    import_files(project, [pool_file(scratch, "pool", 9 * each)])
        ours, theirs = FORK.Pipe(duplex=False)

        def client(number: int) -> None:
            label_for_ever(
                Project(scratch / f"desk{number}", postgres.PASSWORD),
                f"analyst{number}",
                theirs,
                each,
            )

        clients = [FORK.Process(target=client, args=(number,), daemon=True) for number in range(8)]
        for process in clients:
            process.start()
        acknowledged = []
        while len(acknowledged) < 8 * each:
            assert ours.poll(60), "the clients have stopped"
            acknowledged.append(ours.recv())
            if len(acknowledged) == 4 * each:
                server.crash()
                time.sleep(2)
                server.start()
        with closing(Project(scratch / "desk0", postgres.PASSWORD)) as project:
            stored = [
                e.sentence_id
                for page in annotations.every_history(project.database)
                for h in page.values()
                for e in h
            ]
    assert len(set(acknowledged)) == len(acknowledged), "a sentence was served twice"
    assert sorted(stored) == sorted(acknowledged), "a label was lost or duplicated"
    show("team", clients=8, labels=len(stored))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["kills", "team"])
    parser.add_argument("-n", type=int, default=250, help="kills, or labels for each client")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        {"kills": kills, "team": team}[chosen.part](Path(name), chosen.n)
