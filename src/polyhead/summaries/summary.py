"""Score the sentences, cluster those that say the same, fuse each cluster, and choose and order within a length."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import mean
from typing import NamedTuple

from polyhead.errors import require
from polyhead.summaries.fusion import LONGEST, SHORTEST, Wording, fuse, negations
from polyhead.summaries.scoring import clusters, term_weights
from polyhead.summaries.sentences import MARKS, Sentence, joined, split, terms_of

MAX_CHARACTERS, MAX_WORDS = 50_000_000, 5000
BREVITY, SEAM = 0.6, 0.9
"""A wording's worth is divided by its length to this power, and multiplied by the other for each seam in it."""
REPEATED = 0.5
"""What is left of a word's worth once it has been said."""


class Line(NamedTuple):
    text: str
    sources: list[Sentence]


class Candidate(NamedTuple):
    line: Line
    words: int
    terms: frozenset[str]
    features: tuple[str, ...]
    negations: object
    seams: int


def summarize(documents: Sequence[str], words: int, most_lines: int | None = None) -> list[Line]:
    """At most `words` words, as spaces part them. Empty if no sentence is that short."""
    require(0 < words <= MAX_WORDS, f"words must be from 1 to {MAX_WORDS:,}.")
    require(sum(map(len, documents)) <= MAX_CHARACTERS, f"the texts have over {MAX_CHARACTERS:,} characters in all.")
    if not (sentences := split(documents)):
        return []
    weights = term_weights(sentences)
    usable = [one for one in sentences if len(one.text.split()) <= max(words, LONGEST)]
    groups = islice(clusters(usable, weights), 30 + words // 2) if usable else ()
    candidates = [[one for wording in _wordings(own) if (one := _candidate(wording)).words <= words] for own in groups]
    chosen = list(islice(_choose(candidates, weights | _phrase_weights(sentences, weights), words), most_lines))
    return sorted(chosen, key=lambda line: round(mean(source.place for source in line.sources), 6))


def _wordings(cluster: list[Sentence]) -> Iterator[Wording]:
    yield from fuse(cluster)
    for sentence in cluster:
        copies = [other for other in cluster if other.text.casefold() == sentence.text.casefold()]
        yield Wording(sentence.tokens, copies)


def _candidate(wording: Wording) -> Candidate:
    text, terms = joined(wording.tokens), terms_of(wording.tokens)
    text = text[0].upper() * wording.tokens[0].islower() + text[wording.tokens[0].islower() :]
    text += "." * (text.rstrip("\"')\u201d")[-1:] not in MARKS and text[-1].isascii())
    features = tuple(dict.fromkeys([*terms, *_phrases(wording.tokens)]))
    line = Line(text, wording.sources)
    return Candidate(line, len(text.split()), frozenset(terms), features, negations(wording.tokens), wording.seams)


def _phrases(tokens: Sequence[str]) -> list[str]:
    """Pairs of words that have some content."""
    return [" ".join(pair).casefold() for pair in pairwise(tokens) if terms_of(pair) and pair[1].strip(MARKS)]


def _phrase_weights(sentences: Sequence[Sentence], weights: dict[str, float]) -> dict[str, float]:
    """A wording that many sentences share is likely to be both central and well formed."""
    counts = Counter(phrase for sentence in sentences for phrase in set(_phrases(sentence.tokens)))
    [(_, most)] = Counter(term for sentence in sentences for term in set(sentence.terms)).most_common(1)
    scale = max(weights.values()) / most
    return {phrase: scale * (count - 1) for phrase, count in counts.items() if count > 1}


def _choose(clusters: list[list[Candidate]], weights: dict[str, float], room: int) -> Iterator[Line]:
    """The wording that adds the most for its length, and never two from a cluster or one that says nothing new."""

    def worth(one: Candidate) -> float:
        gain = sum(weights.get(name, 0) for name in one.features)
        return gain * SEAM**one.seams / max(one.words, SHORTEST + 1) ** BREVITY

    while options := [(one, at) for at, own in enumerate(clusters) for one in own]:
        best, at = max(options, key=lambda option: worth(option[0]))
        yield best.line
        room -= best.words
        weights |= {name: weights.get(name, 0) * REPEATED for name in best.features}
        clusters = [
            [one for one in own if one.words <= room and not _repeats(one, best)]
            for own in clusters[:at] + clusters[at + 1 :]
        ]


def _repeats(one: Candidate, said: Candidate) -> bool:
    return one.negations == said.negations and len(one.terms & said.terms) >= 0.75 * len(one.terms)
