"""Transformer encoders with task heads, trained by one Hydra-configured trainer."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from polyhead.errors import PolyheadError

if TYPE_CHECKING:
    from polyhead.serving.predictor import Predictor

__all__ = ["PolyheadError", "load"]


def load(
    path: str | PathLike[str], device: str = "auto", precision: str = "auto", head: str | None = None
) -> "Predictor":
    """Open a checkpoint or a bundle. `device` is auto, cpu or cuda; `precision` is auto, fp32 or bf16.

    `head` picks one head of a model that has several.
    """
    from polyhead.config.schema import Device, Precision
    from polyhead.loading import open_predictor
    from polyhead.serving.manifest import Manifest

    folder = Path(path).expanduser()
    return open_predictor(folder, Manifest.load(folder).only(head), Device(device), Precision(precision))
