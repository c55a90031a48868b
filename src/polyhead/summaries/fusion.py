"""Fusing similar sentences by the k shortest paths through their word graph (after Filippova 2010).

There is no tagger to keep a path grammatical and true. In its place, two sentences share a node only where they agree
on the word before it too, and on what they have set up so far: a verb, a negation, an "if".
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import yen

from polyhead.summaries.sentences import MARKS, Sentence, terms_of
from polyhead.text.english import AUXILIARY, HEDGES, INTENSIFIERS, NEGATOR, is_english

PATHS, SHORTEST, LONGEST = 60, 5, 80
"""How many paths are tried; the fewest words in a fused sentence; the most tokens in one that is fused."""
SUBJECTS = frozenset(["i", "we", "you", "they", "he", "she"])
START, END = 0, 1


class Wording(NamedTuple):
    tokens: list[str]
    sources: list[Sentence]
    """Those that share the most of its words come first."""
    seams: int = 0
    """How many more sources than one it takes."""


class Node(NamedTuple):
    before: str
    word: str
    has_verb: bool
    qualifiers: tuple[str, ...]
    """The negations and hedges so far."""


def negations(tokens: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Each negation, with the content words on either side of it."""
    return tuple(
        (*terms_of(tokens[max(at - 6, 0) : at])[-1:], "not", *terms_of(tokens[at + 1 : at + 7])[:1])
        for at, token in enumerate(tokens)
        if _negates(token)
    )


def _negates(token: str) -> bool:
    return bool(NEGATOR.search(token.replace("\u2019", "'")))


def fuse(cluster: Sequence[Sentence]) -> Iterator[Wording]:
    """The sentences of a cluster negate the same things, and so does each path that comes out.

    Only English negations are known, so no other language is fused.
    """
    cluster = [one for one in cluster if len(one.tokens) <= LONGEST and not one.text.endswith("?")]
    if len(cluster) < 2 or 2 * sum(is_english(one.tokens) for one in cluster) < len(cluster):
        return
    numbers: dict[Node, int] = {}
    spellings, edges = defaultdict[int, Counter[str]](Counter), defaultdict[tuple[int, int], list[Sentence]](list)
    for sentence in cluster:
        walk = []
        for node, token in _nodes(sentence.tokens):
            walk.append(numbers.setdefault(node, len(numbers) + 2))
            spellings[walk[-1]][token] += 1
        for edge in dict.fromkeys(pairwise([START, *walk, END])):
            edges[edge].append(sentence)
    lengths = [1 / len(own) for own in edges.values()]  # what many sentences say is short
    graph = csr_array((lengths, tuple(np.array(list(edges), np.int32).T)), (len(numbers) + 2,) * 2)
    nodes = dict(enumerate(numbers, 2))
    with_verbs = sum(nodes[last].has_verb * len(own) for (last, to), own in edges.items() if to == END)
    for predecessors in yen(graph, START, END, PATHS, return_predecessors=True)[1]:
        path = [END]
        while path[0] != START:
            path.insert(0, int(predecessors[path[0]]))
        tokens = [spellings[node].most_common(1)[0][0] for node in path[1:-1]]
        if (nodes[path[-2]].has_verb or 2 * with_verbs <= len(cluster)) and _is_sound(tokens, cluster):
            yield Wording(tokens, *_sources([edges[edge] for edge in pairwise(path)]))


def _nodes(tokens: list[str]) -> Iterator[tuple[Node, str]]:
    """The closing punctuation is left out."""
    before, has_verb, qualifiers = "", False, tuple[str, ...]()
    for token in tokens[: len(tokens) - (not tokens[-1].strip(MARKS))]:
        word = token.casefold()
        has_verb |= word in SUBJECTS or bool(AUXILIARY.match(word))
        qualifiers += (word,) * (word in HEDGES or _negates(word))
        yield Node(before, word, has_verb, qualifiers), token
        before = word


def _is_sound(tokens: list[str], cluster: Sequence[Sentence]) -> bool:
    """Any three content words in a row stand close and in order in one source: a verdict stays with its subject."""
    text, terms = " ".join(tokens), terms_of([token for token in tokens if token.lower() not in INTENSIFIERS])
    runs = (terms[at : at + 3] for at in range(max(len(terms) - 2, 1)))
    return (
        sum(bool(token.strip(MARKS)) for token in tokens) >= SHORTEST
        and (text.count("("), text.count("\u201c"), text.count('"') % 2) == (text.count(")"), text.count("\u201d"), 0)
        and negations(tokens) == negations(cluster[0].tokens)
        and all(any(_holds(source.terms, run) for source in cluster) for run in runs)
    )


def _holds(terms: list[str], run: list[str]) -> bool:
    stretches = (iter(terms[at : at + len(run) + 2]) for at, term in enumerate(terms) if [term] == run[:1])
    return any(all(term in stretch for term in run) for stretch in stretches)


def _sources(by_edge: list[list[Sentence]]) -> tuple[list[Sentence], int]:
    """Those that have half of the path, and any other that is needed for the rest of it; and the seams."""
    shares = Counter(sentence for own in by_edge for sentence in own)
    needed = {max(own, key=shares.__getitem__) for own in by_edge}
    return [one for one, count in shares.most_common() if one in needed or 2 * count >= len(by_edge)], len(needed) - 1
