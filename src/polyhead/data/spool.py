"""A list that lives in a memory-mapped file."""

import mmap
import pickle
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np

from polyhead.arrays import Array
from polyhead.errors import require


@dataclass(eq=False)
class Spool[Item](Sequence[Item]):
    """Scratch space for one run: nothing reads a file that an earlier run left."""

    content: Any
    starts: Array
    stops: Array
    path: Path | None

    @classmethod
    def of(cls, items: Iterable[Item], path: Path | None = None) -> Self:
        """With a `path`, the spool can be sent to other processes, which map the same file."""
        if path:
            path.unlink(missing_ok=True)  # an earlier spool may still be mapping it
        with path.open("x+b") if path else TemporaryFile() as file:
            sizes = np.array(array("q", (file.write(pickle.dumps(item)) for item in items)), np.int64)
            file.flush()
            return cls(_mapped(file) if len(sizes) else b"", sizes.cumsum() - sizes, sizes.cumsum(), path)

    def select(self, indices: Any) -> Self:
        return replace(self, starts=self.starts[indices], stops=self.stops[indices])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self.select(index))
        return pickle.loads(self.content[self.starts[index] : self.stops[index]])

    def __iter__(self) -> Iterator[Item]:
        return (pickle.loads(self.content[start:stop]) for start, stop in zip(self.starts, self.stops, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.starts, self.stops, self.path)


def _reopen(starts: Array, stops: Array, path: Path) -> Spool[Any]:
    require(path.exists(), f"this node does not see {path}. Put out= on a file system that all nodes share.")
    with path.open("rb") as file:
        return Spool(_mapped(file), starts, stops, path)


def _mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
