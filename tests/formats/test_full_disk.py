"""Each runs in a process of its own, so as to see all that reaches the terminal."""

import subprocess
import sys
from pathlib import Path

import pytest

from annotator.formats.writers import FORMATS

WRITE_EACH = """
import gc, os, resource, sys
from pathlib import Path
from annotator.files import published
from annotator.formats.writers import FORMATS
from annotator.formats.writers.sheet import Sheet
from annotator.errors import explained

row = {"label": "positive", "split": "train", "agreement": 75, "agreement_source": "", "_votes": []}
row["finlabel_revision"] = "r"
columns = dict.fromkeys(["text", "label", "finlabel_revision"], str)
cases = [(name, 1000, 20_000) for name in FORMATS if name != "datasets"]
cases += [("xlsx", count, size) for count in (1, 100) for size in range(100, 5000, 700)]
for name, count, size in cases:
    rows = [row | {"text": os.urandom(40).hex()} for _ in range(count)]
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        with published(Path(sys.argv[1], "out")) as draft:
            FORMATS[name].write(draft, Sheet(columns, rows))
    except OSError as error:
        print(name, type(explained(error)).__name__)
    gc.collect()
"""

WRITE_TO_A_FULL_DEVICE = """
import gc, sys
from pathlib import Path
from annotator.formats.writers.flat import write_xlsx
from annotator.formats.writers.sheet import Sheet
from annotator.errors import explained

try:
    write_xlsx(Path(sys.argv[1]), Sheet({"text": str}, [{"text": "Sales rose"}]))
except OSError as error:
    print(explained(error))
gc.collect()
"""


def run(script, path):
    """Development mode reports the errors in finalizers that Python would hide."""
    command = [sys.executable, "-B", "-X", "dev", "-W", "ignore", "-c", script, path]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_workbook_that_fills_the_disk_as_it_is_packed_gives_one_message(tmp_path):
    (tmp_path / "out.xlsx").symlink_to("/dev/full")
    done = run(WRITE_TO_A_FULL_DEVICE, tmp_path / "out.xlsx")
    assert (done.stdout.startswith("The disk is full."), done.stderr) == (True, "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of files")
def test_a_writer_that_runs_out_of_room_fails_once_and_leaves_nothing(tmp_path):
    done = run(WRITE_EACH, tmp_path)
    assert done.stderr == ""
    expected = {f"{name} UserError" for name in FORMATS if name != "datasets"}
    assert (set(done.stdout.splitlines()), list(tmp_path.iterdir())) == (expected, [])
