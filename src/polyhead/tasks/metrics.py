"""The scoring side of a kind of head."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from polyhead.arrays import Array
from polyhead.data.fields import Record

ERRORS = ("rmse", "surprise")
"""The metrics of which less is better."""


class Metrics(Protocol):
    """Built from the head's codec."""

    def names(self) -> list[str]:
        """The built-in metrics that `scores` gives. The first chooses the model, unless `task.metric` is set."""

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        """The gold and the predicted values, in the form that metrics of the `evaluate` package take."""

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, Any]:
        """The built-in metrics. Those that are floats are shown, and all are saved."""


def add_up(counts: Iterable[Mapping[str, Array]]) -> dict[str, Array]:
    """The sums of documents' counts, by name."""
    totals: dict[str, Array] = {}
    for each in counts:
        totals.update({name: totals.get(name, 0) + values for name, values in each.items()})
    return totals


def merit(scores: Mapping[str, float], metric: str) -> float:
    """Higher is better. Without scores, all models are equal."""
    return scores.get(metric, 0.0) * (-1 if metric in ERRORS else 1)
