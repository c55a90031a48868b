"""DECORATE (Melville and Mooney 2003): trees made to differ by made-up rows whose labels oppose the ensemble's."""

from typing import Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from polyhead.arrays import Array

MEMBERS, TRIES = 15, 50


class Decorate:
    """For two classes, and features that take few values."""

    def fit(self, rows: Array, labels: Array) -> Self:
        rng = np.random.default_rng(0)
        self.trees = [tree().fit(rows, labels)]
        error = self._error(rows, labels)
        for _ in range(TRIES):
            if len(self.trees) == MEMBERS:
                break
            made_up = np.column_stack([rng.choice(column, len(rows)) for column in rows.T])
            opposed = rng.random(len(rows)) > self.predict_proba(made_up)[:, 1]
            self.trees.append(tree().fit(np.vstack([rows, made_up]), np.append(labels, opposed)))
            if (tried := self._error(rows, labels)) <= error:
                error = tried
            else:
                self.trees.pop()
        return self

    def predict_proba(self, rows: Array) -> Array:
        return np.mean([tree.predict_proba(rows) for tree in self.trees], 0)

    def _error(self, rows: Array, labels: Array) -> float:
        return float(np.mean((self.predict_proba(rows)[:, 1] > 0.5) != labels))


def tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5, random_state=0)
