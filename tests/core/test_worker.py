import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from annotator.core.labeling import agreement
from annotator.core.learning import gpu_check
from annotator.worker.client import Worker, WorkerLost
from annotator.worker.server import Priority
from model_core.errors import Cancelled, UserError
from model_core.neural import hardware
from model_core.progress import Progress
from tests.conftest import run


def count_for_ever(report):
    for step in range(10**9):
        report(Progress("Counting", step, loss=0))
        time.sleep(0.005)


def hang(report):
    time.sleep(600)


def pid(report):
    return os.getpid()


def crash(report):
    os._exit(3)


def exhaust(report):
    raise MemoryError


def cancel(progress):
    raise Cancelled


@pytest.fixture
def worker():
    with closing(Worker(patience=0.5)) as running:
        yield running


def test_a_crash_or_lack_of_memory_is_a_message_and_the_next_job_runs(worker):
    with pytest.raises(WorkerLost, match="labels are safe"):
        worker.run(crash)
    with pytest.raises(UserError, match="out of memory"):
        worker.run(exhaust)
    assert worker.run(pid) != os.getpid()


def test_a_job_that_ignores_cancel_is_killed(worker):
    first, began = worker.run(pid), time.monotonic()
    with pytest.raises(Cancelled):
        worker.run(hang, lambda progress: time.monotonic() - began > 0.3 and cancel(progress))
    assert worker.run(pid) != first


def test_a_paused_round_stands_still_yet_short_requests_are_answered(worker):
    steps, stop = [0], threading.Event()

    def watch(progress):
        steps.append(progress.done)
        if stop.is_set():
            raise Cancelled

    def background():
        with pytest.raises(Cancelled):
            worker.run(count_for_ever, watch, Priority.BACKGROUND)

    (thread := threading.Thread(target=background)).start()
    while steps[-1] < 3:
        time.sleep(0.02)
    worker.pause(True)
    time.sleep(0.3)
    process = worker.run(pid)
    time.sleep(0.2)
    held_at = steps[-1]
    time.sleep(0.3)
    assert steps[-1] == held_at
    stop.set()
    thread.join()
    assert worker.run(pid) == process


def test_the_worker_ends_when_its_parent_is_killed():
    script = (
        "from tests.core.test_worker import *; w = Worker(); print(w.run(pid), flush=True); "
        "w.run(hang)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    gone, _ = psutil.wait_procs([child], timeout=5)
    assert gone or child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("built", "available", "remedy"),
    [
        (False, False, "built without CUDA"),
        (True, False, "Update the NVIDIA driver"),
        (True, True, "built for CUDA 12.6"),
    ],
)
def test_a_card_that_cannot_be_used_is_explained_and_the_processor_takes_over(
    monkeypatch, built, available, remedy
):
    def no_kernel(*_, **__):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(hardware, "cuda_fault", hardware.cuda_fault.__wrapped__)
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: built)
    monkeypatch.setattr("torch.cuda.is_available", lambda: available)
    monkeypatch.setattr("torch.ones", no_kernel)
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert gpu_check.advice(run) is None
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert remedy in gpu_check.advice(run)
    assert hardware.best_hardware().device.type != "cuda"


def test_a_job_whose_project_cannot_be_opened_fails_and_the_worker_goes_on(project):
    with closing(Worker()) as worker:
        first = worker.run(pid)
        project.folder.rename(project.folder.with_name("moved"))
        with pytest.raises(UserError, match="not a FinLabel project"):
            worker.run(partial(agreement.measure, project))
        assert worker.run(pid) == first
