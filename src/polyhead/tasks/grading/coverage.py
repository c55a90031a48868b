"""Which parts of a reference an answer covers, and which it misses."""

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.text.words import Words

COVERED = 0.6


def parts(reference: Words, matches: Array, telling: Array) -> dict[str, list[Record]]:
    """From each token's match with the answer, and whether each word is content that the question does not give away.

    A part runs over neighbouring telling words that agree, with whatever lies between them.
    """
    found: dict[str, list[Record]] = {"covered": [], "missed": []}
    by_word = np.add.reduceat(matches, reference.firsts) / np.diff(reference.firsts, append=len(matches))
    words = np.flatnonzero(telling)
    states = by_word[words] >= COVERED
    for run in np.split(words, np.flatnonzero(np.diff(states)) + 1) if len(words) else []:
        start, end = int(reference.starts[run[0]]), int(reference.ends[run[-1]])
        state = "covered" if by_word[run[0]] >= COVERED else "missed"
        found[state].append({"start": start, "end": end, "text": reference.text[start:end]})
    return found
