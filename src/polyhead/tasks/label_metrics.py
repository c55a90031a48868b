"""Scoring one label for each record."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record, fold
from polyhead.tasks.metrics import Claim, Counts, Metrics

NO_LABEL = -1  # the prediction for an empty text: always wrong
POLAR = ("positive", "negative")


class LabelMetrics(Metrics):
    """For a codec that has `classes`."""

    def names(self) -> list[str]:
        polar = all(name in self.codec.classes.indices for name in POLAR)
        return ["macro_f1", "accuracy", "macro_recall", *["f1_pn"] * polar]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[int], list[int]]:
        """A label that only another model has comes after the codec's own."""
        known = dict(self.codec.classes.indices)
        index = cache(lambda label: NO_LABEL if label is None else known.setdefault(fold(label), len(known)))
        return [index(row["label"]) for row in records], [index(row["label"]) for row in predictions]

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        gold, predicted = (np.array(side) - NO_LABEL for side in self.values(records, predictions))
        return {"gold": gold, "predicted": predicted, "right": np.where(gold == predicted, gold, 0)}

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        size = max(len(self.codec.classes.names), counts["gold"].max(), counts["predicted"].max()) + 1
        gold, predicted, right = (
            np.bincount(counts[side], weights, size)[1:] for side in ("gold", "predicted", "right")
        )
        occurs = gold + predicted > 0
        f1 = 2 * right / np.where(occurs, gold + predicted, 1)
        scores = {
            "accuracy": right.sum() / gold.sum(),
            "macro_f1": f1[occurs].mean(),
            "macro_recall": (right[gold > 0] / gold[gold > 0]).mean(),
        }
        if "f1_pn" in self.names():
            scores["f1_pn"] = f1[[self.codec.classes.indices[name] for name in POLAR]].mean()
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


def _same(gold: str, predicted: str | None) -> bool:
    return gold == predicted or _folded(gold) == _folded(predicted)


_folded = lru_cache(1024)(fold)
