"""Prediction with each rank taking a share of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import heapreplace

from polyhead.data.fields import Record
from polyhead.ranks.team import Ranks
from polyhead.serving.predictor import Predictor, characters


@dataclass
class ShardedPredictor(Predictor):
    own: Predictor = field(kw_only=True)
    ranks: Ranks = field(kw_only=True)

    def predictions(self, records: Sequence[Record]) -> list[Record]:
        heads = list(self.manifest.codecs)
        shares = deal([characters(record) + 1 for record in records], self.ranks.count)
        predict = partial(_predict, self.own, heads[0] if len(heads) == 1 else None)
        results = self.ranks.map(predict, [[records[index] for index in share] for share in shares])
        found = {
            i: each for share, own in zip(shares, results, strict=True) for i, each in zip(share, own, strict=True)
        }
        return [found[index] for index in range(len(records))]


def shard(own: Predictor, ranks: Ranks) -> Predictor:
    """`own` is from `ranks.build`."""
    if ranks.count == 1:
        return own
    return ShardedPredictor(own.manifest, own.infer, own.token_budget, chunks=ranks.count, own=own, ranks=ranks)


def _predict(predictor: Predictor, head: str | None, records: Sequence[Record]) -> list[Record]:
    return (predictor.only(head) if head else predictor).predictions(records)


def deal(sizes: Sequence[int], count: int) -> list[list[int]]:
    """The indices of `count` shares of near-equal size: the largest item left goes to the smallest share."""
    shares: list[list[int]] = [[] for _ in range(count)]
    loads = [(0, share) for share in range(count)]
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        load, share = loads[0]
        heapreplace(loads, (load + sizes[index], share))
        shares[share].append(index)
    return [sorted(share) for share in shares]
