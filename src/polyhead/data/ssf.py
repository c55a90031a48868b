"""The Shakti Standard Format of the Hindi treebanks, with anaphora as `cref=` or as `ref=` and `reftype=`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from polyhead.data.chains import ENTITY, EVENT, Mention, Span, document
from polyhead.data.fields import Record
from polyhead.data.grids import Numbered
from polyhead.errors import require
from polyhead.text.words import join_words

_FEATURES = ("name", "id", "chunkType", "cref", "crefHead", "ref", "reftype")
# Quotes inside other features are not escaped, so each wanted one is looked for on its own.
_FEATURE = re.compile(rf"""\b({"|".join(_FEATURES)})\s*=\s*['"]+([^'"]*)""", re.IGNORECASE)
_MEMBER = re.compile(r"(i\d+)%\d:(t\d+)")  # mention i7 of chain t2
_REFERENCE = re.compile(r"(?:\.\.[%/](\w+)[%/])?([^%/,]+)")  # a name, here or in a numbered sentence


@dataclass
class _Word:
    form: str
    tag: str
    features: dict[str, str]
    sentence: str
    chunks: list[str]
    span: Span = (0, 0)


def is_ssf(head: Sequence[str]) -> bool:
    return any(re.match(r"\s*<Sentence id", line, re.IGNORECASE) for line in head)


def read_ssf(lines: Iterable[str]) -> Numbered:
    """A file is one document, unless it has several `<document>` elements."""
    words: list[_Word] = []
    chunks: list[str] = []
    sentence, first = "", 1
    for number, line in enumerate(lines, 1):
        features = {name.lower(): value.strip() for name, value in _FEATURE.findall(line)}
        cells = line.split("<fs")[0].split()
        if re.match(r"\s*<document", line, re.IGNORECASE) and words:
            yield first, _document(words)
            words, first = [], number
        elif re.match(r"\s*<sentence", line, re.IGNORECASE):
            sentence, chunks = features.get("id", ""), []
        elif "))" in cells[:2]:
            chunks = chunks[:-1]
        elif cells[1:2] == ["(("]:
            chunks = [*chunks, features.get("name", "")]
        elif cells and re.fullmatch(r"[\d.]+", cells[0]):
            require(len(cells) > 1, f"row {number}: expected an address, a word and its tag.")
            expanded = features.get("chunktype", "").partition(":")[2]
            if cells[1] != "NULL":  # an elided word
                words.append(_Word(cells[1], "".join(cells[2:3]), features, sentence, [*chunks, expanded]))
    require(words or first > 1, "expected SSF: <Sentence> elements with a word on each line.")
    if words:
        yield first, _document(words)


def _document(words: Sequence[_Word]) -> Record:
    text, spans = join_words([word.form for word in words])
    for word, span in zip(words, spans, strict=True):
        word.span = span
    return document(text, _chained(words) or _referred(words), (word.span for word in words if word.tag == "VM"))


def _mention(chain: str, words: Sequence[_Word], head: _Word | None) -> Mention:
    """A broken mention is taken with its gaps."""
    kind = EVENT if head and head.tag.startswith("V") else ENTITY
    return Mention(chain, words[0].span[0], words[-1].span[1], head.span if head else None, kind)


def _chained(words: Sequence[_Word]) -> list[Mention]:
    """From `cref=`."""
    members: dict[tuple[str, str], list[_Word]] = {}
    for word in words:
        for member in _MEMBER.findall(word.features.get("cref", "")):
            members.setdefault(member, []).append(word)
    mentions = []
    for (name, chain), own in members.items():
        heads = (word for word in own if name in re.findall(r":(i\d+)", word.features.get("crefhead", "")))
        mentions.append(_mention(chain, own, next(heads, None)))
    return mentions


def _referred(words: Sequence[_Word]) -> list[Mention]:
    """From `ref=`, which names a pronoun's antecedent: a chunk or a word."""
    from scipy.cluster.hierarchy import DisjointSet

    named: dict[tuple[str, str], list[_Word]] = {}
    for word in words:
        for name in {*word.chunks, word.features.get("name", "")}:
            named.setdefault((word.sentence, name.lower()), []).append(word)
    found: dict[Span, Mention] = {}
    chains = DisjointSet()
    for word in words:
        if not (reference := _REFERENCE.match(word.features.get("ref", ""))):
            continue
        chunk = named.get((reference[1] or word.sentence, reference[2].lower()), [])
        require(chunk, f"sentence {word.sentence}: '{word.form}' refers to '{reference[0]}', which is not there.")
        while len(chunk) > 1 and chunk[-1].tag in ("PSP", "RP", "SYM"):
            chunk = chunk[:-1]
        head = next((one for one in chunk if one.tag == "VM"), chunk[-1])
        antecedent = found.setdefault(head.span, _mention("", chunk, head))
        if word.features.get("reftype", "").lower() == "e" and head.tag != "PRP":
            antecedent.kind = EVENT
        found.setdefault(word.span, _mention("", [word], word))
        chains.add(head.span)
        chains.add(word.span)
        chains.merge(head.span, word.span)
    return [replace(mention, chain=str(chains[span])) for span, mention in found.items()]
