"""The torch side of a kind of head."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch
from torch import Tensor, nn


class Head(nn.Module, ABC):
    """Built from its codec and the encoder's width. It computes in fp32."""

    @abstractmethod
    def forward(self, vectors: Tensor, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """From the (reads, width) vectors and the batch's inputs to the arrays that the codec decodes."""

    @abstractmethod
    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        """Summed, not averaged: the trainer divides by the weight of the whole step."""


def owners(counts: Tensor, total: int) -> Tensor:
    """For items laid end to end in runs of these lengths, each one's run."""
    return torch.repeat_interleave(counts, output_size=total)


def sums(values: Tensor, owner: Tensor, count: int) -> Tensor:
    """(items, ...) -> (count, ...)"""
    return values.new_zeros(count, *values.shape[1:]).index_add(0, owner, values)


def bounded(logits: Tensor) -> Tensor:
    """A share of a scale. It overshoots 0 and 1 a little, so that both can be reached; the codec clips it."""
    return 1.1 * logits.sigmoid() - 0.05
