"""Choosing the device and the precision."""

import ctypes
import os
import platform

import torch

from polyhead.config.schema import Device, Precision
from polyhead.errors import require

_M_MXFAST, _M_TRIM_THRESHOLD, _M_MMAP_MAX = 1, -1, -4  # from glibc's malloc.h


def choose_device(wanted: Device) -> torch.device:
    has_gpu = wanted != Device.cpu and torch.cuda.is_available()
    require(has_gpu or wanted != Device.cuda, "device=cuda, but torch finds no GPU. Use device=cpu.")
    return torch.device("cuda" if has_gpu else "cpu")


def choose_dtype(wanted: Precision, device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it. Where it is emulated, it is slower than fp32."""
    if wanted != Precision.auto:
        return torch.bfloat16 if wanted == Precision.bf16 else torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
        allowed = any(name in limit for name in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
        native = allowed and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def keep_freed_memory() -> None:
    """Make glibc reuse freed tensors' memory, instead of returning it and faulting it in again at each step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MXFAST, 0)  # or each large request first has to merge the small blocks freed since the last
