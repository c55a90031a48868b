"""The little English that grading and summaries use. In another language, every word counts as content."""

import re
from collections.abc import Iterable

_FUNCTION_WORDS = """
    a an the this that these those it its they them their he she his her we our you your i
    of to in on at by for from with as into about than and or but so if then because when while which who what
    is are was were be been being am do does did has have had can could will would may might should must there 's
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
NEGATORS = frozenset(["not", "'t", "cannot", "no", "never", "neither", "nor", "none", "nothing", "without"])
DENIERS = frozenset(["false", "untrue", "wrong", "incorrect", "myth", "lie", "misconception", "fallacy"])
"""With "that", they negate the rest of a sentence."""
CLAUSE_ENDS = frozenset([*".,;:!?()", "but", "because", "while", "whereas", "so", "however", "although", "and"])
AUXILIARY = re.compile(r"\b(is|are|was|were|does|do|did|can|could|will|would|should|must)\b", re.IGNORECASE)
NEGATION = re.compile(r" not\b|(?<=can)not\b|(?<!\bca)(?<!\bwo)n't\b", re.IGNORECASE)
NEGATOR = re.compile(
    r"\b(not?|never|cannot|neither|nor|none?|nothing|nobody|nowhere|without|hardly|barely|scarcely|rarely|seldom"
    r"|lack(s|ed|ing)?|(do|did|does|ca|wo|is|was|were|are|ai|has|have|had|could|would|should)nt)\b|n't\b",
    re.IGNORECASE,
)
"""Finds any word that negates, in a token that may have punctuation around it."""
_HEDGES = """
    if unless whether until except wish wished hope hoped hoping expected expecting thought think doubt supposed
    said says say told claimed claims denied denies false untrue myth would could might may should
"""
HEDGES = frozenset(_HEDGES.split())
"""What follows them is not simply asserted."""
INTENSIFIERS = frozenset(["very", "really", "quite", "too", "extremely", "pretty", "rather", "just", "also", "always"])
_ONLY_ENGLISH = FUNCTION_WORDS - {"a", "an", "i", "in", "on", "as", "so", "do", "am", "was", "will", "he", "has", "or"}
_ONLY_ENGLISH -= {"is", "of", "to", "we", "had", "for", "at", "by", "are", "be", "her", "were", "been"}


def is_english(words: Iterable[str]) -> bool:
    """Whether it has a function word that other European languages lack."""
    return any(word.lower() in _ONLY_ENGLISH for word in words)


def stem(word: str) -> str:
    """Words count as the same if they start alike."""
    return word.casefold().removesuffix("s")[:5]


def is_content(word: str) -> bool:
    return word[0].isalnum() and word.lower() not in FUNCTION_WORDS
