"""Sentences with their complexity."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from statistics import mean

from polyhead.data.corpora.corpus import Corpus, letters_of, split_of
from polyhead.data.fields import Record

_SPLITS = ("train", "dev", "test")
_LEVELS = {"ELE": "elementary", "INT": "intermediate", "ADV": "advanced"}
Pair = tuple[Record, Record]


def _as_written(text: str) -> str:
    """Undo a tokeniser's spaces, which users' texts lack: "L' uomo ( sì ) ." becomes "L'uomo (sì)."."""
    return re.sub(r" (?=[.,;:!?%)]|'s\b|n't\b)|(?<=\() |(?<=[cdlmnt]') ", "", text.strip(), flags=re.IGNORECASE)


def _from_pairs(pairs: Iterable[Pair], split: str) -> Iterator[Record]:
    """Each sentence once, unless it has two labels. Those that any chain of pairs connects share a split."""
    labels: defaultdict[str, set[str]] = defaultdict(set)
    rows: dict[str, Record] = {}
    groups: dict[str, set[str]] = {}
    for pair in pairs:
        keys = [letters_of(row["text"]) for row in pair]
        for key, row in zip(keys, pair, strict=True):
            rows.setdefault(key, row)
            labels[key].add(row["label"])
        small, large = sorted((groups.setdefault(key, {key}) for key in keys), key=len)
        if small is not large:
            large |= small
            groups |= dict.fromkeys(small, large)
    for key, row in rows.items():
        if len(labels[key]) == 1 and split_of(min(groups[key]), dev=0.1, test=0.2) == split:
            yield row


def _paccss(corpus: Corpus, split: str) -> Iterator[Record]:
    """The file's own `label` only tells real pairs from random ones."""
    rows = (row for row in csv.DictReader(corpus.lines("PACCSS-IT-final.csv")) if row["label"] == "1")
    pairs = (
        (
            {"text": _as_written(row["Sentence_1"]), "label": "complex"},
            {"text": _as_written(row["Sentence_2"]), "label": "easy"},
        )
        for row in rows
    )
    return _from_pairs(pairs, split)


def _onestop(corpus: Corpus, split: str) -> Iterator[Record]:
    def pairs() -> Iterator[Pair]:
        for name in corpus.checksums:
            lines = [line for line in corpus.lines(name) if line.strip("*")]
            levels = [_LEVELS[level] for level in name.removesuffix(".txt").split("-")]
            for first, second in zip(lines[::2], lines[1::2], strict=True):
                yield {"text": first, "label": levels[0]}, {"text": second, "label": levels[1]}

    return _from_pairs(pairs(), split)


def _cefr(corpus: Corpus, split: str) -> Iterator[Record]:
    """The mean of two raters' levels, from 1 (A1) to 6 (C2)."""
    for part in ("Wikiauto", "SCoRE"):
        for text, *levels in (line.split("\t") for line in corpus.lines(f"CEFR-SP_{part}_{split}.txt") if line):
            yield {"text": _as_written(text), "score": mean(map(float, levels))}


def _brunato(corpus: Corpus, language: str) -> Iterator[Record]:
    """The mean of twenty ratings, from 1 to 7."""
    for row in csv.DictReader(corpus.lines(f"complexity_ds_{language}.csv")):
        ratings = [float(value) for name, value in row.items() if name.startswith("judgement")]
        yield {"id": row["ID"], "text": row["SENTENCE"], "score": mean(ratings)}


PACCSS = Corpus(
    folder="paccss-it-subset",
    url="https://raw.githubusercontent.com/MatteoBucc22/HLT_project/dbbd0c9238b4862e188ea3126414cb2447b0b5fa/src",
    checksums={
        "PACCSS-IT-final.csv": "e5cd2ecf2b8f90e25f4d5c5962d87c77e20991ebab7e9eb18d8a6cf53fc97c1c",
    },
    terms="Part of PaCCSS-IT (Brunato et al. 2016), whose pairs were mined and ordered automatically. No licence is stated.",
    splits={split: partial(_paccss, split=split) for split in _SPLITS},
)

ONESTOP = Corpus(
    folder="onestopenglish",
    url="https://raw.githubusercontent.com/nishkalavallabhi/OneStopEnglishCorpus/37f8db3945cd2f3cc0caafe45674147b224349be/Sentence-Aligned",
    checksums={
        "ADV-ELE.txt": "d2fb973aecb9a39a3e9f588d89ea9412a4ef32fcac7dae24ef7d94ab81812773",
        "ADV-INT.txt": "d4836924b53740eab5cf6a555ab7bd95627bcc7c8750bf8336533ee9897c8950",
        "ELE-INT.txt": "284eccf5916d8e50d9b2c80c3de2f4d30d936391c6c4c9010199c42988f2af2f",
    },
    terms="OneStopEnglish (Vajjala and Lučić 2018), rewritten by teachers. CC BY-SA 4.0.",
    splits={split: partial(_onestop, split=split) for split in _SPLITS},
)

CEFR = Corpus(
    folder="cefr-sp",
    url="https://raw.githubusercontent.com/yukiar/CEFR-SP/43738f774475ed7fc5c485137654307df7349021/CEFR-SP",
    checksums={
        "SCoRE/CEFR-SP_SCoRE_dev.txt": "693ecb9235eaf0f95f4118722c54d0b0e57f94e94fd962bda3c366a53434f3fe",
        "SCoRE/CEFR-SP_SCoRE_test.txt": "c272361239443952ab880d1bb7ab1ca8b5debbc5402bf880973b60f5d9fda6bd",
        "SCoRE/CEFR-SP_SCoRE_train.txt": "d98593b16b6ebaec5e7540aa2757d5ccfb733e35f8a2947a2b5e1066da6be0af",
        "Wiki-Auto/CEFR-SP_Wikiauto_dev.txt": "e5aaf45e7cba02ae6785716d12c799c1f73e08942d7e2ee36145fdc4bfb8dcf6",
        "Wiki-Auto/CEFR-SP_Wikiauto_test.txt": "edefde3a3686e9f6fea9c738fde6628ab8fc26a6b5797f75023a274d76cc278a",
        "Wiki-Auto/CEFR-SP_Wikiauto_train.txt": "f431fbeae144844c929ddff594ae7a7ac927469478a9b524738d81e7f2759c48",
    },
    terms="CEFR-SP (Arase, Uchida and Kajiwara 2022), rated by two English-teaching professionals. CC BY-SA 3.0 and CC BY-NC-SA 4.0.",
    splits={split: partial(_cefr, split=split) for split in _SPLITS},
)

BRUNATO_EN = Corpus(
    folder="brunato2018-complexity",
    url="https://raw.githubusercontent.com/Andrew-Wyn/augmenting_nlms_meco_data/727d9970ca96a2460ad0ee0d2059a6e2ee9a402e/complexity_data",
    checksums={
        "complexity_ds_it.csv": "8c49be7a4f00451483493377bce972772a59547f69343067a06787def47fecbf",
        "complexity_ds_en.csv": "497ed501ff64e10f1ff9fd76dcb4436fc7c1317874399c2644d15a81e8d1aacb",
    },
    terms="Rated by native speakers for Brunato et al. (2018). No licence is stated; the English is Wall Street Journal text.",
    splits={"all": partial(_brunato, language="en")},
)

BRUNATO_IT = replace(BRUNATO_EN, splits={"all": partial(_brunato, language="it")})
