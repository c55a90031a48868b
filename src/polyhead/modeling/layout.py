"""Arranging windows that lie end to end into the rectangular blocks that attention needs.

A block is a (rows, width) array of token indices, with -1 where a place is empty.
"""

import numpy as np

from polyhead.arrays import Array, starts

EMPTY = -1
WIDTH_STEP = 16


def rounded(size: int, step: int, digits: int) -> int:
    """Round up to a multiple of `step` with few leading binary digits.

    A matrix kernel is compiled and kept for each shape. Few shapes keep that time and memory small.
    """
    step = max(step, 1 << max(size.bit_length() - digits, 0))
    return -(-size // step) * step


def shared_rows(lengths: Array) -> list[Array]:
    """One block, with several windows to a row: the fewest operations for a training batch of mixed lengths."""
    width = -(-lengths.max() // WIDTH_STEP) * WIDTH_STEP
    offsets, sizes = starts(lengths).tolist(), lengths.tolist()
    rows: list[list[int]] = []
    for window in np.argsort(-lengths, kind="stable"):  # first fit, longest first
        row = next((row for row in rows if len(row) + sizes[window] <= width), None)
        if row is None:
            rows.append(row := [])
        row += range(offsets[window], offsets[window] + sizes[window])
    return [np.array([row + [EMPTY] * (width - len(row)) for row in rows])]


def own_rows(lengths: Array) -> list[Array]:
    """A row for each window, whose width follows from its length alone: its neighbours cannot change its rounding."""
    widths = -(-lengths // WIDTH_STEP) * WIDTH_STEP
    offsets, blocks = starts(lengths), []
    for width in np.unique(widths):
        members, places = widths == width, np.arange(width)
        block = np.where(places < lengths[members, None], offsets[members, None] + places, EMPTY)
        spare = rounded(len(block), 1, digits=3) - len(block)
        blocks.append(np.concatenate([block, np.full((spare, width), EMPTY)]))
    return blocks
