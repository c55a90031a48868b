from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.grading.codec import FUNCTION, ROLES, GradingCodec
from polyhead.tasks.head import Head, bounded, owners, sums

HIDDEN = 64
GAIN = 10.0
"""Lets the few weights on the alignment move as far in a short run as a wide layer's sum does."""
UNLIKE = 0.3
"""Below this cosine, an answer that shares no word with the question or the reference is off the topic."""
USUAL_ESSAY = 150
"""In tokens."""


class GradingHead(Head):
    """Aligns each token with its nearest on the other side of the pair, and scores the pair by how well they match.

    The alignment alone is a fair grader, so training starts from it. A small network adds what it cannot see, and
    a gate shuts on answers that match for the wrong reasons. It starts from the cues, and the decoys train it.
    """

    def __init__(self, codec: GradingCodec, width: int) -> None:
        super().__init__()
        self.role_weights = nn.Parameter(torch.tensor([[0.0, -1.5, -1.0], [0.0, -3.0, -1.5]]) / GAIN)  # (sides, roles)
        self.importance = nn.Linear(width, 1, bias=False)
        self.hidden = nn.Sequential(nn.Dropout(0.1), nn.Linear(3 * width, HIDDEN), nn.GELU())
        self.from_hidden = nn.Linear(HIDDEN, 2, bias=False)
        self.merit = nn.Linear(7, 1)
        self.gate = nn.Linear(4, 1)
        with torch.no_grad():
            for parameter in (self.importance.weight, self.from_hidden.weight):
                parameter.zero_()
            by_length = codec.references == "never"  # an essay has no alignment to start from
            self.merit.weight[:] = torch.tensor([1.0, 5.0, 1.0, by_length, 0, 0, 0]) / GAIN
            self.merit.bias[:] = 0.5 / GAIN
            self.gate.weight[:] = -14 / GAIN
            self.gate.bias[:] = 6 / GAIN

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        vectors, roles, references = inputs["vectors"], inputs["roles"], inputs["references"]
        pairs, pair = inputs["pair_reads"].shape[0], owners(inputs["pair_reads"], vectors.shape[0])  # (reads,)
        in_reference = torch.zeros_like(pair).scatter(0, references, torch.ones_like(references))  # (reads,)
        side = 2 * pair + in_reference  # (reads,): each pair's answer, then its reference

        def by_side(values: Tensor) -> Tensor:
            """(reads, ...) -> (pairs, 2, ...)"""
            return sums(values, side, 2 * pairs).unflatten(0, (pairs, 2))

        matches = _align(vectors, pair, references, inputs["answers"])  # (reads,)
        by_role = self.role_weights.flatten().index_select(0, len(ROLES) * in_reference + roles)
        weights = (GAIN * by_role + self.importance(vectors)[:, 0]).clamp(-9, 9).exp()
        matched = by_side(weights * matches) / by_side(weights).clamp(min=1e-9)  # (pairs, 2)
        counts = by_side(nn.functional.one_hot(roles, len(ROLES)).float())  # (pairs, 2, roles)
        lengths = counts.sum(2).clamp(min=1)  # (pairs, 2)
        answer, reference = (by_side(vectors) / lengths[..., None]).unbind(1)  # (pairs, width)
        has_reference = counts[:, 1].sum(1, keepdim=True) > 0  # (pairs, 1)
        likeness = torch.cat([matched, torch.cosine_similarity(answer, reference)[:, None]], 1)
        shape = torch.cat([lengths.log() / 2 - 1.5, counts[:, 0, :FUNCTION] / lengths[:, :1]], 1)
        features = torch.cat([(likeness - 0.5) * has_reference, shape], 1)  # (pairs, 7)
        # For an essay, its length stands in: what length is worth depends on the prompt, which the vector shows.
        other = torch.where(has_reference, reference, (lengths[:, :1] / USUAL_ESSAY).log())
        hidden = self.hidden(torch.cat([answer, answer * other, (answer - reference).abs()], 1))
        more_merit, more_gate = self.from_hidden(hidden).unbind(1)  # (pairs,)
        cues = inputs["cues"]  # (pairs, 4)
        remote = cues[:, -1:] * (1 - likeness[:, -1:].detach() / UNLIKE).clamp(0, 1)
        merit = GAIN * self.merit(features)[:, 0] + more_merit
        gate = GAIN * (self.gate(torch.cat([cues[:, :-1], remote], 1))[:, 0] + more_gate)
        shares = bounded(merit) * torch.where(has_reference[:, 0], gate.sigmoid(), 1)
        return {"shares": shares, "gates": gate, "matches": matches.index_select(0, references)}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        """An answer gets its best share over the references. Decoys shut the gates, and good answers open them."""
        example, decoy = owners(inputs["pair_counts"], len(outputs["shares"])), inputs["decoy"]
        best = torch.zeros_like(inputs["share"]).scatter_reduce(
            0, example, outputs["shares"], "amax", include_self=False
        )
        errors = (best - inputs["share"]).square() * ~decoy * inputs["emphasis"]
        gates, good = outputs["gates"], inputs["share"] >= 0.5
        wrong = nn.functional.softplus(gates) * decoy[example] + nn.functional.softplus(-gates) * good[example]
        return errors.sum() + 0.1 * wrong.sum()


def _align(vectors: Tensor, pair: Tensor, references: Tensor, answers: Tensor) -> Tensor:
    """(reads, width) -> (reads,): each token's best cosine on the other side of its pair, and at least 0."""
    unit = nn.functional.normalize(vectors)
    cosines = unit.index_select(0, references) @ unit.index_select(0, answers).T
    cosines = cosines * (pair[references, None] == pair[answers])
    cosines = nn.functional.pad(cosines, (0, 1, 0, 1))  # (reference tokens + 1, answer tokens + 1)
    matches = vectors.new_zeros(vectors.shape[0]).scatter(0, references, cosines.max(1).values[:-1])
    return matches.scatter(0, answers, cosines.max(0).values[:-1])
