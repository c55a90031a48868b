"""Intervals and paired tests, from resampling groups of related rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from polyhead.arrays import Array

WORK, FEWEST, MOST = 2 * 10**7, 200, 2000
"""Resamples are as many as keep their number times the rows' within `WORK`. Many rows have narrow intervals anyway."""
Score = Callable[[Array], Mapping[str, Any]]
"""From a weight for each row to scores."""


class Estimate(NamedTuple):
    value: float
    drawn: Array
    """The same score on each resample."""

    @property
    def interval(self) -> list[float]:
        """The middle 95%."""
        return np.nanpercentile(self.drawn, [2.5, 97.5]).tolist()

    def minus(self, other: "Estimate") -> "Estimate":
        """Both are from the same resamples, so the difference is paired."""
        return Estimate(self.value - other.value, self.drawn - other.drawn)

    @property
    def p(self) -> float:
        """Two-sided, for the hypothesis that the true value is 0."""
        drawn = self.drawn[~np.isnan(self.drawn)]
        return min(1.0, 2 * (int(min((drawn <= 0).sum(), (drawn >= 0).sum())) + 1) / (len(drawn) + 1))


def resample(scorers: Sequence[Score], groups: Array, most: int = MOST) -> list[dict[str, Estimate]]:
    """Each scorer's float scores. `groups` is from `numbered`; each resample draws as many groups as there are."""
    rng, count = np.random.default_rng(0), groups.max() + 1
    drawn: list[list[Mapping[str, Any]]] = [[] for _ in scorers]
    for _ in range(min(max(WORK // len(groups), FEWEST), most)):
        weights = np.bincount(rng.integers(count, size=count), minlength=count).astype(float)[groups]
        for own, score in zip(drawn, scorers, strict=True):
            own.append(score(weights))
    return [
        {
            name: Estimate(value, np.array([each.get(name, np.nan) for each in own]))
            for name, value in score(np.ones(len(groups))).items()
            if isinstance(value, float)
        }
        for own, score in zip(drawn, scorers, strict=True)
    ]
