"""The range of a score. Heads learn shares of it, so that scales of any size train alike."""

from collections.abc import Sequence
from typing import NamedTuple

from polyhead.data.fields import Record


class Scale(NamedTuple):
    low: float
    high: float

    def share(self, score: float) -> float:
        return (score - self.low) / (self.high - self.low)

    def score(self, share: float) -> float:
        return min(max(round(self.low + float(share) * (self.high - self.low), 6), self.low), self.high)

    def doubt(self, score: float) -> float:
        """A score has no probability. There is the most room to be wrong in the middle of the scale."""
        return max(4 * self.share(score) * (1 - self.share(score)), 0.1)


def tally_scores(records: Sequence[Record]) -> str:
    scores = [record["score"] for record in records]
    return f"scores from {min(scores):g} to {max(scores):g}, mean {sum(scores) / len(scores):.3g}"
