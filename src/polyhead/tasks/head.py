"""The torch side of a kind of head."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn


class Head(nn.Module, ABC):
    """Built from its codec and the encoder's width. It computes in fp32.

    `forward` goes from the batch's inputs, with the (reads, width) `vectors`, to the arrays that the codec decodes.
    A head may have further stages: see `Codec.flow`. Each is exported for inputs of any size, so it takes sizes
    from `shape`, never from `len` or from a tensor's values.
    """

    rows: Sequence[str] = ()
    """If it has a layer `output`: a name for each row, by which a new head can take it over."""

    def meet(self, words: Tensor) -> None:
        """Called once, with the encoder's (vocabulary, width) word vectors."""

    @abstractmethod
    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        """Summed, not averaged: the trainer divides by the weight of the whole step."""


def owners(counts: Tensor, total: int) -> Tensor:
    """For items laid end to end in runs of these lengths, each one's run."""
    return sums(torch.ones_like(counts), counts.cumsum(0), total + 1).cumsum(0)[:-1]


def sums(values: Tensor, owner: Tensor, count: int) -> Tensor:
    """(items, ...) -> (count, ...)"""
    return values.new_zeros(count, *values.shape[1:]).index_add(0, owner, values)


def label_loss(logits: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
    """The summed cross-entropy of (examples, labels) logits with `Labels.targets`."""
    example = owners(inputs["label_counts"], inputs["label"].shape[0])
    chosen = logits.log_softmax(1).flatten().index_select(0, example * logits.shape[1] + inputs["label"])
    return -chosen @ inputs["label_shares"]


def bounded(logits: Tensor) -> Tensor:
    """A share of a scale. It overshoots 0 and 1 a little, so that both can be reached; the codec clips it."""
    return 1.1 * logits.sigmoid() - 0.05
