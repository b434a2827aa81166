"""Telling the user when the computer has an NVIDIA card that FinLabel cannot use."""

import shutil
import sys

from annotator.core.learning import jobs
from annotator.worker.runner import Runner


def advice(run: Runner) -> str | None:
    """None where there is no such card, or it works. Its driver brings `nvidia-smi` with it."""
    if not shutil.which("nvidia-smi") or (fault := run(jobs.cuda_fault)) is None:
        return None
    remedy = {
        "build": "Install the CUDA edition of FinLabel. Your projects open in it as they are."
        if getattr(sys, "frozen", False)
        else "Its PyTorch was built without CUDA. Delete the .venv folder and start FinLabel with "
        "`python run.py`, or install a CUDA build of PyTorch.",
        "driver": "Update the NVIDIA driver, then restart the computer.",
        "card": (
            "Close any program that fills its memory. If it is a GTX 10-series or older card, it "
            "needs a PyTorch built for CUDA 12.6."
        ),
    }[fault]
    return f"FinLabel cannot use this computer’s NVIDIA card, and trains on the processor. {remedy}"
