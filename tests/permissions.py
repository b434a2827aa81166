"""A folder that the program really cannot write to, even when the tests run as root."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def read_only(folder):
    """Gives a function that runs `finlabel` in another process."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if os.name == "nt" or (is_root and not shutil.which("setpriv")):
        pytest.skip("a folder cannot be made read-only here")
    limited = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * is_root

    def finlabel(*words):
        command = [*limited, sys.executable, "-m", "annotator", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        yield finlabel
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
