"""The little English that grading uses. In another language, every word counts as content."""

import re

_FUNCTION_WORDS = """
    a an the this that these those it its they them their he she his her we our you your i
    of to in on at by for from with as into about than and or but so if then because when while which who what
    is are was were be been being am do does did has have had can could will would may might should must there 's
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
NEGATORS = frozenset(["not", "'t", "cannot", "no", "never", "neither", "nor", "none", "nothing", "without"])
DENIERS = frozenset(["false", "untrue", "wrong", "incorrect"])
"""With "that", they negate the rest of a sentence."""
CLAUSE_ENDS = frozenset([*".,;:!?()", "but", "because", "while", "whereas", "so", "however", "although", "and"])
AUXILIARY = re.compile(r"\b(is|are|was|were|does|do|did|can|could|will|would|should|must)\b", re.IGNORECASE)
NEGATION = re.compile(r" not\b|(?<=can)not\b|(?<!\bca)(?<!\bwo)n't\b", re.IGNORECASE)


def stem(word: str) -> str:
    """Words count as the same if they start alike."""
    return word.casefold().removesuffix("s")[:5]


def is_content(word: str) -> bool:
    return word[0].isalnum() and word.lower() not in FUNCTION_WORDS
