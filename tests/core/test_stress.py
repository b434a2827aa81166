"""Small runs of the stress scripts."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the stress scripts need fork")


def stress(*words):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.stress", *words],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_kills_lose_no_acknowledged_label_and_the_project_always_opens():
    assert {"labelling", "import", "merge", "training"} <= set(stress("kills", "-n", "10"))


def test_eight_clients_lose_and_duplicate_nothing_across_a_server_restart(server):
    assert stress("team", "-n", "15")["labels"] == 120
