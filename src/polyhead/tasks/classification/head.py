from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.head import Head, owners, sums


class ClassificationHead(Head):
    """A linear layer on the mean of an example's vectors: one for each window, where the encoder has a CLS token."""

    class_weights: Tensor

    def __init__(self, codec: ClassificationCodec, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.output = nn.Linear(width, len(codec.labels))
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)
        self.register_buffer("class_weights", torch.tensor(codec.class_weights), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        vectors, counts = inputs["vectors"], inputs["read_counts"]
        means = sums(vectors, owners(counts, vectors.shape[0]), counts.shape[0]) / counts[:, None]  # (examples, width)
        return {"logits": self.output(self.dropout(means))}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        return nn.functional.cross_entropy(outputs["logits"], inputs["label"], self.class_weights, reduction="sum")
