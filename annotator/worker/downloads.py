"""Downloading a model as a job, in a process that can simply be killed to cancel it."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

lazy from huggingface_hub.utils import tqdm as Bar  # type: ignore[attr-defined]

from annotator.worker.client import Worker
from model_core import hub
from model_core.progress import Progress, Report


def fetch(name: str, report: Report) -> Path:
    """The model's folder, which may be here already."""
    if folder := hub.on_disk(name):
        return folder
    with closing(Worker(patience=0)) as worker:
        return worker.run(partial(download, name), report)


def download(name: str, report: Report) -> Path:
    stage = f"Downloading {name}"

    class Reporting(Bar):
        """Draws nothing, and passes on the bar that counts bytes."""

        def __init__(self, *args: Any, **options: Any) -> None:
            self.counts_bytes, self.received = options.get("unit") == "B", 0.0
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            if self.counts_bytes and (self.total or 0) > 10**7:  # the weights, not the small files
                report(Progress(stage, self.received, self.total))

    report(Progress(stage))
    return hub.fetch(name, bar=Reporting)
