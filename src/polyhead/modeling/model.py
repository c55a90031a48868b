"""One encoder with named heads."""

from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import cast

import torch
from torch import Tensor, nn

from polyhead import tasks
from polyhead.arrays import Array, Batch
from polyhead.modeling.encoder import Encoder
from polyhead.tasks.codec import Codec
from polyhead.tasks.head import Head
from polyhead.tasks.stages import Stages, Values

GPU_BLOCK = 4096


class Model(nn.Module):
    def __init__(self, encoder: Encoder, codecs: Mapping[str, Codec]) -> None:
        super().__init__()
        self.encoder, self.codecs = encoder, codecs
        self.heads = nn.ModuleDict(
            {name: tasks.head_class(codec.kind)(codec, encoder.width) for name, codec in codecs.items()}
        )
        for head in self.heads.values():
            cast(Head, head).meet(cast(Tensor, encoder.network.get_input_embeddings().weight))

    def forward(self, name: str, batch: Batch) -> Tensor:
        """The named head's loss, summed over the batch."""
        inputs = self._inputs(self.encoder(batch.tokens), batch)
        return cast(Head, self.heads[name]).loss(self.codecs[name].flow(self.stages(name), inputs), inputs)

    @torch.no_grad()
    def infer(self, batches: Mapping[str, Batch]) -> dict[str, dict[str, Array]]:
        """Each named head's outputs. The batches share their tokens, and the encoder runs once."""
        if self.training:
            self.eval()
        vectors = self.encoder(next(iter(batches.values())).tokens)
        outputs = {name: self.run_head(name, vectors, batch, self.stages(name)) for name, batch in batches.items()}
        return {name: {key: output.cpu().numpy() for key, output in own.items()} for name, own in outputs.items()}

    def stages(self, name: str) -> Stages:
        head = self.heads[name]
        stages = Stages(lambda stage, values: attrgetter(stage)(head)(values), torch.cat)
        return stages if self.encoder.device.type == "cpu" else replace(stages, block=GPU_BLOCK)

    def run_head(self, name: str, vectors: Tensor, batch: Batch, stages: Stages) -> Values:
        return self.codecs[name].flow(stages, self._inputs(vectors, batch))

    def _inputs(self, vectors: Tensor, batch: Batch) -> dict[str, Tensor]:
        inputs = {key: self.encoder.tensor(array) for key, array in batch.inputs.items()}
        return inputs | {"vectors": vectors.index_select(0, inputs["reads"])}
