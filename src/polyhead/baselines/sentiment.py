"""The lexicon, the SVM and the hybrid of Jha and Khurana (2013)."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from sklearn.feature_extraction import DictVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import LinearSVC

from polyhead.baselines.english import tagger
from polyhead.baselines.labels import as_labels
from polyhead.baselines.lexicon import Reading, read
from polyhead.data.fields import Record, fold
from polyhead.errors import require
from polyhead.tasks.labels import count_classes

POSITIVE, NEGATIVE, NEUTRAL = LABELS = "positive", "negative", "neutral"
TAGS = ("NN", "VBG", "CD", "JJ", "CC", "RB")
FREQUENT = 1000
CLEAR, CONFIDENT = 2.0, 4.0
"""The lexicon score that makes a tweet polar, and the one at which the hybrid does not ask the SVM."""


def _polarity(score: float, threshold: float) -> str | None:
    return None if abs(score) < threshold else POSITIVE if score > 0 else NEGATIVE


def _by_sum(tweet: Reading) -> str:
    return _polarity(tweet.plain, CLEAR) or NEUTRAL


def _by_cues(tweet: Reading) -> str:
    cues = [(sum(tweet.emoticons), 1), (tweet.hashtags, CLEAR), (tweet.adjusted, CLEAR)]
    return next(filter(None, (_polarity(*cue) for cue in cues)), NEUTRAL)


def by_rule(rule: Callable[[Reading], str], train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    return as_labels(records, [rule(read(record["text"])) for record in records], sorted(LABELS))


def by_svm(train: Sequence[Record], records: Sequence[Record], hybrid: bool) -> list[Record]:
    names = {fold(name): name for name in count_classes(record["label"] for record in train)}
    require(not hybrid or names.keys() >= {POSITIVE, NEGATIVE}, "the hybrid needs the labels positive and negative.")
    known, new = ([read(record["text"]) for record in part] for part in (train, records))
    frequent = {gram for gram, _ in Counter(gram for tweet in known for gram in _grams(tweet)).most_common(FREQUENT)}
    features = partial(_features, frequent=frequent, hybrid=hybrid)
    model = make_pipeline(DictVectorizer(), MaxAbsScaler(), LinearSVC(C=0.03, random_state=0))
    model.fit(map(features, known), [fold(record["label"]) for record in train])
    found = model.predict(map(features, new))
    if hybrid:
        sure = (_polarity(sum(tweet.emoticons), 1) or _polarity(tweet.adjusted, CONFIDENT) for tweet in new)
        found = [ruled or learned for ruled, learned in zip(sure, found, strict=True)]
    return as_labels(records, [names[label] for label in found], list(names.values()))


def _grams(tweet: Reading) -> list[str]:
    words = [f"not:{word}" if negated else word for word, negated in zip(tweet.words, tweet.negated, strict=True)]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def _features(tweet: Reading, frequent: set[str], hybrid: bool) -> dict[str, float]:
    tags = [tag for _, tag in tagger().tag(tweet.words)]
    found: dict[str, float] = {f"gram {gram}": 1 for gram in _grams(tweet) if gram in frequent}
    found |= {name: sum(tag.startswith(name) for tag in tags) for name in TAGS}
    found |= {f"emoticon {sign}": 1 for sign in tweet.emoticons} | {f"last {tweet.ends_in_emoticon}": 1}
    found["negations"] = sum(now > before for before, now in pairwise([False, *tweet.negated]))
    if hybrid:  # the SVM also gets what the first two steps found
        found |= {f"lexicon {round(max(min(tweet.adjusted, CONFIDENT), -CONFIDENT))}": 1, f"cues {_by_cues(tweet)}": 1}
    return found


METHODS = {
    "words": (partial(by_rule, _by_sum), False),
    "lexicon": (partial(by_rule, _by_cues), False),
    "svm": (partial(by_svm, hybrid=False), True),
    "hybrid": (partial(by_svm, hybrid=True), True),
}
