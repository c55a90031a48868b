"""Choosing the rows that a person should label next."""

from collections.abc import Iterable
from heapq import nlargest

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from polyhead.data.fields import Record, fold
from polyhead.tasks.codec import Codec

LEAST_DOUBT = 0.001
SHORTLIST = 10
"""The choice is among this many doubtful rows for each that is wanted, so memory does not grow with the input."""


def worth_labelling(codec: Codec, rows: Iterable[tuple[Record, Record]], count: int) -> list[Record]:
    """From pairs of a record and the predictor's output, the best outputs, each with its `worth`.

    That is the model's doubt, times one less the row's tf-idf cosine with the nearest row above it.
    """
    name = codec.fields()[0].name
    usable = ((record[name], row) for record, row in rows if not row["prediction"].get("empty"))
    doubtful = nlargest(SHORTLIST * count, usable, key=lambda pair: codec.doubt(pair[1]["prediction"]))
    distinct = dict(reversed([(fold(text), row) for text, row in doubtful]))
    if not distinct:
        return []
    vectors = TfidfTransformer().fit_transform(
        HashingVectorizer(token_pattern=r"\S+", alternate_sign=False).transform(distinct)
    )
    candidates, by_word = list(distinct.values()), vectors.T.tocsr()
    doubts = np.array([codec.doubt(row["prediction"]) for row in candidates]).clip(LEAST_DOUBT)
    worth, chosen = doubts.copy(), []
    for _ in range(min(count, len(candidates))):
        best = int(worth.argmax())
        chosen.append(candidates[best] | {"worth": round(float(worth[best]), 4)})
        worth = np.minimum(worth, doubts * (1 - (vectors[best] @ by_word).toarray()[0]).clip(0))
        worth[best] = -1
    return chosen
