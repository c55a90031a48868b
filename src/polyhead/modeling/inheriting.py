"""Starting a new model from an old one's encoder, and from as much of its heads as fits."""

from collections.abc import Mapping
from typing import cast

import torch

from polyhead.data.fields import fold
from polyhead.modeling.model import Model
from polyhead.tasks.codec import Codec
from polyhead.tasks.head import Head

SHOWN = 8


def inherit(old: Model, codecs: Mapping[str, Codec]) -> tuple[Model, list[str]]:
    """The new model, and a line on each head or part of a head that did not start afresh."""
    offered = _parts(old.codecs)
    sources = {path: _closest(path, codec, offered) for path, codec in _parts(codecs).items()}
    shaped = {
        name: codec.shaped_like(offered[s]) if (s := sources.get(name)) else codec for name, codec in codecs.items()
    }
    model, notes = Model(old.encoder, shaped), []
    for path, codec in _parts(shaped).items():
        if source := sources[path]:
            heads = (cast(Head, each.heads.get_submodule(name)) for each, name in [(old, source), (model, path)])
            if _copy(*heads):
                notes.append(f"{path} starts from the head {source}{_on_labels(offered[source], codec)}.")
    return model, notes


def _parts(codecs: Mapping[str, Codec]) -> dict[str, Codec]:
    return {name + path: part for name, codec in codecs.items() for path, part in codec.parts().items()}


def _closest(path: str, codec: Codec, offered: Mapping[str, Codec]) -> str | None:
    """Of the same kind: the one with the most labels in common, and then the one of the same name."""
    alike = [other for other in offered if offered[other].kind == codec.kind]
    return max(alike, key=lambda other: (len(_shared(offered[other], codec)), other == path), default=None)


def _shared(old: Codec, new: Codec) -> list[str]:
    known = set(map(fold, getattr(old, "labels", ())))
    return [label for label in getattr(new, "labels", ()) if fold(label) in known]


def _on_labels(old: Codec, new: Codec) -> str:
    shared = _shared(old, new)
    fresh = [label for label in getattr(new, "labels", ()) if label not in shared]
    groups = [(word, labels) for word, labels in [("with", shared), ("new:", fresh)] if labels]
    return "".join(f"; {word} {', '.join(labels[:SHOWN])}{', ...' * (len(labels) > SHOWN)}" for word, labels in groups)


@torch.no_grad()
def _copy(old: Head, new: Head) -> bool:
    """The output layer goes row by row, by name. The other layers go only if they all have the same sizes."""
    theirs, ours = old.state_dict(), new.state_dict()
    by_row = {"output.weight", "output.bias"} if new.rows else set()
    shapes = [{name: tensor.shape[name in by_row :] for name, tensor in state.items()} for state in (theirs, ours)]
    if shapes[0] != shapes[1]:
        return False
    rows = {fold(name): row for row, name in enumerate(old.rows)}
    pairs = [(row, rows[fold(name)]) for row, name in enumerate(new.rows) if fold(name) in rows]
    for name, tensor in ours.items():
        for target, source in pairs if name in by_row else [(..., ...)]:
            tensor[target] = theirs[name][source]
    return bool(pairs or ours.keys() - by_row)
