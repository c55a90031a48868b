"""Where a chart's points and ticks go. The template draws them as SVG."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from polyhead.arrays import Array

WIDTH, HEIGHT = 300, 220


def chart(
    title: str,
    x: str,
    y: str,
    series: Mapping[int, Iterable[tuple[float, float]]],
    joined: bool = True,
    diagonal: bool = False,
) -> dict[str, Any] | None:
    """`series` are by the number of their system. With a `diagonal`, both axes have the same range."""
    points = {number: found for number, own in series.items() if len(found := np.array(list(own), float))}
    if not points:
        return None
    everything = np.concatenate(list(points.values()))
    across, up = (_ticks(everything if diagonal else values) for values in everything.T)

    def place(values: Array) -> list[list[float]]:
        shares = (values - [across[0], up[0]]) / [np.ptp(across), np.ptp(up)]
        return (shares * [WIDTH, -HEIGHT] + [0, HEIGHT]).round(1).tolist()

    return {
        "title": title,
        "x": x,
        "y": y,
        "joined": joined,
        "diagonal": diagonal,
        "series": {number: place(own) for number, own in points.items()},
        "across": zip(np.linspace(0, WIDTH, len(across)).round(1), (f"{tick:g}" for tick in across), strict=True),
        "up": zip(np.linspace(HEIGHT, 0, len(up)).round(1), (f"{tick:g}" for tick in up), strict=True),
    }


def _ticks(values: Array) -> Array:
    """A few round numbers that enclose the values."""
    span = float(np.ptp(values)) or 1.0
    step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** np.floor(np.log10(span / 6))) >= span / 6)
    low, high = np.floor(values.min() / step + 1e-9), np.ceil(values.max() / step - 1e-9)
    return (np.arange(low, max(high, low + 1) + 1) * step).round(12) + 0.0
