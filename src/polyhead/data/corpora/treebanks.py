"""Universal Dependencies treebanks, for parts of speech."""

from collections.abc import Iterator
from functools import partial

from polyhead.data.corpora.corpus import Corpus
from polyhead.data.fields import Record
from polyhead.data.treebank import read_sentences

_TERMS = "ParTUT (Bosco and Sanguinetti, University of Turin), from Universal Dependencies. CC BY-NC-SA 4.0."


def _sentences(corpus: Corpus, split: str) -> Iterator[Record]:
    name = next(name for name in corpus.checksums if name.endswith(f"-{split}.conllu"))
    return (row for _, row in read_sentences(corpus.lines(name)))


_SPLITS = {split: partial(_sentences, split=split) for split in ("train", "dev", "test")}

PARTUT_EN = Corpus(
    folder="ud-en-partut",
    url="https://raw.githubusercontent.com/UniversalDependencies/UD_English-ParTUT/bd9434bf851c0f33b883efaac57c00c25aab296a",
    checksums={
        "en_partut-ud-train.conllu": "d7f3fa31fd8a6536e5c1ddcf37911621e77b6d37e20e73dbad1f8fc65e56ef84",
        "en_partut-ud-dev.conllu": "f52fe2eeedcbb916516a7cabaeda89a618e3832ade19750e30b4f514865cdb86",
        "en_partut-ud-test.conllu": "fdc9c5a5fd95f9b426b98cbe43fecad011cd4c33f9bf211d4673d060ee9d0e96",
    },
    terms=_TERMS,
    splits=_SPLITS,
)

PARTUT_IT = Corpus(
    folder="ud-it-partut",
    url="https://raw.githubusercontent.com/UniversalDependencies/UD_Italian-ParTUT/5fcc2b37885c8609f2301358f55b18a62f90242b",
    checksums={
        "it_partut-ud-train.conllu": "576ecef59bedbd740c6c8744af25726d5d279afac3555fa6a37c50ec7db1324d",
        "it_partut-ud-dev.conllu": "c6542e547447df403e54f314a61ec9f4a5e1e0d770dbcbdedb5ea8edcb6758fc",
        "it_partut-ud-test.conllu": "6a3f3437fd3ab383ba37122ec84cc1bd53662512f5ff1e80ed306c6b668eb6a2",
    },
    terms=_TERMS,
    splits=_SPLITS,
)
