"""Scoring one label for each record."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import GROUP, Record, fold
from polyhead.tasks.metrics import Claim, Counts, Metrics

NO_LABEL = -1  # the prediction for an empty text: always wrong
PAIRWISE = "pairwise_accuracy"
POLAR = ("positive", "negative")


class LabelMetrics(Metrics):
    """For a codec that has `classes`."""

    def names(self) -> list[str]:
        polar = all(name in self.codec.classes.indices for name in POLAR)
        two = len(self.codec.classes.names) == 2
        return ["macro_f1", "accuracy", "macro_recall", *["f1_pn"] * polar, *[PAIRWISE] * two]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[int], list[int]]:
        """A label that only another model has comes after the codec's own."""
        known = dict(self.codec.classes.indices)
        index = cache(lambda label: NO_LABEL if label is None else known.setdefault(fold(label), len(known)))
        return [index(row["label"]) for row in records], [index(row["label"]) for row in predictions]

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        gold, predicted = (np.array(side) - NO_LABEL for side in self.values(records, predictions))
        counts = {"gold": gold, "predicted": predicted, "right": np.where(gold == predicted, gold, 0)}
        if PAIRWISE in self.names() and GROUP.name in records[0]:
            counts["pairs"] = _pairs(records, predictions, self.codec.classes.names[0])
        return counts

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        size = max(len(self.codec.classes.names), counts["gold"].max(), counts["predicted"].max()) + 1
        gold, predicted, right = (
            np.bincount(counts[side], weights, size)[1:] for side in ("gold", "predicted", "right")
        )
        occurs = gold + predicted > 0
        f1 = 2 * right / np.where(occurs, gold + predicted, 1)
        scores: dict[str, float] = {
            "accuracy": right.sum() / gold.sum(),
            "macro_f1": f1[occurs].mean(),
            "macro_recall": (right[gold > 0] / gold[gold > 0]).mean(),
        }
        if "f1_pn" in self.names():
            scores["f1_pn"] = f1[[self.codec.classes.indices[name] for name in POLAR]].mean()
        if "pairs" in counts and counts["pairs"].any():
            ordered, pairs = weights @ counts["pairs"]
            scores[PAIRWISE] = ordered / pairs if pairs else 0.5
        return {name: float(score) for name, score in scores.items()}

    def claims(self, record: Record, prediction: Record) -> list[Claim]:
        odds = prediction.get("probabilities")
        return [(max(odds.values()), _same(record["label"], prediction["label"]))] if odds else []

    def fault(self, record: Record, prediction: Record) -> float:
        return (
            0
            if _same(record["label"], prediction["label"])
            else max(prediction.get("probabilities", {}).values(), default=1)
        )


def _pairs(records: Sequence[Record], predictions: Sequence[Record], label: str) -> Array:
    """(rows, 2): for a row with the label, how many of its group's other rows it outscores, and of how many.

    A tie counts half.
    """
    scores = [
        sum(odds for name, odds in row.get("probabilities", {}).items() if _same(label, name)) for row in predictions
    ]
    rivals = defaultdict(list)
    for score, record in sorted(zip(scores, records, strict=True), key=lambda pair: pair[0]):
        if not _same(record["label"], label):
            rivals[record[GROUP.name]].append(score)
    found = np.zeros((len(records), 2))
    for index, (score, record) in enumerate(zip(scores, records, strict=True)):
        if _same(record["label"], label) and (own := rivals[record[GROUP.name]]):
            found[index] = (bisect_left(own, score) + bisect_right(own, score)) / 2, len(own)
    return found


def _same(gold: str, predicted: str | None) -> bool:
    return gold == predicted or _folded(gold) == _folded(predicted)


_folded = lru_cache(1024)(fold)
