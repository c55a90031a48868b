"""MUC, B-cubed, CEAF-e and LEA, as Pradhan et al. (2014) and Moosavi and Strube (2016) define them."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from polyhead.arrays import Array

Clusters = Sequence[Sequence[Hashable]]
MEASURES = ("muc", "b_cubed", "ceaf_e", "lea")


def compare(key: Clusters, response: Clusters) -> Array:
    """(measures, 4): recall's numerator and denominator, then precision's. Documents' counts add up."""
    owners = {mention: number for number, cluster in enumerate(response) for mention in cluster}
    common = Counter((row, owners[one]) for row, cluster in enumerate(key) for one in cluster if one in owners)
    rows, columns, shared = np.array([(*pair, count) for pair, count in common.items()], int).reshape(-1, 3).T
    key_sizes, response_sizes = (np.array([len(cluster) for cluster in side], int) for side in (key, response))
    mine, theirs = key_sizes[rows], response_sizes[columns]
    aligned = _best_alignment(rows, columns, 2 * shared / (mine + theirs))

    def recall(sizes: Array, own: Array, other: Array) -> list[tuple[float, float]]:
        # In LEA a singleton has one link, to itself, which only a singleton can match.
        links = np.where(own == 1, other == 1, shared * (shared - 1) / np.maximum(own - 1, 1))
        return [
            ((shared - 1).sum(), (sizes - 1).sum()),
            ((shared**2 / own).sum(), sizes.sum()),
            (aligned, len(sizes)),
            (links.sum(), sizes.sum()),
        ]

    return np.hstack([recall(key_sizes, mine, theirs), recall(response_sizes, theirs, mine)], dtype=float)


def _best_alignment(rows: Array, columns: Array, likeness: Array) -> float:
    """Each row also gets a column of its own, at no likeness, so that every row can be matched."""
    if len(set(rows.tolist())) == len(set(columns.tolist())) == len(rows):  # no two pairs compete
        return float(likeness.sum())
    spare = np.arange(rows.max() + 1)
    places = np.append(rows, spare).astype(np.int32), np.append(columns, columns.max() + 1 + spare).astype(np.int32)
    weights = coo_array((np.append(likeness + 1, np.ones(len(spare))), places)).tocsr()  # a zero would be no edge
    return float(weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum() - len(spare))
