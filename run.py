"""Set FinLabel up in `.venv` if need be, then run it.

python run.py              open the app
python run.py demo         any other words go to the `finlabel` command
python run.py test         run the tests
python run.py bundle       build the double-click app in `dist`, and smoke-test it
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.16.0"
# The default build of torch has CUDA on Linux but not on Windows. PyTorch's own index has it.
CUDA = "cu132"
TORCH_INDEX = "https://download.pytorch.org/whl/"


def set_up(extra: str) -> None:
    needs_cuda = os.name == "nt" and shutil.which("nvidia-smi") is not None
    described = (ROOT / "pyproject.toml").read_bytes() + f"{TORCH} {needs_cuda}".encode()
    wanted, stamp = hashlib.sha256(described).hexdigest(), ENVIRONMENT / f"ready-{extra}"
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print("Setting FinLabel up. This happens once, and takes a few minutes.", file=sys.stderr)
    # This version's pip is the last part to be made. Without it, what is there is of no use.
    if not PYTHON.with_name(f"pip3.{sys.version_info.minor}{PYTHON.suffix}").exists():
        venv.create(ENVIRONMENT, with_pip=True, clear=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet"]
    if needs_cuda:
        source = "--no-deps", "--index-url", TORCH_INDEX + CUDA
        subprocess.run([*install, f"{TORCH}+{CUDA}", *source], check=True)
    project = f".[{extra}]" if extra else "."
    subprocess.run(
        [*install, TORCH, "--editable", project], cwd=ROOT, stdout=sys.stderr, check=True
    )
    for each in {stamp, ENVIRONMENT / "ready-"}:
        each.write_text(wanted)


def main(words: list[str]) -> int:
    if sys.version_info < (3, 15):
        sys.exit("FinLabel needs Python 3.15 or later.")
    task, python = "".join(words[:1]), str(PYTHON)
    try:
        set_up({"test": "dev", "bundle": "bundle"}.get(task, ""))
    except subprocess.CalledProcessError:
        sys.exit("The set-up failed: see the messages above. It needs a network connection.")
    if task == "bundle":
        return subprocess.call([python, "packaging/build.py", *words[1:]], cwd=ROOT)
    if task != "test":
        return subprocess.call([python, "-m", "annotator", *words])
    check = "from annotator.gui.preflight import advice; raise SystemExit(advice())"
    offscreen = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    return subprocess.call([python, "-c", check], env=offscreen) or subprocess.call(
        [python, "-m", "pytest", *words[1:]], cwd=ROOT
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
