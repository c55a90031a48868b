from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

import numpy as np

from polyhead.data.fields import Record, fold
from polyhead.tasks.grading.codec import GradingCodec
from polyhead.tasks.score_metrics import ScoreMetrics, quadratic_kappa


class GradingMetrics(ScoreMetrics):
    def __init__(self, codec: GradingCodec) -> None:
        pass

    def names(self) -> list[str]:
        return [*super().names(), "mean_qwk"]

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, float]:
        """Where scales differ, the pooled scores flatter a model. `mean_qwk`, taken within each question, does not."""
        by_question = defaultdict(list)
        for record, *values in zip(records, *self.values(records, predictions), strict=True):
            by_question[fold(record.get("question"))].append(values)
        kappas = [quadratic_kappa(*np.array(values).T) for values in by_question.values()]
        return super().scores(records, predictions) | {"mean_qwk": mean(kappas)}
