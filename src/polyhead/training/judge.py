"""Scoring a run's model on a split, and the metric that chooses among its models."""

from collections.abc import Mapping, Sequence
from typing import Any

from polyhead.data.fields import Record
from polyhead.data.sources import Row
from polyhead.errors import require, suggest
from polyhead.evaluation.confidence import fit_calibration
from polyhead.evaluation.scoring import Scorer
from polyhead.serving.predictor import Predictor
from polyhead.tasks.codec import lasting
from polyhead.tasks.metrics import merit
from polyhead.training.splits import Splits

JOINT = "joint"
FEW_ROWS = 50


class Judge:
    """With several heads, the weighted mean of their own metrics chooses. An error, such as RMSE, counts negatively."""

    def __init__(self, heads: Sequence[Splits]) -> None:
        kept = lasting({splits.name: splits.codec for splits in heads})
        self.heads = heads = [splits for splits in heads if splits.name in kept]
        self.calibration: dict[str, list[float]] = {}
        """From the latest dev predictions."""
        self.scorers = {splits.name: Scorer(splits.codec, splits.config.metrics) for splits in heads}
        for splits in heads:
            task, known = splits.config.task, self.scorers[splits.name].metrics.names()
            self.metric = task.metric = task.metric or known[0]
            require(task.metric in known, f"task.metric cannot be '{task.metric}' here. {suggest(task.metric, known)}")
        if len(heads) > 1:
            self.metric = JOINT
        few = all(splits.held_out and len(splits.parts["dev"]) < FEW_ROWS for splits in heads if "dev" in splits.parts)
        self.chooser = None if few else self.metric
        """On a few held-out rows, the best score is mostly luck, and the last weights are a better bet."""

    def __call__(self, predictor: Predictor, split: str) -> dict[str, Any]:
        scores: dict[str, dict[str, Any]] = {splits.name: {} for splits in self.heads}
        merits = weights = 0.0
        for splits in self.heads:
            if split in splits.parts:
                task, records = splits.config.task, list(splits.parts[split])
                predicted = list(predictor.only(task.name).stream(Row(record, record) for record in records))
                scores[task.name] = self.scorers[task.name](records, predicted)
                if split == "dev":
                    self.calibrate(task.name, records, predicted)
                    require(
                        task.metric in scores[task.name],
                        f"{task.metric} needs data.group, with mixed labels.",
                    )
                merits += task.weight * merit(scores[task.name], task.metric or "")
                weights += task.weight
        return ({JOINT: merits / weights} if weights and len(scores) > 1 else {}) | named(scores)

    def calibrate(self, head: str, records: Sequence[Record], predicted: Sequence[Record]) -> None:
        found = fit_calibration(self.scorers[head].metrics, records, [row["prediction"] for row in predicted])
        others = {name: own for name, own in self.calibration.items() if name != head}
        self.calibration = others | ({head: found} if found else {})


def named(by_head: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """One flat table. With several heads, its keys are `head.key`."""
    prefixes = {head: f"{head}." * (len(by_head) > 1) for head in by_head}
    return {prefixes[head] + key: value for head, own in by_head.items() for key, value in own.items()}
