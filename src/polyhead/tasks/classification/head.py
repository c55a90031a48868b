from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.head import Head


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

    def forward(self, vectors: Tensor, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        counts = inputs["read_counts"]  # (examples,)
        owners = torch.repeat_interleave(counts, output_size=len(vectors))  # (reads,)
        sums = vectors.new_zeros(len(counts), vectors.shape[1]).index_add(0, owners, vectors)  # (examples, width)
        return {"logits": self.output(self.dropout(sums / counts[:, None]))}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        return nn.functional.cross_entropy(outputs["logits"], inputs["label"], self.class_weights, reduction="sum")
