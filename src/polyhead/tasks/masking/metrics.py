from collections.abc import Sequence
from typing import Any

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.errors import PolyheadError
from polyhead.tasks.metrics import Counts, Metrics


class MaskingMetrics(Metrics):
    """`surprise` is the mean cross-entropy of a hidden token, in nats."""

    def names(self) -> list[str]:
        return ["surprise"]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        raise PolyheadError("metrics= needs gold values, and this task has none.")

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        return {name: np.array([found[name] or 0 for found in predictions], float) for name in ("surprise", "hidden")}

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        tokens = weights * counts["hidden"]
        return {"surprise": float(tokens @ counts["surprise"] / max(tokens.sum(), 1))}

    def fault(self, record: Record, prediction: Record) -> float:
        return prediction["surprise"] or 0
