"""Cutting a test set by length, and by the values of its columns."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Columns, Field, as_text, fold
from polyhead.data.sources import Row

MOST_VALUES, BANDS = 12, 4


def slice_columns(names: Sequence[str]) -> Columns:
    return Columns([Field(name, lambda value: value) for name in names], {})


def slices_of(rows: Sequence[Row], lengths: Sequence[int], names: Sequence[str]) -> Iterator[tuple[str, str, Array]]:
    """A title, a slice's name, and the indices of its rows."""
    yield from (("length in characters", *band) for band in _bands(np.array(lengths)))
    columns = slice_columns(names)
    cells = [columns.parse(row.given) for row in rows] if names else []
    for name in names:
        yield from (
            (name, *part) for part in _by_value([str(own[name] if own[name] is not None else "") for own in cells])
        )


def _by_value(cells: list[str]) -> Iterator[tuple[str, Array]]:
    """Many different numbers go in bands. Of other values, the commonest get a slice each."""
    keys = list(map(cache(fold), cells))
    counts, spelled = Counter(keys), dict(zip(reversed(keys), reversed(cells), strict=True))
    if len(counts) > MOST_VALUES and all(map(_is_number, counts)):
        yield from _bands(np.array(keys, float))
        return
    places = {key: place for place, (key, _) in enumerate(counts.most_common(MOST_VALUES))}
    numbers = np.array([places.get(key, MOST_VALUES) for key in keys])
    names = [as_text(spelled[key])[:60] or "(empty)" for key in places] + ["(others)"] * (len(counts) > MOST_VALUES)
    yield from ((name, np.flatnonzero(numbers == place)) for place, name in enumerate(names))


def _bands(values: Array) -> Iterator[tuple[str, Array]]:
    bands = np.searchsorted(np.quantile(values, np.arange(1, BANDS) / BANDS), values)
    for members in (np.flatnonzero(bands == band) for band in np.unique(bands)):
        yield f"{values[members].min():g} to {values[members].max():g}", members


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
