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


def choose_dtype(wanted: Precision, device: torch.device, training: bool = False) -> torch.dtype:
    """bf16 where the hardware computes in it. Where it is emulated, it is slower than fp32.

    An older GPU trains in fp16. Some encoders overflow in that, which training notices and prediction would not.
    """
    if wanted != Precision.auto:
        require(wanted != Precision.fp16 or device.type == "cuda", "precision fp16 needs a GPU. Use bf16 or fp32.")
        return {Precision.fp32: torch.float32, Precision.bf16: torch.bfloat16, Precision.fp16: torch.float16}[wanted]
    if device.type == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        return torch.float16 if training and torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(name in limit for name in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    return torch.bfloat16 if allowed and torch.cpu.get_capabilities().get("avx512_bf16", False) else torch.float32


def describe_hardware(device: torch.device, ranks: int) -> str:
    if device.type == "cuda":
        return f"{ranks} x {torch.cuda.get_device_name(device)}"
    found = torch.cpu.get_capabilities()
    name = f"{found.get('cpu_name') or platform.machine()}{' with bf16' * found.get('avx512_bf16', False)}"
    cores = ranks * torch.get_num_threads()
    return f"{cores} core{'s' * (cores > 1)} of {name}"


def keep_freed_memory() -> None:
    """Make glibc reuse freed tensors' memory, instead of returning it and faulting it in again at each step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MXFAST, 0)  # or each large request first has to merge the small blocks freed since the last
