"""The bootstrap over documents, for scores that follow from summed counts."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from polyhead.arrays import Array

RESAMPLES = 5000


def resample(
    counts: Sequence[Mapping[str, Array]], score: Callable[[dict[str, Array]], Mapping[str, float]]
) -> dict[str, tuple[float, Array]]:
    """Each score on all the documents, and on each resample of them."""
    stacks = {name: np.stack([each[name] for each in counts]) for name in counts[0]}

    def weighted(weights: Array) -> Mapping[str, float]:
        return score({name: np.tensordot(weights, stack, 1) for name, stack in stacks.items()})

    draws = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLES)
    drawn = [weighted(weights) for weights in draws]
    whole = {name: value for name, value in weighted(np.ones(len(counts))).items() if isinstance(value, float)}
    return {name: (value, np.array([each.get(name, np.nan) for each in drawn])) for name, value in whole.items()}


def with_interval(value: float, drawn: Array) -> str:
    """In points, with the middle 95% of the resamples."""
    low, high = 100 * np.nanpercentile(drawn, [2.5, 97.5])
    return f"{100 * value:.1f} ({low:.1f} to {high:.1f})"
