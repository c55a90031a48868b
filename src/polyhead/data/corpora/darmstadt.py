"""The Darmstadt reviews of services and universities, in MMAX2's stand-off files."""

import html
import re
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from polyhead.data.corpora.corpus import Corpus, split_of
from polyhead.data.fields import Record
from polyhead.text.words import join_words

_ARCHIVE = "DarmstadtServiceReviewCorpus"
_WORD = re.compile(r'<word id="word_(\d+)">(.*?)</word>', re.DOTALL)  # four files are not well-formed XML
# Most of the corpus's links go from a part to its whole, as from "fees" to the bank. Those of these words are anaphora.
_PRONOUN = re.compile(r"(it|its|they|them|their|he|him|his|she|her|this|that|these|those)('\w+)?", re.IGNORECASE)
_POLARITIES = ("positive", "negative", "neutral")


def _reviews(corpus: Corpus, split: str) -> Iterator[Record]:
    for domain in ("services", "universities"):
        with ZipFile(corpus.file(f"{_ARCHIVE}.zip")) as outer:
            archive = ZipFile(BytesIO(outer.read(f"{_ARCHIVE}/{domain}.zip")))
        for name in sorted(archive.namelist()):
            review = PurePosixPath(name).name.removesuffix("_words.xml")
            if name.endswith("_words.xml") and split in ("all", split_of(review, dev=0.1, test=0.3)):
                marks = name.replace("basedata/", "markables/").replace("_words.xml", "_OpinionExpression_level.xml")
                yield {"id": review, "domain": domain} | _review(archive.read(name).decode(), archive.read(marks))


def _review(words_xml: str, marks_xml: bytes) -> Record:
    """A target is what an opinion expression is about, or a polar fact. A broken one is taken with its gaps."""
    words = {int(number): html.unescape(form) for number, form in _WORD.findall(words_xml)}
    text, offsets = join_words(list(words.values()))
    places = dict(zip(words, offsets, strict=True))
    marks = {element.attrib["id"]: element.attrib for element in ElementTree.fromstring(marks_xml)}

    def locate(name: str) -> tuple[list[int], bool]:
        """The span, and whether it is a pronoun. Of "it's", only "it" counts."""
        own = [places[int(number)] for number in re.findall(r"\d+", marks[name]["span"])]
        start, end = min(own)[0], max(own)[1]
        pronoun = _PRONOUN.fullmatch(text, start, end)
        return [start, pronoun.end(1) if pronoun else end], bool(pronoun)

    polarities: dict[str, set[str | None]] = {}
    for name, mark in marks.items():
        if mark["annotation_type"] == "polar_target":
            polarities.setdefault(name, set()).add(mark.get("polar_target_polarity"))
        for target in marks.keys() & mark.get("opiniontarget", "").split(";"):
            polarities.setdefault(target, set()).add(mark.get("polarity"))
    spans, pairs = [], []
    for name, given in sorted(polarities.items()):
        span, is_pronoun = locate(name)
        known = given.intersection(_POLARITIES)
        spans.append({"start": span[0], "end": span[1], "label": known.pop() if len(known) == 1 else None})
        followed = {name}
        while is_pronoun:
            name = marks[name].get("referent", marks[name].get("polar_target_referent", ""))
            if name not in marks or name in followed:
                break
            followed.add(name)
            antecedent, is_pronoun = locate(name)
            pairs += [{"anaphor": span, "antecedent": antecedent, "same": True}] * (not is_pronoun)
    return {"text": text, "spans": spans, "pairs": pairs}


DARMSTADT = Corpus(
    folder="darmstadt-service-reviews",
    url="https://raw.githubusercontent.com/sadra-barikbin/semeval22_structured_sentiment/7c793a75081a43b22961b2f75b59810915d7bf82/data/darmstadt_unis",
    checksums={f"{_ARCHIVE}.zip": "8649f85ad6853b162af2504478565efd89bd5836555331a6d920233a585b0016"},
    terms="Annotated by Toprak, Jakob and Gurevych (2010). Its licence is at https://tudatalib.ulb.tu-darmstadt.de/handle/tudatalib/2448.",
    splits={split: partial(_reviews, split=split) for split in ("all", "train", "dev", "test")},
)
