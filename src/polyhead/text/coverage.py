"""How well an encoder's vocabulary fits some texts."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from polyhead.text.tokenizer import Tokenizer


class Coverage(NamedTuple):
    unknown: float
    """The share of tokens that are the unknown token."""
    foreign: float
    """The share of letters in words that are unknown, or only spelled out letter by letter or byte by byte."""


def coverage(texts: Sequence[str], tokenizer: Tokenizer) -> Coverage:
    unknown = -1 if tokenizer.unknown_id is None else tokenizer.unknown_id
    tokens = [token for ids in tokenizer.ids(texts) for token in ids]
    words = [word for text in texts for word in _words(text)]
    letters = foreign = 0
    for word, ids in zip(words, tokenizer.ids([f" {word}" for word in words]), strict=True):
        count = sum(map(str.isalpha, word))
        letters += count
        if unicodedata.east_asian_width(word[0]) == "W":  # one token a character is normal in Chinese or Korean
            foreign += count * (len(ids) > 1.25 * count + 1 or ids.count(unknown) > count / 4)
        else:
            foreign += count * (len(ids) >= max(count, 3) or unknown in ids)
    return Coverage(tokens.count(unknown) / max(len(tokens), 1), foreign / max(letters, 1))


def _words(text: str) -> list[str]:
    """Runs of letters and their marks."""
    return "".join(c if unicodedata.category(c)[0] in "LM" else " " for c in text).split()
