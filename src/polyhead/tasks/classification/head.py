from collections.abc import Mapping

from torch import Tensor, nn

from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.head import Head, label_loss, owners, sums

ACTIVATIONS = {"": nn.Identity, "tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


class ClassificationHead(Head):
    """A linear layer on the mean of an example's vectors: one for each window, where the encoder has a CLS token."""

    def __init__(self, codec: ClassificationCodec, width: int) -> None:
        super().__init__()
        self.rows = codec.labels
        self.hidden = nn.Linear(width, width) if codec.activation else nn.Identity()
        self.activation, self.dropout = ACTIVATIONS[codec.activation](), nn.Dropout(0.1)
        self.output = nn.Linear(width, len(codec.labels))
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        vectors, counts = inputs["vectors"], inputs["read_counts"]
        means = sums(vectors, owners(counts, vectors.shape[0]), counts.shape[0]) / counts[:, None]  # (examples, width)
        return {"logits": self.output(self.dropout(self.activation(self.hidden(means))))}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        return label_loss(outputs["logits"], inputs)
