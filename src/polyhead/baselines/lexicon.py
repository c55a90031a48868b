"""A tweet's polarity from a lexicon that grades words from -4 to 4, as in Jha and Khurana (2013)."""

import re
from functools import cache
from typing import NamedTuple

import tokenizers

from polyhead.baselines.english import data, general_text
from polyhead.text.english import NEGATOR
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.tweets import TweetCleaner

TOKEN = re.compile(r"[\w']+|[.,!?;]")
EMOTICON = re.compile(r"(?:[:;=]['-]?(?:([)\]DPp])|([(\[]|/(?!/)))(?![a-zA-Z0-9]))|(<3|\^_+\^|(?<!\S)\(-?:)|(-_+-)")
MODIFIERS = dict.fromkeys(("very", "too", "so", "really", "extremely", "super", "totally", "most"), 1.5)
MODIFIERS |= dict.fromkeys(("slightly", "somewhat", "bit", "kinda", "barely"), 0.5)
# What follows a contrast outweighs what came before it, and what is only supposed counts for little.
CONTRASTS, SUPPOSITIONS = {"but", "however", "yet", "nevertheless"}, {"if", "would", "could", "might", "unless"}
NEGATION_REACH = 4


class Reading(NamedTuple):
    words: list[str]
    negated: list[bool]
    emoticons: list[int]
    """1 or -1 each."""
    ends_in_emoticon: int
    plain: float
    """The sum of the words' grades."""
    adjusted: float
    """The same, after modifiers, negation and discourse cues."""
    hashtags: float


def read(text: str) -> Reading:
    faces = list(EMOTICON.finditer(text))
    emoticons = [1 if face[1] or face[3] else -1 for face in faces]
    last = emoticons[-1] if faces and faces[-1].end() == len(text) else 0
    words = _words(text)
    adjusted, negated = _adjusted(words)
    hashtags = sum(_adjusted(_words(tag))[0] for tag in re.findall(r"#\w+", text))
    plain = sum(_grades().get(word, 0) for word in TOKEN.findall(text.lower()))
    return Reading(words, negated, emoticons, last, plain, adjusted, hashtags)


def _words(text: str) -> list[str]:
    return TOKEN.findall(_cleaner()(text).lower().replace("\u2019", "'"))


def _adjusted(words: list[str]) -> tuple[float, list[bool]]:
    total, negated = 0.0, []
    reach, strength, supposed = 0, 1.0, False
    for word in words:
        if word in CONTRASTS or not word[0].isalnum():
            total, reach, supposed = total * (0.5 if word in CONTRASTS else 1), 0, False
        negated.append(reach > 0)
        if NEGATOR.search(word):
            reach = NEGATION_REACH + 1
        elif word not in MODIFIERS:
            total += _grades().get(word, 0) * strength * (-0.5 if reach > 0 else 1) * (0.5 if supposed else 1)
        reach, strength, supposed = reach - 1, MODIFIERS.get(word, 1), supposed or word in SUPPOSITIONS
    return total, negated


@cache
def _grades() -> dict[str, float]:
    """VADER's lexicon (Hutto and Gilbert 2014)."""
    with data("vader_lexicon").open("utf-8") as file:
        return {cells[0]: float(cells[1]) for line in file.read().split("\n") if (cells := line.split("\t"))[1:]}


@cache
def _cleaner() -> TweetCleaner:
    """The models' own, with a word list in the place of an encoder's vocabulary."""
    words = dict.fromkeys(["?", *(word for word, _ in general_text()[0].most_common(20_000)), *_grades()])
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: rank for rank, word in enumerate(words)}, "?"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return TweetCleaner(Tokenizer(backend, window=0, overlap=0, cls_id=None, unknown_id=0))
