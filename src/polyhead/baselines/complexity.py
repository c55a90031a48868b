"""The classifiers that DeepEva was measured against, and length alone. They work in any language, and are not tuned."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from polyhead.arrays import Array
from polyhead.baselines.labels import as_labels
from polyhead.data.fields import Record
from polyhead.tasks.complexity.codec import ComplexityCodec
from polyhead.tasks.complexity.settings import ComplexitySettings
from polyhead.tasks.scales import Scale


def rate(build: Callable[[bool], Any], train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    codec = ComplexityCodec.fit(ComplexitySettings(), train)
    gold = [codec.classes.parse(record["label"]) if codec.labels else record["score"] for record in train]
    model = build(bool(codec.labels)).fit([record["text"] for record in train], gold)
    found = model.predict([record["text"] for record in records]).tolist()
    if codec.labels:
        return as_labels(records, found, codec.labels)
    scale = Scale(*codec.scale)
    return [
        {"score": scale.score(scale.share(score))} if record["text"] else codec.empty(record)
        for record, score in zip(records, found, strict=True)
    ]


def _lengths(texts: Sequence[str]) -> Array:
    words = np.array([len(text.split()) for text in texts])
    return np.column_stack([words, np.log1p(words)])


def _surface(texts: Sequence[str]) -> Array:
    def measures(text: str) -> list[float]:
        words = re.findall(r"\w+", text.lower()) or [""]
        sizes = np.array(list(map(len, words)))
        marks = [len(re.findall(pattern, text)) for pattern in (r",", r"[^\w\s]", r"\d", r"\b[A-Z]")]
        return [
            len(text),
            len(words),
            sizes.mean(),
            int(sizes.max()),
            int((sizes > 6).sum()),
            len(set(words)) / len(words),
            *marks,
        ]

    return np.array(list(map(measures, texts)))


def _length(labels: bool) -> Any:
    model = linear_model.LogisticRegression(max_iter=1000) if labels else linear_model.LinearRegression()
    return make_pipeline(FunctionTransformer(_lengths), model)


def _svm(labels: bool) -> Any:
    grams = make_union(TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)))
    squared = partial(svm.LinearSVR, loss="squared_epsilon_insensitive")
    return make_pipeline(grams, (svm.LinearSVC if labels else squared)(C=0.3, random_state=0))


def _trees(classifier: Any, regressor: Any, labels: bool) -> Any:
    features = make_union(FunctionTransformer(_surface), CountVectorizer(max_features=300, token_pattern=r"\w+"))
    return make_pipeline(features, (classifier if labels else regressor)(random_state=0))


_MODELS: dict[str, Callable[[bool], Any]] = {
    "length": _length,
    "svm": _svm,
    "boosting": partial(_trees, ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor),
    "forest": partial(
        _trees, ensemble.RandomForestClassifier, partial(ensemble.RandomForestRegressor, max_features=0.1)
    ),
}
METHODS = {name: (partial(rate, build), True) for name, build in _MODELS.items()}
