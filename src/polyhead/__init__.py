"""Transformer encoders with task heads, trained by one Hydra-configured trainer."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from polyhead.errors import PolyheadError, require

if TYPE_CHECKING:
    from polyhead.serving.predictor import Predictor

__all__ = ["PolyheadError", "load", "summarize"]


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


def summarize(documents: str | Iterable[str] | Mapping[Any, str], words: int = 100) -> list[dict[str, Any]]:
    """The summary's sentences, each with its `text` and its `sources`.

    A source has the `text` of a sentence, and its `document`: the index, or the key if `documents` is a mapping.
    """
    from polyhead.summaries import summary

    listed = [documents] if isinstance(documents, str) else documents
    named = dict(listed) if isinstance(listed, Mapping) else dict(enumerate(listed))
    require(all(isinstance(text, str) for text in named.values()), "each document must be a string.")
    names = list(named)
    return [
        {"text": line.text, "sources": [{"document": names[one.document], "text": one.text} for one in line.sources]}
        for line in summary.summarize(list(named.values()), words)
    ]
