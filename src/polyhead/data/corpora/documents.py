"""Documents with anaphora."""

import re
from collections.abc import Iterator
from functools import partial

from polyhead.data.brackets import read_conll2012
from polyhead.data.chains import from_gap
from polyhead.data.corpora.corpus import Corpus, split_of
from polyhead.data.fields import Record
from polyhead.data.ssf import read_ssf
from polyhead.data.treebank import read_documents

_SPLITS = ("train", "dev", "test")
_HINDI_COPIES = re.compile(r"fullnews_id_(\.semprop|24819(37|40)_dat[ae]_.*)?")


def gum_files(corpus: Corpus, split: str) -> dict[str, str]:
    """By document. The list also names those from Reddit, whose text is not published."""
    listed = corpus.file("splits.md").read_text(encoding="utf-8").partition(f"## {split}\n")[2].partition("##")[0]
    files = {name.removesuffix(".conllu"): text for name, text in corpus.texts("GUM_*.conllu").items()}
    return {name: text for name, text in files.items() if name in listed.split()}


def _gum(corpus: Corpus, split: str) -> Iterator[Record]:
    for text in gum_files(corpus, split).values():
        yield from (row for _, row in read_documents(text.split("\n"), keep_source=False))


def _hindi(corpus: Corpus, split: str) -> Iterator[Record]:
    """Parts of one article, such as `2484369-a` and `2484369-b`, have one `article`."""
    for name, text in corpus.texts("fullnews_id_*").items():
        article = "".join(re.findall(r"\d+", name)[:1])
        if not _HINDI_COPIES.fullmatch(name) and split in ("all", split_of(article, dev=0.1, test=0.2)):
            yield from ({"id": name, "article": article} | row for _, row in read_ssf(text.split("\n")))


def _litbank(corpus: Corpus, split: str) -> Iterator[Record]:
    """Fold 0."""
    texts = corpus.texts("*.conll")
    for name in filter(None, corpus.lines(f"litbank_tenfold_splits/0/{split}.ids")):
        yield from (row for _, row in read_conll2012(texts[name.replace(".tsv", ".conll")].split("\n")))


def _gap(corpus: Corpus, name: str) -> Iterator[Record]:
    header, *rows = (line.split("\t") for line in corpus.lines(f"gap-{name}.tsv") if line)
    return (from_gap(dict(zip(header, row, strict=True))) for row in rows)


GUM = Corpus(
    folder="gum",
    url="https://github.com",
    checksums={
        "UniversalDependencies/UD_English-GUM/archive/afb41ee9bca57991125814fa04d96a0e61470c8b.zip!not-to-release/sources/GUM_*.conllu": "b6cfa57ee5e20715440f8721c4f881e50cd726d0d940ae593a675e5095888207",
        "amir-zeldes/gum/raw/72ce5ac14978a324c2fd18d49484e65292cbe316/splits.md": "957bad1a952eefbccd5b4807e1fc90a82ceadbbbe3a8f7de371d68883a1b40a6",
    },
    terms="GUM (Zeldes 2017), annotated by students of Georgetown University. CC BY-NC-SA 4.0; the texts' terms vary.",
    splits={split: partial(_gum, split=split) for split in _SPLITS},
)

HINDI = Corpus(
    folder="hindi-hdtb-coref",
    url="https://github.com/ayushi-mathur/Hindi-Coreference-Resolution",
    checksums={
        "archive/d85a7c3fa284b38eecf0341fe8d33aad514f3849.zip!Hindi-Coreference-Resolution-*/data/fullnews_id_*": "f65b52f26dbce9c05cf93186fb689d36bb06c8f0b8274f28627260fd897d39ce",
    },
    terms="Annotated by Mujadia, Gupta and Sharma (2016) on IIIT Hyderabad's Hindi treebank. This copy states no licence; CorefUD's is CC BY-NC-SA 4.0.",
    splits={split: partial(_hindi, split=split) for split in ("all", *_SPLITS)},
)

LITBANK = Corpus(
    folder="litbank-coref",
    url="https://github.com/dbamman/lrec2020-coref",
    checksums={
        "archive/e30de53743d36d1ea2c9e7292c69477fa332713c.zip!data/original/conll/*.conll": "b2e3d13ca54a3051f9664c14ea0544c20bb4b21cb1a1b45083648ac41ba60c8d",
        "raw/e30de53743d36d1ea2c9e7292c69477fa332713c/data/litbank_tenfold_splits/0/train.ids": "05fbd84c4fcbf14a8623269d926f01d6c714da84e4e3ee9e48d23887a2aa2e32",
        "raw/e30de53743d36d1ea2c9e7292c69477fa332713c/data/litbank_tenfold_splits/0/dev.ids": "39d62ee1a4e4c192b6d3763e1b9afda5ac1392e3293f3b41b757d783e4f8ef9d",
        "raw/e30de53743d36d1ea2c9e7292c69477fa332713c/data/litbank_tenfold_splits/0/test.ids": "e38b7dda174c2ee3de8102e15174282dddd7a956f75637c268bcf8f511184753",
    },
    terms="LitBank, annotated by Bamman, Lewke and Mansoor (2020). CC BY 4.0.",
    splits={split: partial(_litbank, split=split) for split in _SPLITS},
)

GAP = Corpus(
    folder="gap",
    url="https://raw.githubusercontent.com/google-research-datasets/gap-coreference/83135f26025cdd705c04f77e940d0c9201116b80",
    checksums={
        "gap-development.tsv": "b9a01434fcf58d8c2f9bc762480c27e58ce466cf1ffe8b09cfecbc7a20d2d634",
        "gap-validation.tsv": "2d784f66b390404f554704b9aef6dcde8845e79dda9886b8391cf7e9a24fdb98",
        "gap-test.tsv": "1c35e36d5b14f6313ec3f6cd67b275de282595dd59e59390e00cfff9897a6819",
    },
    terms="GAP (Webster, Recasens, Axelrod and Baldridge 2018). Apache 2.0.",
    splits={
        "train": partial(_gap, name="development"),
        "dev": partial(_gap, name="validation"),
        "test": partial(_gap, name="test"),
    },
)
