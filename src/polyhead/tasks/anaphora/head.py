from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.anaphora.codec import SHAPES, AnaphoraCodec
from polyhead.tasks.anaphora.gold import KINDS, UNKNOWN
from polyhead.tasks.anaphora.layers import (
    BUCKETS,
    NEIGHBOURS,
    SIDE,
    Edges,
    FineScorer,
    Mentions,
    RoughScorer,
    bucket,
    table,
)
from polyhead.tasks.anaphora.linking import IMPOSSIBLE
from polyhead.tasks.head import Head, owners

BLOCK = 256
"""Candidates are scored this many at a time, which bounds memory."""
# A clause is marked only if something refers to it, which the clause itself barely shows. So its bar is far lower.
ENTITY_BAR, EVENT_BAR = 0.03, 0.001
ROUGH_WEIGHT, EDGE_WEIGHT = 0.3, 0.4


class AnaphoraHead(Head):
    """Scores head words rather than all spans, so time and memory grow in line with the text."""

    def __init__(self, codec: AnaphoraCodec, width: int) -> None:
        super().__init__()
        size, self.few, self.reach = codec.hidden, codec.antecedents, codec.reach
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(0.2)
        self.words = nn.Linear(width, 2 * size)
        self.shapes, self.pronouns = table(SHAPES, 2 * size), table(len(codec.pronoun_ids) + 1, 2 * size)
        self.kinds = nn.Linear(2 * size, len(KINDS))
        self.edges = Edges(2 * size)
        self.spans, self.widths = nn.Linear(6 * size, 2 * size), table(BUCKETS, 2 * size)
        self.roles = nn.Linear(2 * size, 6 * size)
        self.rough, self.fine = RoughScorer(codec.reach), FineScorer(size)

    def forward(self, vectors: Tensor, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        texts, vectors = owners(inputs["read_counts"], len(vectors)), self.norm(vectors)
        spelling = self.shapes(inputs["shapes"]) + self.pronouns(inputs["pronouns"])
        words = nn.functional.gelu(self.words(self.dropout(vectors)) + 4 * spelling)  # (words, 2 * size)
        kinds = self.kinds(words)
        kept = self._keep(kinds, inputs)  # (candidates,)
        keys = self.edges.keys(words)
        edges = torch.cat([self.edges(heads, words, keys, texts, inputs["sentences"]) for heads in kept.split(BLOCK)])
        mentions = self._mentions(kept, edges.argmax(2), kinds, words, vectors, inputs)
        chains = inputs["chains"][kept] if self.training else None
        blocks = [self._score(mentions, start, chains) for start in range(0, len(kept), BLOCK)]
        antecedents, rough, scores = map(torch.cat, zip(*blocks, strict=True))  # (candidates, few) each
        return dict(kinds=kinds, kept=kept, edges=edges, antecedents=antecedents, rough=rough, scores=scores)  # noqa: C408

    def _keep(self, kinds: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
        """The words that may head a mention. Each text has at least its first."""
        _, entity, event = kinds.softmax(1).unbind(1)
        keep = (entity > ENTITY_BAR) | (event > EVENT_BAR) | (inputs["pronouns"] > 0)
        keep[inputs["read_counts"].cumsum(0) - inputs["read_counts"]] = True
        return (keep | (inputs["chains"] >= 0) if self.training else keep).nonzero().squeeze(1)

    def _mentions(
        self, kept: Tensor, edges: Tensor, kinds: Tensor, words: Tensor, vectors: Tensor, inputs: Mapping[str, Tensor]
    ) -> Mentions:
        _, entity, event = kinds[kept].softmax(1).unbind(1)
        clauses = (event > entity.clamp(min=4 * EVENT_BAR)).cumsum(0)
        texts = owners(inputs["read_counts"], len(words))
        first, last = kept - edges[:, 0], kept + edges[:, 1]
        parts = words.index_select(0, torch.stack([kept, first, last], 1).flatten()).view(len(kept), -1)
        spans = nn.functional.gelu(self.spans(parts) + 4 * self.widths(bucket(last - first))) + words[kept]
        as_anaphor, as_antecedent = self.roles(self.dropout(spans)).view(len(kept), 2, 3, -1).unbind(1)
        near = kept[:, None] + kept.new_tensor(NEIGHBOURS)
        inside = near.clamp(first[:, None], last[:, None])
        return Mentions(
            *(texts[kept], inputs["sentences"][kept], clauses, kept, first, last),
            *(inputs["forms"][kept], inputs["forms"][first], inputs["stems"][inside].masked_fill(inside != near, -1)),
            *(nn.functional.normalize(vectors[kept]), as_anaphor, as_antecedent),
        )

    def _score(self, mentions: Mentions, start: int, chains: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """One block's few best antecedents, with their rough and their final scores."""
        late = slice(start, min(start + BLOCK, len(mentions.word)))
        own_text = int(torch.searchsorted(mentions.text, mentions.text[start]))
        early = slice(max(start - self.reach, own_text), late.stop)
        rough, cosines = self.rough(mentions, late, early)
        ranking = rough.detach()
        if chains is not None:  # training always has a right antecedent to learn from
            right = (chains[late, None] == chains[early]) & (chains[late, None] >= 0)
            best = ranking.masked_fill(~right, IMPOSSIBLE).max(1, keepdim=True)
            ranking = ranking.scatter_add(1, best.indices, 1e3 * (best.values > IMPOSSIBLE))
        best = nn.functional.pad(ranking, (0, self.few), value=IMPOSSIBLE).topk(self.few)
        chosen, filler = best.indices.clamp(max=rough.shape[1] - 1), best.values <= IMPOSSIBLE
        rough = rough.gather(1, chosen).masked_fill(filler, IMPOSSIBLE)
        fine = self.fine(mentions, late, chosen + early.start, cosines.gather(1, chosen))
        return chosen + early.start, rough, (rough + fine).masked_fill(filler, IMPOSSIBLE)

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        kept, entropy = outputs["kept"], nn.functional.cross_entropy
        kinds = entropy(outputs["kinds"], inputs["kinds"], ignore_index=UNKNOWN, reduction="sum")
        wanted = inputs["edges"][kept].clamp(max=SIDE - 1).flatten()
        edges = entropy(outputs["edges"].flatten(0, 1), wanted, ignore_index=UNKNOWN, reduction="sum")
        mine = inputs["chains"][kept, None]
        theirs = mine[outputs["antecedents"], 0]
        right = (mine == theirs) & (mine >= 0) & (outputs["scores"] > IMPOSSIBLE)
        right = torch.cat([~right.any(1, keepdim=True), right], 1)  # first comes having no antecedent

        def links(scores: Tensor) -> Tensor:
            """Any member of the chain is a right antecedent."""
            scores = nn.functional.pad(scores.masked_fill(theirs == UNKNOWN, IMPOSSIBLE), (1, 0))
            losses = scores.logsumexp(1) - scores.masked_fill(~right, IMPOSSIBLE).logsumexp(1)
            return losses @ inputs["weights"][kept]

        return kinds + EDGE_WEIGHT * edges + links(outputs["scores"]) + ROUGH_WEIGHT * links(outputs["rough"])
