"""Causality in software requirements."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from polyhead.data.corpora.corpus import Corpus, letters_of, place_of, split_of
from polyhead.data.fields import Record
from polyhead.text.words import join_words

_SPLITS = ("train", "dev", "test")
# A word may itself be a parenthesis, as in "(2 ()".
_BRACKETS = re.compile(r"\((\d+) ([^\s(]\S*?|\()\)(?=[\s()]|$)|\((\d+) |\)")
CUE, CAUSE, EFFECT, NOT_CAUSAL, RELATIONS = 6, 11, 12, (17, 24), (13, 21)
_JOINERS = {"and", "or", "but", "except"}
Tree = list[Any]
"""A label, and then a word or the children."""


def _tree(line: str) -> Tree:
    stack: list[Tree] = [[]]
    for leaf, word, branch in _BRACKETS.findall(line):
        if branch:
            stack.append([int(branch)])
        else:
            done = [int(leaf), word] if leaf else stack.pop()
            stack[-1].append(done)
    return stack[0][0]


def _roles(tree: Tree, role: str | None, has_cue: bool = False) -> Iterator[tuple[str, str | None]]:
    """Each word with its role. What is left of a relation beside its causes is the effect; a cause is not looked into."""
    label, *children = tree
    has_cues = label in (CAUSE, EFFECT) and (role != "cause" or has_cue)
    if label == CUE and has_cue:
        role = "cue"
    elif role not in ("cause", "cue"):
        role = "cause" if label == CAUSE else "effect" if label in RELATIONS else None if label in NOT_CAUSAL else role
    for child in children:
        yield from [(child, role)] if isinstance(child, str) else _roles(child, role, has_cues)


def from_tree(line: str) -> Record:
    """Spans have no punctuation at their edges, and a lone "and" between two causes is no effect."""
    words = list(_roles(_tree(line), None if "(13 " in line else "effect"))
    text, places = join_words([word for word, _ in words])
    spans = []
    for role, run in groupby(range(len(words)), key=lambda at: words[at][1]):
        own = [at for at in run if words[at][0] not in ".,;:"]
        if role and any(words[at][0].lower() not in _JOINERS for at in own):
            spans.append({"start": places[own[0]][0], "end": places[own[-1]][1], "label": role})
    return {"text": text, "spans": spans}


def _trees(corpus: Corpus, split: str) -> list[Record]:
    return [from_tree(line.strip()) for line in corpus.lines(f"{split}.txt") if line.strip()]


def _sentences(corpus: Corpus) -> list[Record]:
    """The file's other columns are filled for causal rows only, and would give the label away."""
    rows = csv.DictReader(line + "\n" for line in corpus.lines("overall.csv"))
    return [{"text": row["Sentence"], "label": "causal" if row["Causal"] == "1" else "other"} for row in rows]


def _treebank(corpus: Corpus, split: str) -> Iterator[Record]:
    """Dev and test lose the sentences that CiRA or an earlier split has."""
    elsewhere = [row for earlier in _SPLITS[: _SPLITS.index(split)] for row in _trees(corpus, earlier)]
    known = {letters_of(row["text"]) for row in elsewhere + (_sentences(CIRA) if elsewhere else [])}
    return (row for row in _trees(corpus, split) if letters_of(row["text"]) not in known)


def _cira(corpus: Corpus, split: str, balanced: bool) -> list[Record]:
    """A sentence that the treebank has too is only trained on. Balancing drops rows of the larger class."""
    shared = {letters_of(row["text"]) for part in _SPLITS for row in _trees(TREEBANK, part)}
    keyed = ((letters_of(row["text"]), row) for row in _sentences(corpus))
    rows = [row for key, row in keyed if split == ("train" if key in shared else split_of(key, dev=0.1, test=0.2))]
    others = sorted((row["text"] for row in rows if row["label"] == "other"), key=lambda text: place_of(f"kept {text}"))
    dropped = set(others[len(rows) - len(others) :] if balanced else ())
    return [row for row in rows if row["text"] not in dropped]


CIRA = Corpus(
    folder="cira",
    url="https://raw.githubusercontent.com/fischJan/CiRA/5f4c1b9336b20a0c4fc60d21cfe98f5ab9f7f63a/annotated%20data%20sets",
    checksums={"overall.csv": "97f3ff783c4efc24a50092cb6475b1688b9decc836e72177593e74c11e338f74"},
    terms="CiRA (Fischbach, Frattini et al. 2021), labelled by six annotators. CC BY 4.0.",
    splits={
        split + "_balanced" * balanced: partial(_cira, split=split, balanced=balanced)
        for balanced in (False, True)
        for split in _SPLITS
    },
)

TREEBANK = Corpus(
    folder="causality-treebank",
    url="https://raw.githubusercontent.com/springto/Fine-Grained-Causality-Extraction-From-NL-Requirements/0410828ae3f0b3a9b4beeb4d719cb399b650f7e5/RNTN/trees",
    checksums={
        "train.txt": "e3ae8abf2af8684ef19fe351c865c4bcfa40f73e4bedcafb755609a4d475968b",
        "dev.txt": "ad407ae9c631230af064e4db5b79c5d331342c7d07550102673ebb22c269614f",
        "test.txt": "90d093c85634138ab37dab63a8db27d2ac2849ea327acaeb3161d4aed40c077f",
    },
    terms="The Causality Treebank (Fischbach, Springer, Frattini et al. 2021). No licence is stated.",
    splits={split: partial(_treebank, split=split) for split in _SPLITS},
)
