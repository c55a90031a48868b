from collections.abc import Mapping

import torch
from torch import Tensor, nn

from polyhead.tasks.complexity.codec import ComplexityCodec
from polyhead.tasks.head import Head, bounded, label_loss


class ComplexityHead(Head):
    """Two LSTM layers read the words. A fully connected layer reads their mean and last state, and the length."""

    def __init__(self, codec: ComplexityCodec, width: int) -> None:
        super().__init__()
        self.rows = codec.labels or ["(share)"]
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(width + len(codec.tags), codec.hidden, num_layers=2)
        self.output = nn.Linear(2 * codec.hidden + 1, len(codec.labels) or 1)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        counts, steps = inputs["read_counts"], inputs["steps"][:, None]  # (examples,), (longest, 1)
        words = torch.cat([self.dropout(inputs["vectors"]), inputs["tags"]], 1)  # (words, width + tags)
        # The LSTM runs forwards only, so what follows a sentence's end cannot reach it. That spares it
        # packed sequences, which are several times slower on a CPU.
        places = (counts.cumsum(0) - counts + steps).clamp(max=words.shape[0] - 1)  # (longest, examples)
        padded = nn.functional.embedding(places, words)
        states = _as_onnx(self.lstm, padded) if torch.compiler.is_exporting() else self.lstm(padded)[0]
        mean = (states * (steps < counts)[..., None]).sum(0) / counts[:, None]
        last = (states * (steps == counts - 1)[..., None]).sum(0)
        logits = self.output(torch.cat([mean, last, counts[:, None].float().log() - 3], 1))
        return {"logits": logits} if logits.shape[1] > 1 else {"shares": bounded(logits[:, 0])}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        if "logits" in outputs:
            return label_loss(outputs["logits"], inputs)
        return nn.functional.mse_loss(outputs["shares"], inputs["share"], reduction="sum")


def _as_onnx(lstm: nn.LSTM, states: Tensor) -> Tensor:
    """(longest, examples, inputs) -> (longest, examples, hidden). torch's own export would fix the length."""

    def gates(weights: Tensor) -> Tensor:
        keep, forget, cell, show = weights.chunk(4)
        return torch.cat([keep, show, forget, cell])[None]

    for layer in range(lstm.num_layers):
        parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        inward, recurrent, *biases = (gates(getattr(lstm, f"{part}_l{layer}")) for part in parts)
        states = torch.onnx.ops.symbolic(
            "LSTM",
            [states, inward, recurrent, torch.cat(biases, 1)],
            {"hidden_size": lstm.hidden_size},
            dtype=states.dtype,
            shape=(states.shape[0], 1, states.shape[1], lstm.hidden_size),
        )[:, 0]
    return states
