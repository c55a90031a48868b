"""Spreading work over the cores. ONNX Runtime computes without Python's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


def cores() -> int:
    """`OMP_NUM_THREADS` limits them, as it does for torch."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(pool: str, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
    """`map`, on threads that all models share. Work that waits for other work needs a `pool` of its own."""
    items = list(items)
    return (_pool(pool, os.getpid()).map if len(items) > 1 else map)(function, items)


@cache
def _pool(name: str, process: int) -> ThreadPoolExecutor:
    """For each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(cores(), name)
