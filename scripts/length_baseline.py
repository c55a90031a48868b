"""What a text's length alone scores, on an experiment's own splits or folds.

    python scripts/length_baseline.py experiment=cefr

A linear or logistic regression on the number of words and its logarithm.
"""

import sys

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.data.fields import Record
from polyhead.evaluation.scoring import Scorer, format_scores
from polyhead.training.splits import Splits


def features(records: list[Record]) -> np.ndarray:
    words = np.array([len(record["text"].split()) for record in records])
    return np.column_stack([words, np.log1p(words)])


def main() -> None:
    config = compose(TrainConfig, sys.argv[1:])
    splits = Splits.read(config)
    gold = splits.codec.fields()[-1].name
    rounds = [(splits.without(held, config.task), [row.record for row in held.values()]) for held in splits.folds]
    records, predicted = [], []
    for known, test in rounds or [(splits, splits.parts["test"].to_list())]:
        train = known.parts["train"].to_list()
        model = LinearRegression() if gold == "score" else LogisticRegression(max_iter=1000)
        model.fit(features(train), [record[gold] for record in train])
        records += test
        predicted += [{"prediction": {gold: value}} for value in model.predict(features(test)).tolist()]
    print(format_scores(Scorer(splits.codec)(records, predicted)))


if __name__ == "__main__":
    main()
