"""How far confidences can be trusted, and fitting their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.tasks.calibration import logs, two_sided
from polyhead.tasks.metrics import Metrics

ENOUGH_CLAIMS, MOST_ROWS = 100, 10_000
BINS = 10
COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)


@dataclass
class Claims:
    rows: Array
    confidences: Array
    right: Array

    @classmethod
    def of(cls, metrics: Metrics, records: Sequence[Record], predictions: Sequence[Record]) -> Self:
        by_row = enumerate(map(metrics.claims, records, predictions))
        rows, confidences, right = np.array([(row, *claim) for row, own in by_row for claim in own]).reshape(-1, 3).T
        return cls(rows.astype(int), confidences, right)

    def __post_init__(self) -> None:
        self.bins = np.minimum(self.confidences * BINS, BINS - 1).astype(int)
        self.excess = self.confidences - self.right

    def error(self, weights: Array) -> float:
        """The expected calibration error: the mean gap between confidence and accuracy, over bins of equal width."""
        own = weights[self.rows]
        return float(np.abs(np.bincount(self.bins, own * self.excess)).sum() / max(own.sum(), 1))

    def reliability(self) -> list[dict[str, float]]:
        return [
            {
                "confidence": float(self.confidences[own].mean()),
                "accuracy": float(self.right[own].mean()),
                "cases": int(own.sum()),
            }
            for own in (self.bins == number for number in np.unique(self.bins))
        ]

    def coverage(self) -> list[dict[str, Any]]:
        """For a few thresholds: the share of the claims that reach it, and their accuracy."""
        table = []
        for threshold in np.unique(np.quantile(self.confidences, np.subtract(1, COVERAGES), method="lower")):
            kept = self.confidences >= threshold
            table.append(
                {
                    "threshold": float(threshold),
                    "coverage": float(kept.mean()),
                    "accuracy": float(self.right[kept].mean()),
                }
            )
        return table


def fit_calibration(metrics: Metrics, records: Sequence[Record], predictions: Sequence[Record]) -> list[float] | None:
    """The slope and shift with the best likelihood: a temperature for labels, and Platt's for spans and links."""
    step = -(-len(records) // MOST_ROWS)
    records, predictions = records[::step], predictions[::step]
    claims = Claims.of(metrics, records, predictions)
    if len(claims.rows) < ENOUGH_CLAIMS:
        return None
    if "probabilities" in predictions[0]:
        logits = logs([list(predictions[row]["probabilities"].values()) for row in claims.rows])
        gold, shifts = np.array(metrics.values(records, predictions)[0])[claims.rows], (0, 0)
    else:
        logits, gold, shifts = two_sided(claims.confidences.tolist()), claims.right.astype(int), (-5, 5)
    doubt = 1 / len(gold)  # as if one more case had been wrong, so that a perfect dev set does not make it certain

    def loss(point: Array) -> float:
        found = log_softmax(point[0] * logits + point[1] * (np.arange(logits.shape[1]) == 1), 1)
        return -float((1 - doubt) * found[np.arange(len(gold)), gold].mean() + doubt * found.mean())

    return minimize(loss, [1, 0], bounds=[(0.1, 10), shifts]).x.round(4).tolist()
