"""How a codec calls its head, whether torch or an exported bundle computes it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

Values = Mapping[str, Any]
"""Tensors or arrays, by name."""
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Stages:
    """A stage is a method of the head, from values to values. It has no loop, so it exports as one graph."""

    run: Callable[[str, Values], Values]
    join: Callable[[list[Any]], Any]
    """Concatenates along the first axis."""
    block: int = 256
    """How many items to give a stage at a time, where that bounds memory."""
    map: Map = map
    """For calls that may run side by side."""

    def under(self, part: str) -> "Stages":
        return replace(self, run=lambda stage, values: self.run(f"{part}.{stage}", values))
