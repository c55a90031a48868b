"""A text as words, each with its offsets in the string as given and its token ids.

Words are tokenised one by one, so no token straddles two of them, and neither spacing nor Unicode's
decomposed forms change the ids.
"""

import unicodedata
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import regex

from polyhead.arrays import Array, Window, starts
from polyhead.text.tokenizer import Ids, Tokenizer

# A run of letters and digits, an English clitic, or one other character. Scripts without spaces go by character.
_WORD = regex.compile(
    r"[\w--[_\p{Han}\p{Hiragana}\p{Thai}]]+|(?<=\w)['\u2019](?i:[stmd]|re|ve|ll)\b|(?=\S)\X", regex.VERSION1
)
# Matched at a word's end: a stop and any closing marks, unless it ends a title or an initial.
_SENTENCE_END = regex.compile(
    r"(?<=(?:[!?\u0964]|(?<!\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-HJ-Z]))\.)[\"'\u201d\u2019)]{0,3})\s"
)
_CLINGING = regex.compile(r"[.,;:!?)\]\u201d\u0964]|['\u2019](?i:[smd]|re|ve|ll)|n['\u2019]t")
SHORTEST_SENTENCE = 4


class Words(NamedTuple):
    text: str
    starts: Array  # (words,)
    ends: Array  # (words,)
    ids: Ids
    """All the words' tokens."""
    firsts: Array  # (words,)
    """Each word's first token in `ids`."""

    def forms(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def touched(self, start: int, end: int) -> tuple[int, int]:
        """The first word that these characters touch, and the word after the last."""
        return int(self.ends.searchsorted(start, side="right")), int(self.starts.searchsorted(end))

    def sentences(self) -> list[int]:
        return sentence_starts(self.text, self.ends.tolist())

    def windows(self, tokenizer: Tokenizer, cuts: Sequence[int] = (0,)) -> tuple[list[Window], Array]:
        """Windows that begin anew at each word in `cuts`, and where each word's first token stands in them."""
        if not self.ids:
            return [], self.firsts
        edges = [*self.firsts[list(cuts)].tolist(), len(self.ids)]
        layouts = [tokenizer.layout(self.ids[start:stop]) for start, stop in pairwise(edges)]
        sizes = np.array([sum(len(window.ids) for window in layout.windows) for layout in layouts])
        places = np.concatenate([layout.places[0] + at for layout, at in zip(layouts, starts(sizes), strict=True)])
        return [window for layout in layouts for window in layout.windows], places[self.firsts]


def word_offsets(text: str) -> tuple[list[int], list[int]]:
    """The words' starts and ends."""
    words = list(_WORD.finditer(text))
    return [word.start() for word in words], [word.end() for word in words]


def bare_words(text: str) -> Words:
    """Without tokens, for use where there is no tokenizer."""
    begins, ends = (np.array(offsets, np.int64) for offsets in word_offsets(text))
    return Words(text, begins, ends, [], np.zeros_like(begins))


def sentence_starts(text: str, ends: Sequence[int]) -> list[int]:
    """The first word of each sentence. A scrap stays with a neighbour."""
    found = [0]
    for index, end in enumerate(ends[:-SHORTEST_SENTENCE], 1):
        if text[end].isspace() and index - found[-1] >= SHORTEST_SENTENCE and _SENTENCE_END.match(text, end):
            found.append(index)
    return found


def join_words(forms: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """A text with ordinary spacing from a corpus's tokens, and their offsets in it."""
    pieces, spans, at = [], [], 0
    for before, form in pairwise(["(", *forms]):
        pieces.append(form if before in ("(", "[", "\u201c") or _CLINGING.fullmatch(form) else f" {form}")
        at += len(pieces[-1])
        spans.append((at - len(form), at))
    return "".join(pieces), spans


def split_words(texts: Sequence[str], tokenizer: Tokenizer) -> list[Words]:
    """A word that the tokenizer erases, such as a control character, is left out."""
    found = [
        [
            (*word.span(), " " * (not text[word.start() - 1 : word.start()].strip()) + word[0])
            for word in _WORD.finditer(text)
        ]
        for text in texts
    ]
    forms = list({form for words in found for _, _, form in words})
    ids = dict(zip(forms, _tokenise(forms, tokenizer), strict=True))
    result = []
    for text, words in zip(texts, found, strict=True):
        kept = [(start, end, len(ids[form])) for start, end, form in words if ids[form]]
        begins, ends, lengths = np.array(kept, np.int64).reshape(-1, 3).T
        tokens = list(chain.from_iterable(ids[form] for _, _, form in words))
        result.append(Words(text, begins, ends, tokens, starts(lengths)))
    return result


def _tokenise(forms: Sequence[str], tokenizer: Tokenizer) -> list[Ids]:
    """A form starts with a space unless it touches the word before it."""
    # SentencePiece marks the start of any input as that of a word, which is wrong for the "," in "yes,".
    mark = tokenizer.backend.token_to_id("\N{LOWER ONE EIGHTH BLOCK}")
    encoded = tokenizer.ids([unicodedata.normalize("NFC", form) for form in forms])
    return [ids[1:] if form[0] != " " and ids[:1] == [mark] else ids for form, ids in zip(forms, encoded, strict=True)]
