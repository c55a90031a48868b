"""Documents as sentences, and each sentence's words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from polyhead.text.english import FUNCTION_WORDS, is_content, stem
from polyhead.text.words import sentence_starts, word_offsets

MARKS = ".,;:!?\N{DEVANAGARI DANDA}"
_BULLET = re.compile(r"^(#{1,6}|[-*\u2022>]|\d{1,2}[.)]) ")
_SPACED_MARKS = re.compile(r"(?<!\s)\s+(?=[.,;:!?]+(\s|$))")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    document: int
    place: float
    """From 0 at its document's first sentence to 1 at its last."""

    @cached_property
    def tokens(self) -> list[str]:
        """What stands between spaces, with the punctuation that follows it apart. So "3.5" and "can't" stay whole."""
        pieces = ((piece.rstrip(MARKS), piece) for piece in self.text.split())
        return [token for word, piece in pieces for token in (word, piece[len(word) :]) if token]

    @cached_property
    def terms(self) -> list[str]:
        return terms_of(self.tokens)


def terms_of(tokens: Sequence[str]) -> list[str]:
    """The stems of the content words."""
    return list(filter(None, map(term_of, tokens)))


@lru_cache(1 << 16)
def term_of(token: str) -> str:
    word = token.strip("\"'()[]*\u201c\u201d")
    return stem(word) if word and is_content(word) else ""


def joined(tokens: Sequence[str]) -> str:
    return "".join(" " * bool(token.strip(MARKS)) + token for token in tokens).strip()


def unwrapped(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each text with the index of its first line. A line that plainly goes on with a sentence joins it."""
    first, parts = 0, list[str]()
    for index, line in enumerate(line.strip() for line in [*lines, ""]):
        if parts and not (line and parts[0][0].isupper() and _goes_on(parts[-1], line)):
            yield first, " ".join(parts)
            parts = []
        if line:
            first = first if parts else index
            parts.append(line)


def _goes_on(before: str, line: str) -> bool:
    unfinished = before[-1].isalnum() or before[-1] == ","
    return unfinished and (line[0].islower() or before[-1] == "," or before.split()[-1] in FUNCTION_WORDS - {"it"})


def split(documents: Sequence[str]) -> list[Sentence]:
    found = []
    for number, document in enumerate(documents):
        texts = [text for _, paragraph in unwrapped(document.splitlines()) for text in _sentences(paragraph)]
        found += [Sentence(text, number, at / max(len(texts) - 1, 1)) for at, text in enumerate(texts)]
    return [sentence for sentence in found if sentence.terms]


def _sentences(paragraph: str) -> list[str]:
    text = " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", paragraph)).split())
    text = _SPACED_MARKS.sub("", _BULLET.sub("", text))
    starts, ends = word_offsets(text)
    edges = [0, *(starts[word] for word in sentence_starts(text, ends)[1:]), len(text)]
    return [text[start:stop].strip(" ,;") for start, stop in pairwise(edges)]
