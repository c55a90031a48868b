"""The SemEval tweet sentiment corpora: tab-separated, with no header, and with escapes left by their export."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath

from polyhead.data.corpora.corpus import Corpus
from polyhead.data.fields import Record
from polyhead.data.grids import split_tabs

_TERMS = "Labelled on Mechanical Turk for SemEval ({}). The organisers forbid passing on the tweets or their labels."
_DEV_2017 = "twitter-2016devtest-A.tsv"
_TEST_2017 = "SemEval2017-task4-test.subtask-A.english.txt"


def _tweets(corpus: Corpus, name: str, label_column: int) -> Iterator[Record]:
    with corpus.file(name).open(encoding="utf-8", newline="\n") as file:
        for line in file:
            cells = split_tabs(line, width=4)
            text = re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), cells[label_column + 1])
            yield {"id": cells[0], "text": re.sub(r'\\"+', '"', text), "label": cells[label_column]}


def _read_2013_to_2016(corpus: Corpus) -> Iterable[Record]:
    """Every file from before 2017 but the dev file. They overlap, so each tweet is taken once, and none of dev's."""
    dev = {tweet["text"] for tweet in _tweets(corpus, _DEV_2017, 1)}
    names = [PurePosixPath(path).name for path in corpus.checksums]
    tweets = (tweet for name in names if name not in (_DEV_2017, _TEST_2017) for tweet in _tweets(corpus, name, 1))
    return {tweet["id"]: tweet for tweet in tweets if tweet["text"] not in dev}.values()


SEMEVAL_2013 = Corpus(
    folder="semeval2013-full",
    url="https://raw.githubusercontent.com/webis-de/ECIR-2015-and-SEMEVAL-2015/e2f9ebb5d393284ed72ac569b5cd00289270d253/resources/tweets",
    checksums={
        "Devdata-SemEval2013.txt": "5345971843a58ad686f548f9df5c87003046477f00e683baf29b90a0b583e299",
        "Testdata-SemEval2013.txt": "c4d1bc156c0e0ef32b837e6aa8fb7e88b8ee08ee8c002d9c20848d5299dd2b72",
        "Trainingsdata-SemEval2013.txt": "1ad0b65c910ec081822c782f899cc49329635b05a31b1f3142fbb0c71a340f11",
    },
    terms=_TERMS.format("Nakov et al. 2013; copy kept by Hagen et al., Webis"),
    splits={
        "train": partial(_tweets, name="Trainingsdata-SemEval2013.txt", label_column=2),
        "dev": partial(_tweets, name="Devdata-SemEval2013.txt", label_column=2),
        "test": partial(_tweets, name="Testdata-SemEval2013.txt", label_column=2),
    },
)

SEMEVAL_2017 = Corpus(
    folder="semeval-twitter",
    url="https://raw.githubusercontent.com/cbaziotis/datastories-semeval2017-task4/faeee5fd1c2cf38e32179a4676dff53ae01adfa8/dataset/Subtask_A",
    checksums={
        "gold/SemEval2017-task4-test.subtask-A.english.txt": "ba92a90426d19ead3930e241e7babdb1ba8b57b6c34aada236d53d242ae38cd1",
        "downloaded/twitter-2013dev-A.tsv": "e402ab2e9bad766275ef5af490e2c3b0edca8236d60e6e69227589186bffd896",
        "downloaded/twitter-2013test-A.tsv": "eb98d2342016eefda22dd563aa1ccde18aed399eeba572d8c963bbc56c196164",
        "downloaded/twitter-2013train-A.tsv": "111969d156c516b40bd504fcedcca52bbd44ec24add6f59290eb94df9b9c392c",
        "downloaded/twitter-2014sarcasm-A.tsv": "8321459374f88fc32b0b93da76c8740e7a3f30256886dbe9fcebb04b0ae8906f",
        "downloaded/twitter-2014test-A.tsv": "d6aa09ca41031e3deefb7e5b2f74f53260ab374f993e2275d8e4ccec6b210253",
        "downloaded/twitter-2015test-A.tsv": "54b3481924c025d31ac9669c049603b91035b40e8becd6629fb9476a6d9a62f4",
        "downloaded/twitter-2015train-A.tsv": "29780e613f562a511fa427196503c3f95fea6c0298470e157deab88a0e0ed65e",
        "downloaded/twitter-2016dev-A.tsv": "47bda81cb91db2bf92222a5f20742b5e3edc14eb391e74b882b284e5afd0c8bb",
        "downloaded/twitter-2016devtest-A.tsv": "c16686ebaa3b61770f4d4d2a60d051715146950faa93e039bb0aefb3523c3b38",
        "downloaded/twitter-2016test-A.tsv": "c90ee3e9cca3c4b019cc45169190c0bcc1c9e2eda938527e31d12040798dc453",
        "downloaded/twitter-2016train-A.tsv": "f49f65cf5e94b47d077ab7715d3d0a656c09b5c71608678a672d7378ef79c932",
    },
    terms=_TERMS.format("Nakov et al. 2013, 2016; Rosenthal et al. 2014, 2015, 2017"),
    splits={
        "train": _read_2013_to_2016,
        "dev": partial(_tweets, name=_DEV_2017, label_column=1),
        "test": partial(_tweets, name=_TEST_2017, label_column=1),
        "test2016": partial(_tweets, name="twitter-2016test-A.tsv", label_column=1),
    },
)
