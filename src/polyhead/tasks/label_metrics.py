"""Scoring one label for each record."""

from collections.abc import Sequence

from sklearn.metrics import accuracy_score, f1_score, recall_score

from polyhead.data.fields import Record
from polyhead.tasks.labels import Labels

NO_LABEL = -1  # the prediction for an empty text: always wrong


class LabelMetrics:
    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.polar = [labels.indices[name] for name in ("positive", "negative") if name in labels.indices]

    def names(self) -> list[str]:
        return ["macro_f1", "accuracy", "macro_recall", *["f1_pn"] * (len(self.polar) == 2)]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[int], list[int]]:
        def indices(rows: Sequence[Record]) -> list[int]:
            return [NO_LABEL if row["label"] is None else self.labels.index(row["label"]) for row in rows]

        return indices(records), indices(predictions)

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, float]:
        gold, predicted = self.values(records, predictions)

        def macro_f1(labels: list[int]) -> float:
            return f1_score(gold, predicted, labels=labels, average="macro", zero_division=0)

        scores = {
            "accuracy": accuracy_score(gold, predicted),
            "macro_f1": macro_f1(sorted({*gold, *predicted} - {NO_LABEL})),
            "macro_recall": recall_score(gold, predicted, labels=sorted(set(gold)), average="macro"),
        }
        if "f1_pn" in self.names():
            scores["f1_pn"] = macro_f1(self.polar)
        return {name: float(score) for name, score in scores.items()}
