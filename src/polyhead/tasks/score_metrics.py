"""Scoring one number for each record."""

from collections.abc import Sequence

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.tasks.metrics import Counts, Metrics

TINY = 1e-12
"""A variance below this share of the mean square is rounding."""


class ScoreMetrics(Metrics):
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

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        gold, predicted = (np.array(side, float) for side in self.values(records, predictions))
        return {
            "moments": moments(gold - gold.mean(), predicted - gold.mean()),
            "stepped": moments(gold - gold.mean(), in_steps(gold, predicted) - gold.mean()),
            "gold_order": np.unique(gold, return_inverse=True)[1],
            "predicted_order": np.unique(predicted, return_inverse=True)[1],
        }

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        sums, stepped = weights @ counts["moments"], weights @ counts["stepped"]
        gold, predicted = (_ranks(counts[side], weights) for side in ("gold_order", "predicted_order"))
        weighted = weights * gold
        rank_sums = [sums[0], 0, 0, weighted @ gold, (weights * predicted) @ predicted, weighted @ predicted]
        return {
            "pearson": _correlation(sums),
            "spearman": _correlation(np.array(rank_sums)),
            "rmse": float(np.sqrt(max(sums[3] + sums[4] - 2 * sums[5], 0) / sums[0])),
            "qwk": float(quadratic_kappa(stepped)),
        }

    def fault(self, record: Record, prediction: Record) -> float:
        return np.inf if prediction["score"] is None else abs(record["score"] - prediction["score"])


def moments(x: Array, y: Array) -> Array:
    """(rows, 6), whose sums are all that a correlation or a kappa needs."""
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y], 1)


def in_steps(gold: Array, predicted: Array) -> Array:
    """Rounded to the steps that the gold keeps to, if it keeps to whole, half or quarter points."""
    step = next((step for step in (1, 0.5, 0.25) if not np.any(gold % step)), None)
    return np.floor(predicted / step + 0.5) * step if step else predicted


def quadratic_kappa(sums: Array) -> Array:
    """Cohen's kappa with quadratic weights, from (..., 6) sums of moments. It needs no table of grades."""
    _, x, y, xx, yy, xy = (sums / sums[..., :1]).T
    by_chance = xx + yy - 2 * x * y
    varied = by_chance > TINY * (xx + yy)
    return np.where(varied, 1 - (xx + yy - 2 * xy) / np.where(varied, by_chance, 1), 1.0)


def _correlation(sums: Array) -> float:
    _, x, y, xx, yy, xy = sums / sums[0]
    varied = xx - x * x > TINY * xx and yy - y * y > TINY * yy
    return float(np.clip((xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y)), -1, 1)) if varied else 0.0


def _ranks(order: Array, weights: Array) -> Array:
    """Centred on 0. Rows with the same value share their mean rank."""
    sizes = np.bincount(order, weights)
    return (sizes.cumsum() - (sizes + sizes.sum()) / 2)[order]
