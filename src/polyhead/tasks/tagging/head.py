from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor, nn

from polyhead.tasks.head import Head
from polyhead.tasks.tagging.codec import NO_LABEL, TaggingCodec


class TaggingHead(Head):
    """For each word: its place in a span, and its label should it be in one."""

    tag_weights: Tensor

    def __init__(self, codec: TaggingCodec, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.joint, self.rows = codec.joint, codec.tags() if codec.joint else ["(O)", "(B)", "(I)", *codec.labels]
        self.output = nn.Linear(width, len(self.rows))
        nn.init.normal_(self.output.weight, std=0.02)
        nn.init.zeros_(self.output.bias)
        self.register_buffer("tag_weights", torch.tensor([1.0, *[codec.span_weight] * 2]), persistent=False)

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        logits = self.output(self.dropout(inputs["vectors"]))  # (words, rows)
        if self.joint:
            tagged = logits[:, 1:].unflatten(1, (-1, 2))  # (words, labels, B and I)
            return {"tags": torch.cat([logits[:, :1], tagged.logsumexp(1)], 1), "labels": tagged.logsumexp(2)}
        return {"tags": logits[:, :3], "labels": logits[:, 3:]}

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        entropy = partial(nn.functional.cross_entropy, ignore_index=NO_LABEL, reduction="sum")
        tags = entropy(outputs["tags"], inputs["tags"], self.tag_weights)
        return tags + entropy(outputs["labels"], inputs["labels"])
