"""What passes between a task's codec and the model: plain NumPy arrays, without padding."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SPARE_IDS = "spare_ids"
"""The name of an extra: token ids that the codec may put into the example's windows during training."""


class Window(NamedTuple):
    """One sequence that the encoder reads, special tokens included."""

    ids: Array
    types: Array


@dataclass(slots=True)
class Example:
    """One record, ready for the model. A record with no text has no windows."""

    windows: list[Window]
    reads: Array
    """The tokens whose vectors the head reads: rising positions in the windows laid end to end."""
    extras: dict[str, Array] = field(default_factory=dict)
    """The head's other inputs, and the gold. A batch joins each along its first axis."""
    weight: float = 1.0
    """This example's share of the count that a step's summed loss is divided by."""
    notes: Any = None
    """What the codec needs to decode the outputs, such as offsets. The model never sees it."""
    pointers: dict[str, Array] = field(default_factory=dict)
    """Inputs that are places in `reads`. A batch shifts them to be places in its own."""

    @property
    def size(self) -> int:
        return sum(len(window.ids) for window in self.windows)


@dataclass(slots=True)
class Tokens:
    """Windows laid end to end: all that the encoder needs."""

    ids: Array  # (tokens,)
    types: Array  # (tokens,)
    lengths: Array  # (windows,)
    reads: Array  # (reads,)

    def split(self, budget: int) -> Iterator["Tokens"]:
        """Cut between windows into parts of about `budget` tokens."""
        ends = self.lengths.cumsum()
        for part in runs(self.lengths.tolist(), budget):
            start, stop = ends[part.start] - self.lengths[part.start], ends[part.stop - 1]
            reads = self.reads[(start <= self.reads) & (self.reads < stop)] - start
            yield Tokens(self.ids[start:stop], self.types[start:stop], self.lengths[part], reads)


@dataclass(slots=True)
class Batch:
    """Examples joined for one pass through the encoder and a head."""

    tokens: Tokens
    inputs: dict[str, Array]
    """The examples' extras and pointers; `read_counts`, how many vectors each example reads; `reads`, which ones;
    and `steps`, the numbers below the largest count."""

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        return cls.shared({"": examples})[""]

    @classmethod
    def shared(cls, by_head: Mapping[str, Sequence[Example]]) -> dict[str, Self]:
        """A batch for each head, all with the same tokens.

        A window that several examples have, such as a reference answer or a text for two heads, is encoded once.
        """
        examples = [example for own in by_head.values() for example in own]
        given = [window for example in examples for window in example.windows]
        keys = [window.ids.tobytes() + window.types.tobytes() for window in given]
        windows = dict(zip(keys, given, strict=True))
        lengths, given_lengths = (np.array([len(w.ids) for w in each]) for each in (windows.values(), given))
        start_of = dict(zip(windows, starts(lengths), strict=True))
        shifts = (np.array([start_of[key] for key in keys]) - starts(given_lengths)).repeat(given_lengths)
        read_counts = np.array([len(example.reads) for example in examples])
        sizes = np.array([example.size for example in examples])
        places = np.concatenate([example.reads for example in examples]) + starts(sizes).repeat(read_counts)
        distinct, reads = np.unique(places + shifts[places], return_inverse=True)
        tokens = Tokens(
            ids=np.concatenate([window.ids for window in windows.values()], dtype=np.int64),
            types=np.concatenate([window.types for window in windows.values()], dtype=np.int64),
            lengths=lengths,
            reads=distinct,
        )
        batches, done = {}, 0
        for head, own in by_head.items():
            counts = np.array([len(example.reads) for example in own])
            extras = {name: np.concatenate([example.extras[name] for example in own]) for name in own[0].extras}
            for name in own[0].pointers:
                extras[name] = np.concatenate([e.pointers[name] + s for e, s in zip(own, starts(counts), strict=True)])
            extras |= {"read_counts": counts, "steps": np.arange(counts.max())}
            batches[head] = cls(tokens, {"reads": reads[done : done + counts.sum()], **extras})
            done += int(counts.sum())
        return batches


def numbered(keys: Iterable[Hashable]) -> Array:
    """The same number, from 0, for each key that is the same."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def starts(lengths: Array) -> Array:
    """Where each item begins when items of these lengths are laid end to end."""
    return lengths.cumsum() - lengths


def cut(joined: Array, lengths: Sequence[int]) -> list[Array]:
    """The items of these lengths that were laid end to end."""
    return np.split(joined, np.cumsum(lengths[:-1], dtype=np.int64))


def softmax(logits: Array) -> Array:
    """Over the last axis."""
    odds = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(-1, keepdims=True)


def runs(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Cut items into consecutive runs of at most `budget` in all. A larger item stands alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if index > start and total + size > budget:
            yield slice(start, index)
            start, total = index, 0
        total += size
    if sizes:
        yield slice(start, len(sizes))
