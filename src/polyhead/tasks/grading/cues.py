"""Signs, in the words alone, that an answer matches its reference for the wrong reasons.

A short run does not learn these from decoys alone. Given as cues, they work from a class's worth of answers.
"""

from itertools import pairwise
from typing import NamedTuple, Self

from polyhead.text.english import CLAUSE_ENDS, DENIERS, NEGATORS, is_content, stem
from polyhead.text.words import Words

SMALLEST_BAG = 5
_NEGATIVE = NEGATORS | DENIERS


class Wording(NamedTuple):
    stems: list[str]
    """Of the content words, in order."""
    negated: dict[str, bool]
    """For each of them, whether it only stands under a negation."""
    glue: int
    """How many short function words it has. Hardly a sentence does without them."""
    negations: int

    @classmethod
    def of(cls, words: Words) -> Self:
        forms = [form.lower().replace("\u2019", "'") for form in words.forms()]
        negated: dict[str, bool] = {}
        stems, glue, in_clause, denied = [], 0, False, False
        for form, following in pairwise([*forms, ""]):
            if form in DENIERS and following == "that":
                denied, in_clause = not in_clause, False
            elif form in NEGATORS:
                in_clause = following not in (",", "only")
            elif form in CLAUSE_ENDS:
                in_clause, denied = False, denied and form != "."
            if is_content(form) and form not in _NEGATIVE:
                stems.append(stem(form))
                negated[stems[-1]] = negated.get(stems[-1], True) and in_clause != denied
            else:
                glue += form.isalpha() and len(form) <= 3
        return cls(stems, negated, glue, sum(form in _NEGATIVE for form in forms))

    def pairs(self) -> set[tuple[str, str]]:
        """The content words that follow each other."""
        return set(pairwise(["", *self.stems, ""]))


class Cues(NamedTuple):
    """Each is from 0 to 1."""

    echo: float
    """It repeats the question and adds nothing."""
    bag: float
    """It is the words of a reference in prose, out of order and with nothing between them."""
    flipped: float
    """How nearly it copies the reference, if it negates what the reference does not, or the reverse."""
    unrelated: float
    """It has no word of the question or the reference."""

    @classmethod
    def of(cls, answer: Wording, reference: Wording, question: Wording) -> Self:
        said, wanted, asked = answer.negated.keys(), reference.negated.keys(), question.negated.keys()
        shared = said & wanted
        echo = said <= asked and not wanted <= asked and len(said) > 0.8 * len(asked)
        bare = len(said) >= SMALLEST_BAG and answer.glue <= len(said) // 8
        prose = 4 * reference.glue >= len(reference.stems)
        bag = 0.0
        if bare and prose:
            in_order = len(answer.pairs() & reference.pairs()) / len(answer.pairs())
            bag = len(shared) / len(said) * (1 - in_order)
        opposed = any(answer.negated[word] != reference.negated[word] for word in shared)
        flipped = 0.0
        if opposed and answer.negations != reference.negations:
            flipped = len(answer.pairs() & reference.pairs()) / len(answer.pairs() | reference.pairs())
        return cls(echo, bag**2, flipped**2, said.isdisjoint(wanted | asked))
