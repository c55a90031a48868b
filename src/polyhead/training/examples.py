"""A head's training examples, on disk. Only what planning a step needs stays in memory."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from polyhead.arrays import SPARE_IDS, Array, Example, Window
from polyhead.data.spool import Spool

Packed = tuple[str, tuple[int, ...], bytes]
"""An array that unpickles several times faster than NumPy's own form."""


@dataclass
class Examples:
    spool: Spool[Any]
    sizes: Array
    """Each example's number of tokens. An empty one has 0, and is never trained on."""
    weights: Array
    ids: Array
    """The token ids that occur."""

    @classmethod
    def of(cls, examples: Iterable[Example], path: Path | None = None) -> Self:
        sizes, weights, ids = array("q"), array("d"), set[int]()

        def packed() -> Iterator[Any]:
            for example in examples:
                sizes.append(example.size)
                weights.append(example.weight)
                ids.update(example.extras.get(SPARE_IDS, ()))
                for window in example.windows:
                    ids.update(window.ids.tolist())
                yield (
                    [(_pack(window.ids), _pack(window.types)) for window in example.windows],
                    _pack(example.reads),
                    {name: _pack(values) for name, values in example.extras.items()},
                    {name: _pack(values) for name, values in example.pointers.items()},
                )

        return cls(Spool.of(packed(), path), np.array(sizes), np.array(weights), np.array(sorted(ids)))

    def __len__(self) -> int:
        return len(self.spool)

    def __getitem__(self, index: int) -> Example:
        windows, reads, extras, pointers = self.spool[index]
        return Example(
            [Window(_unpack(*ids), _unpack(*types)) for ids, types in windows],
            _unpack(*reads),
            {name: _unpack(*values) for name, values in extras.items()},
            self.weights[index],
            pointers={name: _unpack(*values) for name, values in pointers.items()},
        )


def _pack(values: Array) -> Packed:
    return values.dtype.char, values.shape, values.tobytes()


def _unpack(dtype: str, shape: tuple[int, ...], content: bytes) -> Array:
    return np.ndarray(shape, dtype, content)
