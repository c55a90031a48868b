"""The kinds of head.

Each folder here is one kind, with `settings.py`, `codec.py`, `head.py` and `metrics.py`. The folders
are a closed table: a name from a checkpoint can select one of them and nothing else. The parts load
on demand, so that settings need no NumPy and codecs no torch.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from polyhead.errors import require, suggest

if TYPE_CHECKING:
    from polyhead.config.schema import TaskConfig
    from polyhead.tasks.codec import Codec
    from polyhead.tasks.head import Head
    from polyhead.tasks.metrics import Metrics

KINDS = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def _part(kind: str, part: str) -> Any:
    require(kind in KINDS, f"there is no kind of head called '{kind}'. {suggest(kind, KINDS)}")
    return getattr(importlib.import_module(f"{__name__}.{kind}.{part}"), f"{kind.title()}{part.title()}")


def settings_class(kind: str) -> "type[TaskConfig]":
    return _part(kind, "settings")


def codec_class(kind: str) -> "type[Codec]":
    return _part(kind, "codec")


def head_class(kind: str) -> "Callable[[Codec, int], Head]":
    return _part(kind, "head")


def metrics_class(kind: str) -> "Callable[[Codec], Metrics]":
    return _part(kind, "metrics")
