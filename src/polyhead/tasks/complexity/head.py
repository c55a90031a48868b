from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.complexity.codec import ComplexityCodec
from polyhead.tasks.head import Head, bounded


class ComplexityHead(Head):
    """Two LSTM layers read the words. A fully connected layer reads their mean and last state, and the length."""

    def __init__(self, codec: ComplexityCodec, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(width + len(codec.tags), codec.hidden, num_layers=2)
        self.output = nn.Linear(2 * codec.hidden + 1, len(codec.labels) or 1)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        counts, steps = inputs["read_counts"], inputs["steps"][:, None]  # (examples,), (longest, 1)
        words = torch.cat([self.dropout(inputs["vectors"]), inputs["tags"]], 1)  # (words, width + tags)
        # The LSTM runs forwards only, so what follows a sentence's end cannot reach it. That spares it
        # packed sequences, which are several times slower on a CPU.
        places = (counts.cumsum(0) - counts + steps).clamp(max=words.shape[0] - 1)  # (longest, examples)
        states, _ = self.lstm(nn.functional.embedding(places, words))  # (longest, examples, hidden)
        mean = (states * (steps < counts)[..., None]).sum(0) / counts[:, None]
        last = (states * (steps == counts - 1)[..., None]).sum(0)
        logits = self.output(torch.cat([mean, last, counts[:, None].float().log() - 3], 1))
        return {"logits": logits} if logits.shape[1] > 1 else {"shares": bounded(logits[:, 0])}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        if "logits" in outputs:
            return nn.functional.cross_entropy(outputs["logits"], inputs["label"], reduction="sum")
        return nn.functional.mse_loss(outputs["shares"], inputs["share"], reduction="sum")
