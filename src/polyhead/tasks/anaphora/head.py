from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.anaphora.codec import SHAPES, AnaphoraCodec
from polyhead.tasks.anaphora.flow import EARLY, LATE, SIDE
from polyhead.tasks.anaphora.gold import KINDS, UNKNOWN
from polyhead.tasks.anaphora.layers import (
    BUCKETS,
    NEIGHBOURS,
    Edges,
    FineScorer,
    Mentions,
    RoughScorer,
    bucket,
    table,
)
from polyhead.tasks.anaphora.linking import IMPOSSIBLE
from polyhead.tasks.head import Head, owners

# A clause is marked only if something refers to it, which the clause itself barely shows. So its bar is far lower,
# unless the data names its verbs: then each counts as an event by a share, which stands out from the other words.
ENTITY_BAR, EVENT_BAR, VERB_BAR, VERB_SHARE = 0.03, 0.001, 0.02, 0.15
ROUGH_WEIGHT, EDGE_WEIGHT, EVENT_WEIGHT = 0.3, 0.4, 2


class AnaphoraHead(Head):
    """Scores head words rather than all spans, so time and memory grow in line with the text."""

    neighbours: Tensor

    def __init__(self, codec: AnaphoraCodec, width: int) -> None:
        super().__init__()
        size, self.event_bar = codec.hidden, VERB_BAR if codec.verbs else EVENT_BAR
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(0.2)
        self.words = nn.Linear(width, 2 * size)
        self.shapes, self.pronouns = table(SHAPES, 2 * size), table(len(codec.pronoun_ids) + 1, 2 * size)
        self.kinds = nn.Linear(2 * size, len(KINDS))
        self.edges = Edges(2 * size)
        self.spans, self.widths = nn.Linear(6 * size, 2 * size), table(BUCKETS, 2 * size)
        self.roles = nn.Linear(2 * size, 6 * size)
        self.rough, self.fine = RoughScorer(codec.reach), FineScorer(size)
        self.register_buffer("neighbours", torch.tensor(NEIGHBOURS), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Find the candidates: the words that may head a mention. Each text has at least its first."""
        normed, counts = self.norm(inputs["vectors"]), inputs["read_counts"]
        spelling = self.shapes(inputs["shapes"]) + self.pronouns(inputs["pronouns"])
        words = nn.functional.gelu(self.words(self.dropout(normed)) + 4 * spelling)  # (words, 2 * size)
        kinds, texts = self.kinds(words), owners(counts, words.shape[0])
        _, entity, event = kinds.softmax(1).unbind(1)
        opening = torch.arange(words.shape[0], device=words.device) == (counts.cumsum(0) - counts)[texts]
        keep = (entity > ENTITY_BAR) | (event > self.event_bar) | (inputs["pronouns"] > 0) | opening
        kept = (keep | (inputs["chains"] >= 0) if self.training else keep).nonzero()[:, 0]  # (candidates,)
        keys = self.edges.keys(words)
        return {"normed": normed, "words": words, "kinds": kinds, "texts": texts, "kept": kept, "keys": keys}

    def delimit(self, found: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Score the edges of one block's mentions."""
        return {"edges": self.edges(found)}

    def describe(self, found: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """All the candidates, as the fields of `Mentions`."""
        kept, words, edges = found["kept"], found["words"], found["edges"].argmax(2)
        _, entity, event = found["kinds"][kept].softmax(1).unbind(1)
        clauses = (event > entity.clamp(min=4 * self.event_bar)).long().cumsum(0)
        first, last = kept - edges[:, 0], kept + edges[:, 1]
        parts = nn.functional.embedding(torch.stack([kept, first, last], 1), words).flatten(1)
        spans = nn.functional.gelu(self.spans(parts) + 4 * self.widths(bucket(last - first))) + words[kept]
        as_anaphor, as_antecedent = self.roles(self.dropout(spans)).unflatten(1, (2, 3, -1)).unbind(1)
        near = kept[:, None] + self.neighbours
        inside = near.clamp(first[:, None], last[:, None])
        mentions = Mentions(
            *(torch.arange(kept.shape[0], device=kept.device), found["texts"][kept], found["sentences"][kept], clauses),
            *(kept, first, last, found["forms"][kept], found["forms"][first]),
            found["stems"][inside].masked_fill(inside != near, -1),
            *(nn.functional.normalize(found["normed"][kept]), as_anaphor, as_antecedent),
        )
        return mentions._asdict() | ({"chain": found["chains"][kept]} if self.training else {})

    def score(self, sides: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """One block's few best antecedents, with their rough and their final scores."""
        late, early = (Mentions(*(sides[side + field] for field in Mentions._fields)) for side in (LATE, EARLY))
        rough, cosines = self.rough(late, early)
        ranking = rough.detach()
        if self.training:  # there is always a right antecedent to learn from
            mine, theirs = sides[f"{LATE}chain"][:, None], sides[f"{EARLY}chain"]
            best = ranking.masked_fill((mine != theirs) | (mine < 0), IMPOSSIBLE).max(1, keepdim=True)
            ranking = ranking.scatter_add(1, best.indices, 1e3 * (best.values > IMPOSSIBLE))
        few = sides["slots"].shape[0]
        best = nn.functional.pad(ranking, (0, few), value=IMPOSSIBLE).topk(few)
        filler = best.values <= IMPOSSIBLE
        chosen = best.indices.masked_fill(filler, 0)  # (late, few)
        rough = rough.gather(1, chosen).masked_fill(filler, IMPOSSIBLE)
        scores = (rough + self.fine(late, early, chosen, cosines.gather(1, chosen))).masked_fill(filler, IMPOSSIBLE)
        return {
            "antecedents": torch.where(filler, late.number[:, None], early.number[chosen]),
            "rough": rough,
            "scores": scores,
        }

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        kept, entropy = outputs["kept"], nn.functional.cross_entropy
        nothing, entity, event = outputs["kinds"].unbind(1)
        kinds = entropy(outputs["kinds"], inputs["kinds"], ignore_index=UNKNOWN, reduction="sum")
        kinds += VERB_SHARE * (nothing - event) @ inputs["verbs"].float()  # moves that share of their label
        wanted = inputs["edges"][kept].clamp(max=SIDE - 1).flatten()
        edges = entropy(outputs["edges"].flatten(0, 1), wanted, ignore_index=UNKNOWN, reduction="sum")
        mine = inputs["chains"][kept, None]
        theirs = mine[outputs["antecedents"], 0]
        right = (mine == theirs) & (mine >= 0) & (outputs["scores"] > IMPOSSIBLE)
        right = torch.cat([~right.any(1, keepdim=True), right], 1)  # first comes having no antecedent

        def links(scores: Tensor, left_out: Tensor, alone: float = 0) -> Tensor:
            """For each candidate. Any member of the chain is a right antecedent."""
            scores = nn.functional.pad(scores.masked_fill(left_out, IMPOSSIBLE), (1, 0), value=alone)
            return scores.logsumexp(1) - scores.masked_fill(~right, IMPOSSIBLE).logsumexp(1)

        anything = links(outputs["scores"], theirs == UNKNOWN) + ROUGH_WEIGHT * links(
            outputs["rough"], theirs == UNKNOWN
        )
        # Entities far outnumber events as antecedents, so the choice among events is also learned on its own.
        among_events = links(
            outputs["scores"], (entity >= event)[kept][outputs["antecedents"]] & ~right[:, 1:], IMPOSSIBLE
        )
        wants_event = inputs["after_event"][kept] & ~right[:, 0]
        chosen = anything @ inputs["weights"][kept] + EVENT_WEIGHT * among_events @ wants_event.float()
        return kinds + EDGE_WEIGHT * edges + chosen
