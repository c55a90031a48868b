"""Each word begins a span, is inside one, or is outside. Labels are chosen apart, for whole spans."""

import numpy as np

from polyhead.arrays import Array

OUTSIDE, BEGIN, INSIDE = range(3)


def best_tags(probabilities: Array) -> Array:
    """(words, 3) -> (words,): the likeliest sequence in which INSIDE neither starts nor follows OUTSIDE."""
    tags = probabilities.argmax(1)
    if tags[0] != INSIDE and not np.any((tags[1:] == INSIDE) & (tags[:-1] == OUTSIDE)):
        return tags
    totals, trail = [0.0, -np.inf, -np.inf], []  # Viterbi
    for outside, begin, inside in np.log(np.maximum(probabilities, 1e-300)).tolist():
        best, in_span = totals.index(max(totals)), BEGIN if totals[BEGIN] >= totals[INSIDE] else INSIDE
        totals = [totals[best] + outside, totals[best] + begin, totals[in_span] + inside]
        trail.append((best, best, in_span))
    tag = totals.index(max(totals))
    for index in reversed(range(len(tags))):
        tags[index], tag = tag, trail[index][tag]
    return tags


def spans_of(tags: Array) -> tuple[Array, Array]:
    """Each span's first word, and the word after its last."""
    firsts = np.flatnonzero(tags == BEGIN)
    edges = np.append(np.flatnonzero(tags != INSIDE), len(tags))
    return firsts, edges[np.searchsorted(edges, firsts, side="right")]
