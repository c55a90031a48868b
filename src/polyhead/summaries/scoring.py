"""Which words and sentences matter, and which sentences say the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from polyhead.arrays import Array, numbered
from polyhead.summaries.fusion import negations
from polyhead.summaries.sentences import Sentence

EDGES = 0.5
"""How much the words of a document's first and last sentences count, beside its frequent ones."""
SIMILAR, LARGEST = 0.4, 60
"""The cosine from which sentences share a cluster, and how many may."""


def term_weights(sentences: Sequence[Sentence]) -> dict[str, float]:
    """The mean over the documents of how much each stresses the word, by using it often or at its edges."""
    documents = defaultdict(list)
    for sentence in sentences:
        documents[sentence.document].append(sentence)
    weights = defaultdict[str, float](float)
    for own in documents.values():
        counts, edges = Counter(term for one in own for term in set(one.terms)), {*own[0].terms, *own[-1].terms}
        most = max(counts.values())
        for term, count in counts.items():
            weights[term] += count / most * (1 + EDGES * (term in edges)) / (1 + EDGES) / len(documents)
    return dict(weights)


def clusters(sentences: Sequence[Sentence], weights: dict[str, float]) -> Iterator[list[Sentence]]:
    """The best sentence that is left, with the nearest that negate the same things; and so on.

    What a cluster says counts for less from then on, so that the next is about something else.
    """
    vectors = _vectors(sentences, {term: column for column, term in enumerate(weights)})
    kind = numbered(negations(sentence.tokens) for sentence in sentences)
    left, worth = np.ones(len(sentences), bool), np.array(list(weights.values()))
    while left.any():
        leader = int(np.where(left, vectors @ worth, -1).argmax())
        vector = vectors[[leader]].toarray()[0]
        cosines = vectors @ vector * (left & (kind == kind[leader]))
        cosines[leader] = 2
        near = np.flatnonzero(cosines >= SIMILAR)
        members = near[np.argsort(-cosines[near], kind="stable")[:LARGEST]]
        left[members] = left[cosines > 0.99] = False
        worth[vector > 0] *= 0.7
        yield [sentences[member] for member in members]


def _vectors(sentences: Sequence[Sentence], columns: dict[str, int]) -> csr_array:
    """(sentences, terms), each row of length 1."""
    rows = [sorted({columns[term] for term in sentence.terms}) for sentence in sentences]
    sizes: Array = np.array(list(map(len, rows)))
    parts = (sizes**-0.5).repeat(sizes), np.concatenate(rows), np.append(0, sizes.cumsum())
    return csr_array(parts, (len(rows), len(columns)))
