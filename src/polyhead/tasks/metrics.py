"""The scoring side of a kind of head.

Scores come from counts for each row and a weight for each row. So a bootstrap or a slice of the rows costs
a few array operations, and never reads a prediction again.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record

ERRORS = ("rmse", "surprise", "calibration_error")
"""The metrics of which less is better."""
Counts = dict[str, Array]
"""Each array has a row for each record."""
Claim = tuple[float, bool]
"""A confidence, and whether what it was given for is right."""


class Metrics(ABC):
    def __init__(self, codec: Any) -> None:
        self.codec = codec

    @abstractmethod
    def names(self) -> list[str]:
        """The built-in metrics that `scores` gives. The first chooses the model, unless `task.metric` is set."""

    @abstractmethod
    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        """The gold and the predicted values, in the form that metrics of the `evaluate` package take."""

    @abstractmethod
    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts: ...

    @abstractmethod
    def summarise(self, counts: Counts, weights: Array) -> dict[str, Any]:
        """The scores, were each row there as many times as it weighs. Floats are shown, and all are saved."""

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, Any]:
        return self.summarise(self.counts(records, predictions), np.ones(len(records)))

    def claims(self, record: Record, prediction: Record) -> list[Claim]:
        """One for each confidence in the prediction."""
        return []

    @abstractmethod
    def fault(self, record: Record, prediction: Record) -> float:
        """How bad this prediction is, to find the worst. 0 if it is right."""


def stacked(rows: Iterable[Mapping[str, Array]]) -> Counts:
    """From each row's counts by name. A name that a row lacks counts nothing there."""
    rows = list(rows)
    blanks = {name: np.zeros_like(values) for row in rows for name, values in row.items()}
    return {name: np.array([row.get(name, blank) for row in rows], float) for name, blank in blanks.items()}


def totals(counts: Counts, weights: Array) -> dict[str, Array]:
    return {name: np.tensordot(weights, values, 1) for name, values in counts.items()}


def rates(counts: Array) -> dict[str, float]:
    """From recall's numerator and denominator, and then precision's."""
    recall, precision = (float(right / total) if total else 0.0 for right, total in counts.reshape(2, 2))
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall or 1)}


def merit(scores: Mapping[str, float], metric: str) -> float:
    """Higher is better. Without scores, all models are equal."""
    return scores.get(metric, 0.0) * (-1 if metric in ERRORS else 1)
