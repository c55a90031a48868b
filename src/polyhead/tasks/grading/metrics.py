from collections.abc import Sequence
from functools import cache

import numpy as np

from polyhead.arrays import Array, cut
from polyhead.data.fields import Record, fold
from polyhead.tasks.metrics import Counts
from polyhead.tasks.score_metrics import ScoreMetrics, in_steps, moments, quadratic_kappa


class GradingMetrics(ScoreMetrics):
    """Where scales differ, the pooled scores flatter a model. `mean_qwk`, taken within each question, does not."""

    def names(self) -> list[str]:
        return [*super().names(), "mean_qwk"]

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        numbers: dict[str, int] = {}
        number = cache(lambda question: numbers.setdefault(fold(question), len(numbers)))
        questions = np.array([number(record.get("question")) for record in records])
        gold, predicted = (np.array(side, float) for side in self.values(records, predictions))
        for rows in cut(questions.argsort(), np.bincount(questions).tolist()):
            predicted[rows] = in_steps(gold[rows], predicted[rows])
        within = np.asfortranarray(moments(gold - gold.mean(), predicted - gold.mean()))
        return super().counts(records, predictions) | {"questions": questions, "within": within}

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        questions = counts["questions"]
        sums = np.stack([np.bincount(questions, weights * column) for column in counts["within"].T], 1)
        there = sums[:, 0] > 0
        times = sums[there, 0] / np.bincount(questions)[there]  # a question that is drawn twice counts twice
        mean = np.average(quadratic_kappa(sums[there]), weights=times)
        return super().summarise(counts, weights) | {"mean_qwk": float(mean)}
