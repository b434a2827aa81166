"""A folder bundle for Linux, Windows or macOS, with whichever torch is installed."""

import sys
from pathlib import Path, PurePath

import torch
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

from annotator import __version__

HERE = Path(CONF["specpath"])
ROOT = HERE.parent
ICON = None if sys.platform == "linux" else str(ROOT / "build" / "icon.png")

# Libraries that others import if they happen to be installed, and that FinLabel never reaches.
UNUSED_MODULES = [
    *("accelerate", "alphalens", "hypothesis", "IPython", "matplotlib", "mteb", "mypy"),
    *("openvino", "PIL", "polars", "pytest", "statsmodels", "tensorboard", "tkinter", "triton"),
    *("pyarrow.flight", "pyarrow._flight", "pyarrow.substrait", "pyarrow._substrait"),
    *("pyarrow._s3fs", "pyarrow._gcsfs", "pyarrow._azurefs"),
    *("PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtSql"),
]
UNUSED_FILES = [
    *("torch/include/", "torch/share/", "torch/test/", "torch/bin/protoc", "torch/bin/test_"),
    *("libtorchbind_test", "libjitbackend_test", "libbackend_with_compiler", "libaoti_custom_ops"),
    *("pyarrow/include/", "pyarrow/src/", "pyarrow/tests/", "arrow_flight", "arrow_python_flight"),
    *("Qt/translations/", "Qt6Qml", "Qt6Quick", "Qt6VirtualKeyboard", "qtvirtualkeyboard"),
    *("/eglfs", "qeglfs", "egldeviceintegrations", "qvnc", "qlinuxfb", "sklearn/datasets/"),
    *(
        "arrow_s3",
        "arrow_gcs",
        "arrow_azure",
        "torch/testing/_internal/",
        "qtuiotouch",
        "Qt6Network",
    ),
    # Linux file dialogs use the system's own GTK, where there is one.
    *("libgtk-", "libgdk", "libatk", "libatspi", "libcairo", "libpango", "libepoxy", "libpixman"),
    *("libgio-", "libgmodule", "libgobject", "libglib-", "libgthread-", "libharfbuzz"),
    *([] if torch.version.cuda else ["libcudart"]),  # found by name, if the machine has one
]


def needed(entries: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    return [
        e for e in entries if not any(part in PurePath(e[0]).as_posix() for part in UNUSED_FILES)
    ]


analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT), str(HERE)],
    # Some of CUDA is loaded by name, and so cannot be found by following links.
    binaries=collect_dynamic_libs("nvidia", search_patterns=["lib*.so*"])
    if torch.version.cuda
    else [],
    datas=[
        (str(ROOT / "assets" / "*.*"), "annotator/_assets"),
        (str(ROOT / "annotator/store/migrations"), "annotator/store/migrations"),  # read as files
        (str(ROOT / "LICENSE"), "."),
        *collect_data_files("pptx"),
        *collect_data_files("kernels"),  # which transformers imports
        *copy_metadata("finlabel", recursive=True),  # versions that libraries check, and licences
    ],
    hiddenimports=[
        *collect_submodules("annotator"),  # pages and dialogs load when first used
        *collect_submodules("sentence_transformers"),  # as are the modules of a saved encoder
        *collect_submodules("chardet"),
        "psycopg_binary",
        "sqlalchemy.dialects.postgresql.psycopg",
    ],
    excludes=UNUSED_MODULES,
    # Both read their own source as they are imported.
    module_collection_mode={"transformers": "pyz+py", "sentence_transformers": "pyz+py"},
)
archive = PYZ(analysis.pure)


def program(name: str, *, console: bool) -> EXE:
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=ICON,
        upx=False,
    )


programs = [program("FinLabel", console=False)]
if sys.platform == "win32":  # where a windowed program cannot print
    programs.append(program("finlabel-cli", console=True))
folder = COLLECT(
    *programs, needed(analysis.binaries), needed(analysis.datas), name="FinLabel", upx=False
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="FinLabel.app",
        icon=ICON,
        version=__version__,
        info_plist={"NSHighResolutionCapable": True, "NSRequiresAquaSystemAppearance": False},
    )
