"""Graded answers and essays."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

from polyhead.data.corpora.corpus import Corpus, split_of
from polyhead.data.fields import Record
from polyhead.data.grids import split_tabs

_ASAP_SCALES = {1: (2, 12), 2: (1, 6), 3: (0, 3), 4: (0, 3), 5: (0, 4), 6: (0, 4), 7: (0, 30), 8: (0, 60)}


def _mohler(corpus: Corpus) -> Iterator[Record]:
    """Two questions were set again in the last exam. They count with the assignment that first had them."""
    assignments: dict[str, str] = {}
    with corpus.file("mohler_dataset_edited.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield {
                "id": row["id"],
                "assignment": assignments.setdefault(row["question"], row["id"].partition(".")[0]),
                "question": row["question"],
                "reference": row["desired_answer"],
                "answer": row["student_answer"],
                "score": float(row["score_avg"]),
                "min_score": 0,
                "max_score": 5,
            }


def _task7(corpus: Corpus, folder: str) -> Iterator[Record]:
    """Each answer has its three-way `label`, and a `score` of 1 if it is correct."""
    with ZipFile(corpus.file("semeval-3way.zip")) as archive:
        for name in sorted(name for name in archive.namelist() if name.startswith(folder) and name.endswith(".xml")):
            root = ElementTree.fromstring(archive.read(name))
            question = root.findtext("questionText")
            references = [one.text for one in root.iter("referenceAnswer") if one.get("category", "BEST") == "BEST"]
            for answer in root.iter("studentAnswer"):
                yield {
                    "id": answer.get("id"),
                    "question": question,
                    "reference": references,
                    "first_reference": references[0],
                    "answer": answer.text,
                    "label": answer.get("accuracy"),
                    "score": int(answer.get("accuracy") == "correct"),
                }


def _essays(corpus: Corpus, split: str) -> Iterator[Record]:
    for prompt, (low, high) in _ASAP_SCALES.items():
        header, *rows = (split_tabs(line, width=99) for line in corpus.lines(f"{prompt}/test.tsv") if line)
        for row in (dict(zip(header, cells, strict=False)) for cells in rows):
            if split_of(row["essay_id"], dev=0.1, test=0.2) == split:
                essay = {"id": row["essay_id"], "question": f"Prompt {prompt}", "answer": row["essay"]}
                yield essay | {"score": float(row["domain1_score"]), "min_score": low, "max_score": high}


MOHLER = Corpus(
    folder="mohler",
    url="https://raw.githubusercontent.com/gsasikiran/Comparative-Evaluation-of-Pretrained-Transfer-Learning-Models-on-ASAG/7ada1c2d2e312e7c11cb5bb895c3f8630dae007d/comparative_evaluation_on_mohler_dataset/dataset",
    checksums={
        "mohler_dataset_edited.csv": "6a5b1656bc942559f3610e75b201e1e7be1a82e508590288c4ac13a4d35d3943",
    },
    terms="Graded by two people for Mohler, Bunescu and Mihalcea (2011); copy by Gaddipati et al. No licence is stated.",
    splits={"all": _mohler},
)

SCIENTSBANK = Corpus(
    folder="semeval2013-task7",
    url="https://raw.githubusercontent.com/myrosia/semeval-2013-task7/5157c69f914e8c581045c03e98f96398d40a91b8",
    checksums={
        "semeval-3way.zip": "783223ff624a70a5e6435fd49798b88d87d89d362d943695003a3e9f4060dbff",
    },
    terms="SemEval-2013 task 7 (Dzikovska et al.), labelled by its organisers. CC BY-SA.",
    splits={
        "train": partial(_task7, folder="training/3way/sciEntsBank/"),
        **{
            f"unseen_{what}": partial(_task7, folder=f"test/3way/sciEntsBank/test-unseen-{what}/")
            for what in ("answers", "questions", "domains")
        },
    },
)

BEETLE = replace(
    SCIENTSBANK,
    splits={
        "train": partial(_task7, folder="training/3way/beetle/"),
        **{
            f"unseen_{what}": partial(_task7, folder=f"test/3way/beetle/test-unseen-{what}/")
            for what in ("answers", "questions")
        },
    },
)

ASAP = Corpus(
    folder="asap-aes",
    url="https://raw.githubusercontent.com/robert1ridley/cross-prompt-trait-scoring/981ec606f039c5b3ee163b5b474e4329d9ebbd17/data/PAES-data",
    checksums={
        "1/test.tsv": "8c95f55f8267f47fd3dee8ee2c1a85e7c4eddc0db26436f9dd625a27c940fee4",
        "2/test.tsv": "15013a7860e4f753cbfab33688774d6d878aaf8101dc052c6fb1478b4e0be228",
        "3/test.tsv": "f2175a51940ec7700946c7b96d4a2e0d235689b82c38d59117faefb64cfdd794",
        "4/test.tsv": "6ccebbe8db12b1947b0b727079893ba77efc3b18e71f0265654c1b3ceeb321d0",
        "5/test.tsv": "9a8b630b910357b976816c0e415e6f87544947181b595868c0895b6074ec6b53",
        "6/test.tsv": "3ef082631f913e931c893a7593058833e2716e1991d3f9afd3ee7f7fefa5ff1a",
        "7/test.tsv": "955f8778568b47d214bd3f7b7d85621f11aa16af23c078e0d49b6e114ef2cdac",
        "8/test.tsv": "ec87eaee0727d0a3189ca37f6392d113559de87655c771d909b98d10d1badd74",
    },
    terms="The Hewlett Foundation's ASAP essays (2012), scored by its raters; copy by Ridley et al. No licence is stated.",
    splits={split: partial(_essays, split=split) for split in ("train", "dev", "test")},
)
