"""The anaphora head's parts: finding a mention's edges, and scoring it against earlier ones."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from polyhead.tasks.anaphora.flow import SIDE
from polyhead.tasks.anaphora.linking import IMPOSSIBLE

EDGE_SIZE = 32
NEIGHBOURS = (0, -1, -2, -3, -4, 1, 2, 3)
"""The words, counted from the head, by which two mentions' wordings are compared."""
BUCKETS = 24
GAIN = 8.0
"""Adam moves a weight by about its rate at each step. A lone weight on a score would be too slow without this."""


def bucket(distance: Tensor) -> Tensor:
    """About two buckets span each doubling."""
    return (2.2 * distance.clamp(min=0).add(1).float().log2()).round().long().clamp(max=BUCKETS - 1)


def table(rows: int, size: int) -> nn.Embedding:
    return nn.Embedding(rows, size, _weight=torch.zeros(rows, size))


class Edges(nn.Module):
    """An edge's score is its own, plus that of taking in each word on the way to it."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.queries, self.keys = nn.Linear(size, 4 * EDGE_SIZE), nn.Linear(size, 4 * EDGE_SIZE)
        self.places = nn.Parameter(torch.zeros(2, SIDE))
        self.crossing = nn.Parameter(torch.tensor(-0.5))

    def forward(self, found: Mapping[str, Tensor]) -> Tensor:
        """For the `heads` among the words -> (heads, 2, steps): the logits of each first word, and of each last."""
        heads, steps, texts, sentences = (found[key] for key in ("heads", "steps", "texts", "sentences"))
        wanted = heads[:, None, None] + torch.stack([-steps, steps])  # (heads, 2, steps)
        places = wanted.clamp(0, texts.shape[0] - 1)
        by_side = 2 * places + torch.arange(2, device=heads.device)[:, None]
        near = found["keys"].view(-1, 2, EDGE_SIZE).index_select(0, by_side.flatten()).unflatten(0, by_side.shape)
        own, passing = (near * self.queries(found["words"][heads]).view(-1, 2, 1, 2, EDGE_SIZE)).sum(4).unbind(3)
        crosses = sentences[places] != sentences[heads, None, None]
        logits = own + (passing / 2).cumsum(2) + GAIN * (self.places.index_select(1, steps) + self.crossing * crosses)
        return logits.masked_fill((places != wanted) | (texts[places] != texts[heads, None, None]), IMPOSSIBLE)


class Mentions(NamedTuple):
    """All that the pair scorers know of each candidate."""

    number: Tensor
    text: Tensor
    sentence: Tensor
    clause: Tensor
    """How many likely events there are up to it."""
    word: Tensor
    first: Tensor
    last: Tensor
    form: Tensor
    opening: Tensor
    """Its first word's form."""
    stems: Tensor  # (mentions, NEIGHBOURS), with -1 outside the mention
    direction: Tensor  # (mentions, width): the encoder's vector, at unit length
    as_anaphor: Tensor  # (mentions, 3, size)
    as_antecedent: Tensor  # (mentions, 3, size)


class RoughScorer(nn.Module):
    """Cheap enough for every pair within reach."""

    def __init__(self, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.distances = nn.Parameter(torch.linspace(0, -0.6, BUCKETS))
        self.likeness = nn.Parameter(torch.tensor([0.3, 0.3]))

    def forward(self, late: Mentions, early: Mentions) -> tuple[Tensor, Tensor]:
        """-> (late, early) each: the scores, and the cosines."""
        apart = late.number[:, None] - early.number
        cosines = late.direction @ early.direction.T
        same_stem = late.stems[:, :1] == early.stems[:, 0]
        distances = self.distances.index_select(0, bucket(early.number - early.number[:1]))
        by_distance = distances.expand_as(apart).gather(1, apart.clamp(min=0))
        cues = by_distance + self.likeness[0] * same_stem + self.likeness[1] * (cosines - 1)
        scores = late.as_anaphor[:, 0] @ early.as_antecedent[:, 0].T / 4 + GAIN * cues
        barred = (apart < 1) | (apart > self.reach) | (late.text[:, None] != early.text)
        return scores.masked_fill(barred, IMPOSSIBLE), cosines


class FineScorer(nn.Module):
    """Corrects the rough score of the few best antecedents."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.products = nn.Linear(size, size)
        self.cues = nn.Linear(12 + 4 * BUCKETS, size, bias=False)
        self.output = nn.Linear(size, 1)

    def forward(self, late: Mentions, early: Mentions, chosen: Tensor, cosines: Tensor) -> Tensor:
        """(late, few) antecedents and their cosines -> (late, few)"""
        _, my_term, my_factor = late.as_anaphor[:, None].unbind(2)  # (late, 1, size) each
        their_term, their_factor = (
            part.index_select(0, chosen.flatten()).unflatten(0, chosen.shape)  # (late, few, size)
            for part in early.as_antecedent.unbind(1)[1:]
        )
        hidden = my_term + their_term + self.products(my_factor * their_factor)
        hidden = hidden + self.cues(4 * self._cues(late, early, chosen, cosines))
        return 2 * self.output(hidden.relu()).squeeze(2)

    def _cues(self, late: Mentions, early: Mentions, chosen: Tensor, cosines: Tensor) -> Tensor:
        """-> (late, few, cues)"""
        mine, theirs = late.stems[:, None], early.stems[chosen]
        equal = (mine[..., None] == theirs[:, :, None]) & (mine[..., None] >= 0)  # (late, few, my words, their words)
        shared, found = equal.any(3), equal.any(2)
        my_share, their_share = shared.sum(2) / (mine >= 0).sum(2), found.sum(2) / (theirs >= 0).sum(2)
        cues = [
            cosines,
            *(my_share, their_share, my_share * their_share == 1),
            *(equal[..., 0, 0], equal[..., 1, 1], shared[..., 0], found[..., 0]),
            *(late.form[:, None] == early.form[chosen], late.opening[:, None] == early.opening[chosen]),
            late.word[:, None] <= early.last[chosen],  # one holds the other
            late.first[:, None] <= early.word[chosen],
        ]
        units = ("sentence", "clause", "word", "number")
        gaps = [getattr(late, unit)[:, None] - getattr(early, unit)[chosen] for unit in units]
        beyond = bucket(torch.stack(gaps, 2))[..., None] > torch.arange(BUCKETS, device=chosen.device)
        return torch.cat([torch.stack([cue.float() for cue in cues], 2), beyond.flatten(2) / 4], 2)
