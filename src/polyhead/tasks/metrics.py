"""The scoring side of a kind of head."""

from collections.abc import Sequence
from typing import Any, Protocol

from polyhead.data.fields import Record


class Metrics(Protocol):
    """Built from the head's codec."""

    def names(self) -> list[str]:
        """The built-in metrics that `scores` gives."""

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        """The gold and the predicted values, in the form that metrics of the `evaluate` package take."""

    def scores(self, gold: list[Any], predicted: list[Any]) -> dict[str, float]:
        """The built-in metrics. Higher is better."""
