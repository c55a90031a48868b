"""What length alone and what n-grams score, on a complexity experiment's own splits or folds.

    python scripts/complexity_baselines.py experiment=cefr

Length: a linear or logistic regression on the number of words and its logarithm.
N-grams: an SVM or a ridge regression on the tf-idf of 1 to 2 words and 2 to 5 characters. Neither is tuned.
"""

import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.evaluation.scoring import Scorer, format_scores
from polyhead.training.splits import Splits


def lengths(texts: list[str]) -> np.ndarray:
    words = np.array([len(text.split()) for text in texts])
    return np.column_stack([words, np.log1p(words)])


def baselines(rated: bool) -> dict[str, Pipeline]:
    grams = make_union(TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)))
    return {
        "length": make_pipeline(
            FunctionTransformer(lengths), LinearRegression() if rated else LogisticRegression(max_iter=1000)
        ),
        "n-grams": make_pipeline(grams, Ridge() if rated else LinearSVC(C=0.3)),
    }


def main() -> None:
    config = compose(TrainConfig, sys.argv[1:])
    splits = Splits.read(config)
    gold = splits.codec.fields()[-1].name
    rounds = [(splits.without(held), [row.record for row in held.values()]) for held in splits.folds]
    for name, model in baselines(gold == "score").items():
        records, predicted = [], []
        for known, test in rounds or [(splits, list(splits.parts["test"]))]:
            train = {key: [record[key] for record in known.parts["train"]] for key in ("text", gold)}
            values = model.fit(train["text"], train[gold]).predict([record["text"] for record in test])
            records += test
            predicted += [{"prediction": {gold: value}} for value in values.tolist()]
        print(f"{name:8}", format_scores(Scorer(splits.codec)(records, predicted)))


if __name__ == "__main__":
    main()
