"""The bundle's entry point: the `finlabel` command, made fit for a program without a console."""

import multiprocessing
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    for name in ("stdout", "stderr"):  # None in a windowed program, which crashes tqdm
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    multiprocessing.freeze_support()  # a worker process goes no further

    if sys.argv[1:2] == ["--smoke-test"]:
        import smoke_window

        sys.exit(smoke_window.main(Path(sys.argv[2])))

    from annotator.cli import main

    sys.exit(main())
