"""The torch side of a kind of head."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from torch import Tensor, nn


class Head(nn.Module, ABC):
    """Built from its codec and the encoder's width. It computes in fp32."""

    @abstractmethod
    def forward(self, vectors: Tensor, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """From the (reads, width) vectors and the batch's inputs to the arrays that the codec decodes."""

    @abstractmethod
    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        """Summed, not averaged: the trainer divides by the weight of the whole step."""
