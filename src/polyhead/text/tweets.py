"""Rewriting social-media text into the words that an encoder was trained on.

The encoder's own vocabulary is the dictionary, so this follows its language and travels with the checkpoint.
"""

import html
import itertools
import math
import re

import emoji

from polyhead.text.tokenizer import Tokenizer

_ENTITY = re.compile(r"&#?\w{1,8};")
_SPECIAL = re.compile(
    r"(?P<link>\b(?:https?://|www\.)[^\s<>\"]*[\w/])"
    r"|(?P<address>(?<![\w.+-])\w[\w+-]*(?:\.[\w+-]+)*@\w[\w-]*\.[\w.-]+)"
    r"|(?P<handle>(?<!\w)@\w+)"
    r"|#(?P<hashtag>\w*[^\W\d_]\w*)"
    r"|\b(?P<stretched>[^\W\d_]*?([^\W\d_])\6\6[^\W\d_]*)",
    re.IGNORECASE,
)
_CAMEL = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_RUN = re.compile(r"(\D)\1{2,}", re.IGNORECASE)
_SKIN_TONE = re.compile("[\U0001f3fb-\U0001f3ff]")
_BEYOND_ASCII = re.compile(r"[#*0-9]?[^\x00-\x7f]+")  # a keycap starts with its sign
LONGEST_WORD = 20
LONGEST_HASHTAG = 60


class TweetCleaner:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.vocabulary = tokenizer.backend
        # What marks a token as the start of a word: "Ġ", "▁" or nothing.
        self.mark = self.vocabulary.encode("a a", add_special_tokens=False).tokens[-1].removesuffix("a")
        self.splits: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        text = _SPECIAL.sub(self._rewrite, _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
        if not text.isascii():
            text = _BEYOND_ASCII.sub(lambda run: _name_emoji(run[0]), _SKIN_TONE.sub("", text))
        return " ".join(text.split())

    def _rewrite(self, match: re.Match[str]) -> str:
        if match["link"]:
            return "http"
        if match["handle"]:
            return "@user"
        if match["hashtag"]:
            return " " + " ".join(self.split(self._shorten(part)) for part in _CAMEL.split(match["hashtag"]))
        return match["address"] or self._shorten(match["stretched"])

    def _cost(self, word: str) -> float:
        """Vocabularies list common words first, so by Zipf's law this is about -log(frequency)."""
        rank = self.vocabulary.token_to_id(self.mark + word.lower())
        if rank is None:
            return math.inf
        return math.log(rank + 1000) * (2 if len(word) == 1 and word not in "aiAI" else 1)

    def _shorten(self, word: str) -> str:
        """soooo -> so, goood -> good. A word that is known as it stands, such as III, stays."""
        stretches = len(_RUN.findall(word))
        if not stretches or (len(word) == 3 and self._cost(word) < math.inf):
            return word

        def spelled(lengths: tuple[int, ...]) -> str:
            remaining = itertools.cycle(lengths)
            return _RUN.sub(lambda run: run[0][: next(remaining)], word)

        return min(map(spelled, itertools.product((2, 1), repeat=min(stretches, 4))), key=self._cost)

    def split(self, text: str) -> str:
        if text not in self.splits:
            self.splits[text] = self._split(text)
        return self.splits[text]

    def _split(self, text: str) -> str:
        """worstdayever -> worst day ever. What only breaks into scraps, such as a rare name, stays whole."""
        if len(text) > LONGEST_HASHTAG:
            return text
        best: list[tuple[float, list[str]]] = [(0, [])]
        for end in range(1, len(text) + 1):
            begins = range(max(0, end - LONGEST_WORD), end)
            cost, begin = min((best[begin][0] + self._cost(text[begin:end]), begin) for begin in begins)
            best.append((cost, [*best[begin][1], text[begin:end]]))
        cost, words = best[-1]
        return " ".join(words) if cost < math.inf and len(text) >= 3 * len(words) - 1 else text


def _name_emoji(text: str) -> str:
    return emoji.replace_emoji(text, lambda _, about: f" {about['en'].strip(':').replace('_', ' ')} ")
