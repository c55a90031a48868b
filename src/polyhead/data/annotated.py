"""Formats that hold a text with its spans: CoNLL columns, SemEval's XML and Bing Liu's reviews."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from polyhead.data.fields import Record
from polyhead.data.grids import Numbered
from polyhead.errors import PolyheadError, require

_TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?", re.IGNORECASE)
_OPINION = re.compile(r"([^\[\]{},#]+)((?:[\[{][^\[\]{}]*[\]}] *)+)")  # battery life[-2][u]
_SIGN = re.compile(r"[\[{] *([+-]|\d)")


def blocks(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Runs of numbered lines between empty ones."""
    return (list(block) for filled, block in groupby(enumerate(lines, 1), lambda line: bool(line[1].strip())) if filled)


def _tagged(lines: Iterable[tuple[int, str]]) -> list[tuple[int, list[str]]]:
    return [(number, line.split()) for number, line in lines if not re.match(r"-DOCSTART-|# .*[=:]", line)]


def is_conll(head: Sequence[str]) -> bool:
    rows = [cells for _, cells in _tagged(enumerate(head)) if cells]
    return 2 * sum(len(cells) > 1 and bool(_TAG.fullmatch(cells[-1])) for cells in rows) > len(rows)


def read_conll(lines: Iterable[str]) -> Numbered:
    """A word on each line, first, and its tag last, in IOB1, IOB2 or BIOES. The words are joined by spaces."""
    for rows in filter(None, map(_tagged, blocks(lines))):
        spans: list[Record] = []
        start, is_open = 0, False
        for number, cells in rows:
            tag = _TAG.fullmatch(cells[-1])
            if len(cells) < 2 or not tag:
                raise PolyheadError(
                    f"row {number}: expected a word and then a tag such as O, B-positive or I-positive."
                )
            place, end = (tag[1] or "O").upper(), start + len(cells[0])
            if is_open and place in "IEL" and spans[-1]["label"] == tag[2]:
                spans[-1]["end"] = end
            elif place != "O":
                spans.append({"start": start, "end": end, "label": tag[2]})
            start, is_open = end + 1, place in "BI"
        yield rows[0][0], {"text": " ".join(cells[0] for _, cells in rows), "spans": spans}


def read_semeval_xml(path: Path) -> Numbered:
    """The aspect terms of 2014, or the opinion targets of 2015 and 2016. A conflict of polarities is no label."""
    try:
        sentences = list(ElementTree.parse(path).iter("sentence"))
    except ElementTree.ParseError as error:
        raise PolyheadError(f"not valid XML: {error}") from error
    require(sentences, "expected SemEval's XML, with <sentence> elements.")
    for number, sentence in enumerate(sentences, 1):
        found: dict[tuple[int, int], Record] = {}
        for term in [*sentence.iter("aspectTerm"), *sentence.iter("Opinion")]:
            if (text := term.get("term", term.get("target", "NULL"))) == "NULL":
                continue
            offsets = term.get("from", ""), term.get("to", "")
            require(all(map(str.isdecimal, offsets)), f"row {number}: '{text}' needs numbers in from and to.")
            start, end, label = int(offsets[0]), int(offsets[1]), term.get("polarity")
            span = found.setdefault((start, end), {"start": start, "end": end, "text": text, "label": label})
            if label == "conflict" or label != span["label"]:
                span["label"] = None
        yield number, {"id": sentence.get("id"), "text": sentence.findtext("text", ""), "spans": list(found.values())}


def is_bing_liu(head: Sequence[str]) -> bool:
    return any(re.match(r"\[t\]|##\S|[^#]*\]\s*##", line) for line in head)


def read_bing_liu(lines: Iterable[str]) -> Numbered:
    """`battery[-2]##The battery died.` A target is a span where the sentence has it as whole words, or their plural."""
    for number, line in enumerate(lines, 1):
        marks, found, text = line.strip().partition("##")
        if not found and not (marks.startswith(("[t]", "*")) or not marks):  # the ## is missing or mistyped
            marks, text = re.fullmatch(r"(.*[\[{][+-]\d[\]}](?:\[\w+\])*|)[ #]*(.*)", marks).groups()  # type: ignore[union-attr]
        spans, implied = [], []
        for target, flags in _OPINION.findall(marks):
            words = r"\s+".join(map(re.escape, target.split()))
            place = words and re.search(rf"(?<!\w){words}(?:e?s)?(?!\w)", text, re.IGNORECASE)
            if place and (sign := _SIGN.search(flags)):
                spans.append(
                    {"start": place.start(), "end": place.end(), "label": "negative" if sign[1] == "-" else "positive"}
                )
            elif words and not place and "[u]" not in flags:  # named by a pronoun, though [p] often fails to say so
                implied.append({"start": 0, "end": len(text), "label": target.strip()})
        if text.strip():
            yield number, {"text": text, "spans": spans} | ({"implied": implied} if implied else {})
