"""Where the model runs, in what precision, and how much it takes at once."""

import os
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Literal

import torch

_CPU_TOKENS = 1024  # a batch this size keeps its activations in the processor's cache


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    batch_tokens: int  # tokens scored at once

    @property
    def is_gpu(self) -> bool:
        return self.device.type != "cpu"

    def release(self) -> None:
        """Hand cached memory back. On MPS it otherwise grows with every new batch shape."""
        if self.is_gpu:
            torch.get_device_module(self.device).empty_cache()

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else self.device.type
        return f"{name.upper()}, {str(self.dtype).removeprefix('torch.')}"


CPU_FP32 = Hardware(torch.device("cpu"), torch.float32, _CPU_TOKENS)


def best_hardware() -> Hardware:
    """CUDA, then Apple's MPS, then the CPU; each in the fastest precision that it has natively."""
    if cuda_fault() is None:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        free_bytes, _ = torch.cuda.mem_get_info()
        tokens = min(max(free_bytes // 200_000, _CPU_TOKENS), 32_768)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native else torch.float16, tokens)
    if torch.backends.mps.is_available() and _works("mps"):
        return Hardware(torch.device("mps"), torch.float32, 2 * _CPU_TOKENS)
    if cpu_has_bf16():
        return Hardware(torch.device("cpu"), torch.bfloat16, _CPU_TOKENS)
    return CPU_FP32


@cache
def cuda_fault() -> Literal["build", "driver", "card"] | None:
    """What keeps CUDA from working. A card that is too old is only found out by trying it."""
    if not torch.backends.cuda.is_built():
        return "build"
    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.is_available():
            return "driver"
        return None if _works("cuda") else "card"


def _works(device: str) -> bool:
    try:
        (torch.ones(2, device=device) + 1).cpu()
    except RuntimeError:
        return False
    return True


def cpu_has_bf16() -> bool:
    """Emulated bf16 is some twenty times slower than fp32, so only the instruction counts."""
    return _onednn_may_use("BF16") and torch.cpu._is_avx512_bf16_supported()


def cpu_has_int8() -> bool:
    """Without VNNI, int8 products saturate and are no faster."""
    return _onednn_may_use("VNNI") and torch.cpu._is_vnni_supported()


def _onednn_may_use(instruction: str) -> bool:
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA", "ALL")).upper()
    allowed = any(level in cap for level in (instruction, "BF16", "FP16", "AMX", "ALL", "DEFAULT"))
    return allowed and bool(torch.backends.mkldnn.is_available())
