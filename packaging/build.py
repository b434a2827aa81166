"""Build the bundle in `dist`, smoke-test it, and pack it into one archive."""

import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
BUNDLE = DIST / ("FinLabel.app" if sys.platform == "darwin" else "FinLabel")

# A Linux program carries no icon of its own. This entry has one, and works wherever it is unpacked.
_ADD_TO_MENU = """#!/bin/sh
here=$(cd "$(dirname "$0")" && pwd)
menu="${XDG_DATA_HOME:-$HOME/.local/share}/applications"
mkdir -p "$menu"
cat > "$menu/finlabel.desktop" <<END
[Desktop Entry]
Type=Application
Name=FinLabel
Comment=Label financial sentences
Exec="$here/FinLabel" %f
Icon=$here/icon.png
Categories=Office;Finance;
END
"""


def draw_icon() -> Path:
    """PyInstaller turns it into each system's own kind."""
    reader, path = QImageReader(str(ROOT / "assets" / "icon.svg")), ROOT / "build" / "icon.png"
    reader.setScaledSize(QSize(1024, 1024))
    path.parent.mkdir(exist_ok=True)
    if not reader.read().save(str(path)):
        sys.exit(f"The icon could not be drawn: {reader.errorString()}")
    return path


def finish_for_linux(icon: Path) -> None:
    shutil.copy(icon, BUNDLE)
    (script := BUNDLE / "add-to-menu.sh").write_text(_ADD_TO_MENU)
    script.chmod(0o755)
    # Not all of them: stripping breaks the libraries that a wheel's repair has patched.
    patterns = "torch/lib/libtorch*.so", "libpython*", "python3*/lib-dynload/*.so"
    libraries = [path for each in patterns for path in BUNDLE.glob(f"_internal/{each}")]
    subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)


def pack() -> Path:
    import torch

    edition = "-cuda" * bool(torch.version.cuda)
    name = f"FinLabel-{version('finlabel')}-{platform.system()}-{platform.machine()}{edition}"
    kind = "zip" if sys.platform == "win32" else "gztar"  # tar keeps links and permissions
    return Path(shutil.make_archive(str(DIST / name), kind, DIST, BUNDLE.name))


if __name__ == "__main__":
    icon = draw_icon()
    spec = ROOT / "packaging" / "finlabel.spec"
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", spec],
        cwd=ROOT,
        check=True,
    )
    if sys.platform == "linux":
        finish_for_linux(icon)
    subprocess.run([sys.executable, ROOT / "packaging" / "smoke.py", BUNDLE], check=True)
    size = sum(path.lstat().st_size for path in BUNDLE.rglob("*"))
    archive = pack()
    print(f"{BUNDLE}: {size / 1e6:,.0f} MB\n{archive}: {archive.stat().st_size / 1e6:,.0f} MB")
