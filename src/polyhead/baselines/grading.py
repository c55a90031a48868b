"""An answer's likeness to its reference: the Dice score over words that WordNet matches, or a tf-idf cosine."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import nltk
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from polyhead.arrays import Array
from polyhead.baselines.english import Word, corpus, sentences
from polyhead.data.fields import Record
from polyhead.errors import require
from polyhead.tasks.grading.scales import USUAL, fit_scales, scale_of

PRONOUNS = {"it", "its", "they", "them", "their"}
PARTS = {"N": "n", "V": "v", "J": "a", "R": "r"}
MATCHING = 0.8
"""The similarity from which two words match."""
Pair = tuple[str, str, str]
"""A question, a reference and an answer."""
stem = cache(nltk.PorterStemmer().stem)


class Term(NamedTuple):
    stem: str
    sense: Any


def grade(likeness: Callable[[list[Pair]], Array], train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """The likeness is the share of the scale. With training rows, a straight line is fitted between the two."""
    everyone = [*train, *records]
    require(
        all(r.get("reference") or not r["answer"] for r in everyone), "this baseline needs a reference for each answer."
    )
    owners = [index for index, record in enumerate(everyone) for _ in record.get("reference") or []]
    pairs = [
        (r.get("question") or "", reference, r["answer"]) for r in everyone for reference in r.get("reference") or []
    ]
    best: Array = np.zeros(len(everyone))
    np.maximum.at(best, owners, likeness(pairs) if pairs else [])
    scales, shares = fit_scales(train) if train else {USUAL: [0.0, 1.0]}, best[len(train) :]
    if np.any(best[: len(train)] != best[0]):
        gold = [scale_of(record, scales).share(record["score"]) for record in train]
        shares = np.polyval(np.polyfit(best[: len(train)], gold, 1), shares)
    predictions = []
    for record, share in zip(records, shares, strict=True):
        scale = scale_of(record, scales)
        found = {"score": scale.score(share)} if record["answer"] else {"score": scale.low, "empty": True}
        predictions.append(found | {"max_score": scale.high})
    return predictions


def _cosines(pairs: list[Pair]) -> Array:
    _, references, answers = zip(*pairs, strict=True)
    vectorizer = TfidfVectorizer(analyzer=_stems).fit(["text", *dict.fromkeys(references + answers)])
    return np.asarray(vectorizer.transform(references).multiply(vectorizer.transform(answers)).sum(1)).ravel()


def _stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"\w+", text.lower()) if word not in ENGLISH_STOP_WORDS]


def _dice_scores(pairs: list[Pair]) -> Array:
    return np.array(
        [_dice(_terms(reference, question), _terms(answer, question)) for question, reference, answer in pairs]
    )


def _dice(ours: list[Term], theirs: list[Term]) -> float:
    if not (ours and theirs):
        return 0.0
    matches = np.array([[a.stem == b.stem or _similar(a.sense, b.sense) for b in theirs] for a in ours])
    return 2 * matches[linear_sum_assignment(matches, maximize=True)].sum() / (len(ours) + len(theirs))


@lru_cache(1 << 16)
def _terms(text: str, question: str) -> list[Term]:
    """The content words, once each. A pronoun stands for the noun before it, which may be the question's last."""
    noun = next((word for word in reversed(_words(question)) if word.tag.startswith("NN")), None)
    words = []
    for word in _words(text):
        noun = word if word.tag.startswith("NN") else noun
        words.append(noun if noun and word.form in PRONOUNS else word)
    content = {stem(w.form): w for w in words if w.form[0].isalnum() and w.form not in ENGLISH_STOP_WORDS}
    context = {*content, *_stems(question)}
    return [Term(own, _lesk(word, context - {own})) for own, word in content.items()]


def _words(text: str) -> list[Word]:
    return [word for sentence in sentences(text) for word in sentence]


def _lesk(word: Word, context: set[str]) -> Any:
    """The sense whose gloss, with those of its neighbours, shares most with the context (Banerjee and Pedersen)."""
    senses = _senses(word.form, PARTS[word.tag[0]]) if word.tag[0] in PARTS else []
    return max(senses, key=lambda sense: len(_signature(sense) & context), default=None)


@cache
def _senses(form: str, part: str) -> list[Any]:
    return corpus("wordnet").synsets(form, part)


@cache
def _signature(sense: Any) -> set[str]:
    near = [sense, *sense.hypernyms(), *sense.hyponyms(), *sense.part_meronyms(), *sense.similar_tos()]
    return set(_stems(" ".join(f"{one.definition()} {' '.join(one.lemma_names())}" for one in near)))


@cache
def _ancestors(sense: Any) -> dict[Any, int]:
    """Each with its depth, from 1."""
    return {above: depth for path in sense.hypernym_paths() for depth, above in enumerate(path, 1)}


def _similar(one: Any, other: Any) -> bool:
    """Wu and Palmer's measure. NLTK's own walks the hierarchy anew for each pair, and is many times slower."""
    if one is None or other is None:
        return False
    ours, theirs = _ancestors(one), _ancestors(other)
    shared = max((min(ours[above], theirs[above]) for above in ours.keys() & theirs.keys()), default=0)
    return 2 * shared >= MATCHING * (ours[one] + theirs[other])


METHODS = {"wordnet": (partial(grade, _dice_scores), False), "tfidf": (partial(grade, _cosines), False)}
