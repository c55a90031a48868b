"""Opinion targets with no labels, as in Saqia et al. (2018): patterns, a likelihood ratio, WordNet and anaphora."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, partial
from typing import Any, NamedTuple

from scipy.stats import chi2_contingency

from polyhead.baselines.english import Word, corpus, general_text, sentences
from polyhead.data.fields import GROUP, Record
from polyhead.text.english import NEGATOR

# A sentence is spelled with one letter a word: Noun, Opinion word, Adjective, Determiner, Linking verb,
# Preposition, adveRb, pronoun (I), or "-". The group is the nouns of a base noun phrase.
PATTERNS = re.compile(r"(?<!N)(N+)(?=R*LR*D?[OA])|D[OA]*(N+)|PD?[OA]*(N+)|OA*(N+)|(I)(?=R*LR*D?O)")
LINKING = {"is", "are", "was", "were", "'s", "'re", "seems", "looks", "feels", "sounds", "works", "has", "have"}
LETTERS = {"NN": "N", "JJ": "A", "DT": "D", "IN": "P", "RB": "R"}
PRONOUNS, POSSESSIVES = {"it", "they", "this", "these"}, {"my", "its", "their", "our", "your"}
LIKELY, RELATED, FEWEST, MOST_FREQUENT = 10.83, 0.9, 3, 100
"""The likelihood ratio at p = 0.001; Wu and Palmer's similarity; how often a frequent target occurs; how many count."""


class Stage(IntEnum):
    patterns = 1
    likelihood = 2
    wordnet = 3
    anaphora = 4


class Candidate(NamedTuple):
    start: int
    end: int
    head: str
    """Empty for a pronoun."""
    label: str | None
    """None in a sentence with no opinion."""


def find_targets(stage: Stage, train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """What counts as a target is settled for each group, such as a product, from its own texts."""
    tagged = [sentences(record["text"]) for record in records]
    found = [[candidate for words in own for candidate in _candidates(words)] for own in tagged]
    members = defaultdict(list)
    for index, record in enumerate(records):
        members[record.get(GROUP.name)].append(index)
    accepted = {
        group: _accepted(
            stage, [one for index in own for one in found[index]], [s for index in own for s in tagged[index]]
        )
        for group, own in members.items()
    }
    return [
        {"spans": list(_spans(record["text"], own, accepted[record.get(GROUP.name)], stage))}
        | ({} if record["text"].strip() else {"empty": True})
        for record, own in zip(records, found, strict=True)
    ]


def _candidates(words: list[Word]) -> Iterator[Candidate]:
    letters = "".join(map(_letter, words))
    opinions = [at for at, word in enumerate(words) if word.form in _polarities()]
    for match in PATTERNS.finditer(letters):
        first, stop = match.span(match.lastindex or 0)
        label = None
        if (at := min(opinions, key=lambda at: max(first - at, at - stop), default=None)) is not None:
            negated = any(word.form == "'t" or NEGATOR.search(word.form) for word in words[max(at - 3, 0) : at])
            label = "positive" if _polarities()[words[at].form] != negated else "negative"
        yield Candidate(words[first].start, words[stop - 1].end, words[stop - 1].form * (letters[first] == "N"), label)


def _letter(word: Word) -> str:
    if word.form in LINKING:
        return "L"
    if word.form in _polarities() and not word.tag.startswith("RB"):
        return "O"
    if word.form in PRONOUNS and (word.tag == "PRP" or word.form == "this"):
        return "I" if word.tag == "PRP" else "D"
    return "D" if word.form in POSSESSIVES else LETTERS.get(word.tag[:2], "-") if word.form[1:].isalnum() else "-"


@cache
def _polarities() -> dict[str, bool]:
    """Hu and Liu's lexicon: whether each word is positive."""
    lexicon = corpus("opinion_lexicon")
    return dict.fromkeys(lexicon.positive(), True) | dict.fromkeys(lexicon.negative(), False)


def _accepted(stage: Stage, candidates: Sequence[Candidate], tagged: Sequence[list[Word]]) -> set[str]:
    heads = Counter(candidate.head for candidate in candidates if candidate.head and candidate.label)
    if stage == Stage.patterns:
        return set(heads)
    counts = Counter(form for words in tagged for form in {word.form for word in words})
    frequent = [
        head for head, count in heads.most_common() if count >= FEWEST and _on_topic(head, counts[head], len(tagged))
    ]
    if stage == Stage.likelihood:
        return set(frequent)
    senses = [sense for head in frequent[:MOST_FREQUENT] if (sense := _sense(head))]
    rare = (head for head, count in heads.items() if count < FEWEST and _sense(head))
    return {*frequent, *(head for head in rare if any(_related(_sense(head), sense) for sense in senses))}


def _on_topic(word: str, count: int, total: int) -> bool:
    """Dunning's likelihood-ratio test, of the share of sentences with this word here and in general English."""
    counts, general = general_text()
    table = [[count, total - count], [counts[word], general - counts[word]]]
    ratio = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    return count / total > counts[word] / general and ratio > LIKELY


@cache
def _sense(noun: str) -> Any:
    return next(iter(corpus("wordnet").synsets(noun, "n")), None)


def _related(one: Any, other: Any) -> bool:
    return bool(_near(one) & _near(other)) and one.wup_similarity(other) >= RELATED


@cache
def _near(sense: Any) -> frozenset[Any]:
    """Two senses can be that similar only if they meet within two steps up."""
    return frozenset([sense, *sense.closure(lambda own: own.hypernyms(), depth=2)])


def _spans(text: str, candidates: Sequence[Candidate], accepted: set[str], stage: Stage) -> Iterator[Record]:
    """A pronoun stands for the last target before it in the text."""
    latest = None
    for start, end, head, label in candidates:
        place = {"start": start, "end": end, "text": text[start:end]}
        if label and head in accepted:
            yield place | {"label": label, "confidence": 1.0}
        elif label and not head and latest and stage == Stage.anaphora:
            yield place | {"label": label, "confidence": 1.0, "refers_to": latest}
        latest = place if head in accepted else latest


METHODS = {stage.name: (partial(find_targets, stage), False) for stage in Stage}
