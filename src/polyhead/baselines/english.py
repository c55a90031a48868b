"""NLTK's data, and English text as tagged sentences."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import nltk

from polyhead.errors import PolyheadError
from polyhead.text.words import sentence_starts, word_offsets

PACKAGES = {
    "averaged_perceptron_tagger_eng": "taggers/averaged_perceptron_tagger_eng/",
    "brown": "corpora/brown/",
    "indian": "corpora/indian/",
    "opinion_lexicon": "corpora/opinion_lexicon/",
    "vader_lexicon": "sentiment/vader_lexicon/vader_lexicon.txt",
    "wordnet": "corpora/wordnet/",
}


class Word(NamedTuple):
    form: str
    """In lower case."""
    tag: str
    start: int
    end: int


@cache
def data(package: str) -> Any:
    """Where the package is. Nothing is downloaded unasked."""
    try:
        return nltk.data.find(PACKAGES[package])
    except LookupError:
        raise PolyheadError(f"NLTK has no {package}. Run: python -m nltk.downloader {' '.join(PACKAGES)}") from None


def corpus(package: str) -> Any:
    data(package)
    return getattr(nltk.corpus, package)


@cache
def tagger() -> Any:
    data("averaged_perceptron_tagger_eng")
    return nltk.PerceptronTagger()


def sentences(text: str, own_tagger: Any = None) -> list[list[Word]]:
    starts, ends = word_offsets(text)
    forms = [text[start:end].replace("\u2019", "'") for start, end in zip(starts, ends, strict=True)]
    found = []
    for first, stop in pairwise([*sentence_starts(text, ends), len(ends)] if ends else []):
        tagged = (own_tagger or tagger()).tag(forms[first:stop])
        found.append([Word(form.lower(), tag, starts[at], ends[at]) for at, (form, tag) in enumerate(tagged, first)])
    return found


@cache
def general_text() -> tuple[Counter[str], int]:
    """In how many of the Brown corpus's sentences each word stands, and how many sentences there are."""
    lines = [line for line in corpus("brown").raw().lower().split("\n") if line.strip()]
    return Counter(word for line in lines for word in set(re.findall(r"(\S+)/\S+", line))), len(lines)
