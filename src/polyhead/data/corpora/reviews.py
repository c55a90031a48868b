"""Reviews with opinion targets, or with summaries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath

from polyhead.data.annotated import read_bing_liu, read_semeval_xml
from polyhead.data.corpora.corpus import Corpus, place_of
from polyhead.data.fields import Record

REVIEW_LINES = 60


def _sentences(corpus: Corpus, name: str) -> Iterator[Record]:
    return (row for _, row in read_semeval_xml(corpus.file(name)))


def _topics(corpus: Corpus, split: str) -> Iterator[Record]:
    """Ten topics are dev."""
    topics, summaries = corpus.texts("*.txt.data", "cp1252"), corpus.texts("*.gold", "cp1252")
    names = sorted((name.removesuffix(".txt.data") for name in topics), key=place_of)
    for name in names[:10] if split == "dev" else names[10:]:
        reviews = [line.strip() for line in topics[f"{name}.txt.data"].split("\n") if line.strip()]
        own = [text.strip() for file, text in summaries.items() if file.startswith(f"{name}.")]
        yield {"topic": name, "reviews": reviews, "summaries": own}


def _products(corpus: Corpus) -> Iterator[Record]:
    for path in map(PurePosixPath, corpus.checksums):
        yield from (row | {"product": path.stem} for _, row in read_bing_liu(corpus.lines(path.name)))


def _reviews(corpus: Corpus) -> Iterator[Record]:
    """Two products do not mark where reviews begin, so a review is also cut after `REVIEW_LINES` lines."""
    for path in map(PurePosixPath, corpus.checksums):
        lines = corpus.lines(path.name)
        edges = [0, *(index for index, line in enumerate(lines) if line.startswith("[t]")), len(lines)]
        for first, stop in pairwise(edges):
            for start in range(first, stop, REVIEW_LINES):
                review: Record = {"product": path.stem, "text": "", "spans": [], "implied": []}
                for _, row in read_bing_liu(lines[start : min(start + REVIEW_LINES, stop)]):
                    at = len(review["text"])
                    for name in row.keys() - {"text"}:
                        review[name] += [s | {"start": s["start"] + at, "end": s["end"] + at} for s in row[name]]
                    review["text"] += row["text"] + "\n"
                if review["text"]:
                    yield review


LAPTOP_14 = Corpus(
    folder="semeval2014-absa",
    url="https://raw.githubusercontent.com/fani-lab/LADy/9fa0d61227e1188f21f79779325358c24325b2b6/data/raw/semeval/SemEval-14",
    checksums={
        "Laptop_Train_v2.xml": "efec2ed73b4efb83b47c697114d800149c558118884afa80362a6e975ba7248c",
        "Laptops_Test_Gold.xml": "aa3a30c9dd7e0eacf9b69e898eb4118a36c1b4f391a30a08dfc41a38d8b8745b",
        "Restaurants_Test_Gold.xml": "f21509cfa37e16534cd5b2da043be487355b64ef48fe8d6aaacaeca6b49cc0fb",
        "Restaurants_Train_v2.xml": "223601da1bded6caa4ef9cf91a7007578141ca6d8ed50d5a5c217565f89d2fc5",
    },
    terms="SemEval-2014 task 4 (Pontiki et al.), labelled by its organisers. This copy is CC BY-NC-SA 4.0.",
    splits={
        "train": partial(_sentences, name="Laptop_Train_v2.xml"),
        "test": partial(_sentences, name="Laptops_Test_Gold.xml"),
    },
)

RESTAURANT_14 = replace(
    LAPTOP_14,
    splits={
        "train": partial(_sentences, name="Restaurants_Train_v2.xml"),
        "test": partial(_sentences, name="Restaurants_Test_Gold.xml"),
    },
)

BING_LIU_9 = Corpus(
    folder="bingliu-9products",
    url="https://raw.githubusercontent.com/nltk/nltk_data/5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora",
    checksums={
        "product_reviews_2.zip!product_reviews_2/Canon_PowerShot_SD500.txt": "0e4da2c0feccf99bde4a9e9351dd634ce0bb79d3af77a0180e595f41f9da3dd7",
        "product_reviews_2.zip!product_reviews_2/Canon_S100.txt": "93cba735ea9d5ee405fd5f470e5d4255ac1187eb7d158b45e3cc998e35c05df7",
        "product_reviews_2.zip!product_reviews_2/Diaper_Champ.txt": "ab10b4909545782942201165e91c703b0f3473d265bd9d16aff8b47331ec06e2",
        "product_reviews_2.zip!product_reviews_2/Hitachi_router.txt": "e42a95ee3117637b680602e818291dedc5e48995085fe05351b841e8630f5166",
        "product_reviews_2.zip!product_reviews_2/Linksys_Router.txt": "14ad013914d0e06c576ca706721e8dad5fbc3dac1b86de934c1c0c512085c2b2",
        "product_reviews_2.zip!product_reviews_2/MicroMP3.txt": "a36463e372213ada81d06bb16eee4c3784a75f88c8c6449b1f06385b210d5374",
        "product_reviews_2.zip!product_reviews_2/Nokia_6600.txt": "25eb0aaefbd2eed394e4ce49b0d37aa6c84d5fea393f5a0de053f75e0b95af96",
        "product_reviews_2.zip!product_reviews_2/ipod.txt": "156c150a8bdd25007d27362eb883426961bc0849cfdd88ed2b47dd16befbb921",
        "product_reviews_2.zip!product_reviews_2/norton.txt": "85ca4eadc0f74386092678c237bd1ea8532b1a6493845c281c61af4f1eeeff3a",
    },
    terms="Labelled by Ding, Liu and Yu (2008). CC BY 4.0, copyright Bing Liu.",
    splits={"all": _products},
)

BING_LIU_9_REVIEWS = replace(BING_LIU_9, splits={"all": _reviews})

OPINOSIS = Corpus(
    folder="opinosis",
    url="https://raw.githubusercontent.com/kavgan/opinosis-summarization/7e351ea7cc38402134fded1e157710e12692c978",
    checksums={
        "OpinosisDataset1.0_0.zip!topics/*.txt.data": "b8de4aedfb50da360ab5548fb4030f05a45aef9665d9d22211d48d42c115c32b",
        "OpinosisDataset1.0_0.zip!summaries-gold/*/*.gold": "0aa682400e0a17480fef700814bd4ba4eee84060858ac26f68bfc9b38364ebef",
    },
    terms="Opinosis (Ganesan, Zhai and Han 2010), with summaries by crowd workers. Apache 2.0.",
    splits={split: partial(_topics, split=split) for split in ("dev", "test")},
)
