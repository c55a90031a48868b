"""Scoring one number for each record."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import pearsonr, spearmanr

from polyhead.arrays import Array
from polyhead.data.fields import Record


class ScoreMetrics:
    def names(self) -> list[str]:
        return ["rmse", "pearson", "spearman", "qwk"]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[float], list[float]]:
        """An empty text that gets no score counts as the gold furthest from its own."""
        gold = [record["score"] for record in records]
        ends = min(gold), max(gold)
        return gold, [
            max(ends, key=lambda end: abs(end - right)) if prediction["score"] is None else prediction["score"]
            for right, prediction in zip(gold, predictions, strict=True)
        ]

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, float]:
        gold, predicted = map(np.array, self.values(records, predictions))
        varied = np.ptp(gold) > 0 and np.ptp(predicted) > 0
        return {
            "pearson": float(pearsonr(gold, predicted).statistic) if varied else 0.0,
            "spearman": float(spearmanr(gold, predicted).statistic) if varied else 0.0,
            "rmse": float(np.sqrt(np.mean((gold - predicted) ** 2))),
            "qwk": quadratic_kappa(gold, predicted),
        }


def quadratic_kappa(gold: Array, predicted: Array) -> float:
    """Cohen's kappa with quadratic weights, in its closed form, which needs no table of grades.

    Predictions are rounded to the steps that the gold keeps to, if it keeps to whole, half or quarter points.
    """
    for step in (1, 0.5, 0.25):
        if not np.any(gold % step):
            predicted = np.floor(predicted / step + 0.5) * step
            break
    by_chance = gold.var() + predicted.var() + (gold.mean() - predicted.mean()) ** 2
    return float(1 - np.mean((gold - predicted) ** 2) / by_chance) if by_chance else 1.0
