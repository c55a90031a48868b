"""Text quality: how specific a sentence is, and how well a document is organised."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from polyhead.data.corpora.corpus import Corpus
from polyhead.data.corpora.documents import GUM, gum_files
from polyhead.data.fields import Record

_DOMAINS = ("twitter", "yelp", "movie")
PASSAGE, SHUFFLES = 4, {"dev": 5, "test": 20}


def _rated(corpus: Corpus, domains: Sequence[str]) -> Iterator[Record]:
    """The mean of the crowd's ratings, from 1 to 5."""
    for domain in domains:
        for text, score in zip(corpus.lines(f"{domain}s.txt"), corpus.lines(f"{domain}v.txt"), strict=True):
            if score:
                yield {"text": text, "score": float(score), "domain": domain}


def _shuffled(corpus: Corpus, split: str) -> Iterator[Record]:
    """Dev and test have each whole document and shuffles of it. Train has every run of a few sentences, of both."""
    for name, conllu in gum_files(corpus, split).items():
        sentences, rng = re.findall(r"^# text = (.*)", conllu, re.MULTILINE), Random(name)
        shuffles = [("shuffled", rng.sample(sentences, len(sentences))) for _ in range(SHUFFLES.get(split, 1))]
        size = PASSAGE if split == "train" else len(sentences)
        for label, order in [("ordered", sentences), *shuffles]:
            for start in range(len(order) - size + 1):
                yield {"document": name, "text": " ".join(order[start : start + size]), "label": label}


SPECIFICITY = Corpus(
    folder="specificity-ko2019",
    url="https://raw.githubusercontent.com/wjko2/Domain-Agnostic-Sentence-Specificity-Prediction/36f8e835e9dc6087d5b6763accf302db175947b1/dataset/data",
    checksums={
        "twitters.txt": "6fff155d8313eadaf03de30d9c9986c74430fd7785f9555ceb61fe4345984dea",
        "twitterv.txt": "393daae137d1a04312ef8c71a0b9b6a3ed920b64c7c1d8a9d4920cadb545be33",
        "yelps.txt": "fdb519e84b85065416098e499a709b780f33a4a0b9ddaa293a6531fc269666b3",
        "yelpv.txt": "8e2a958a8f86c881046a5ec02c78a15e946d578bfea721555d978347cc00379f",
        "movies.txt": "32502bfac5169c2c71bc77ae9451ae04ad62c1725cdd2f6939406ab9152f8811",
        "moviev.txt": "1265def85fafe1429a4d36b6f51ce36c99107c2def3db490062ea3e8d91e55ba",
    },
    terms="Rated by crowd workers for Ko, Durrett and Li (2019). No licence is stated.",
    splits={"all": partial(_rated, domains=_DOMAINS)} | {name: partial(_rated, domains=[name]) for name in _DOMAINS},
)

GUM_SHUFFLED = replace(GUM, splits={split: partial(_shuffled, split=split) for split in GUM.splits})
