from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.head import Head
from polyhead.tasks.masking.codec import MaskingCodec


class MaskingHead(Head):
    """BERT's head, on a fixed copy of the word vectors: training them all would cost more than the encoder does."""

    words: Tensor

    def __init__(self, codec: MaskingCodec, width: int) -> None:
        super().__init__()
        self.dense, self.norm = nn.Linear(width, width), nn.LayerNorm(width)
        nn.init.eye_(self.dense.weight)

    def meet(self, words: Tensor) -> None:
        self.register_buffer("words", words.detach().clone())
        self.bias = nn.Parameter(torch.zeros(len(words)))
        if words.shape[1] != self.dense.out_features:
            self.dense, self.norm = nn.Linear(self.dense.in_features, words.shape[1]), nn.LayerNorm(words.shape[1])

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        vectors = self.norm(nn.functional.gelu(self.dense(inputs["vectors"])))  # (hidden tokens, width)
        logits = nn.functional.linear(vectors, self.words, self.bias)  # (hidden tokens, vocabulary)
        return {"surprises": nn.functional.cross_entropy(logits, inputs["targets"], reduction="none")}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        return outputs["surprises"].sum()
