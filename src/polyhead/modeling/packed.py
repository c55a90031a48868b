"""The fast path: transformers' own layers, run without padding.

After the last layer's attention no token affects another, so the rest of that layer is computed
only at the tokens that the head reads. Each family says where its layers are and how the last ends.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from polyhead.arrays import Tokens, starts
from polyhead.modeling.attention import Layout
from polyhead.modeling.dropout import replace_dropout
from polyhead.modeling.encoder import Encoder

Pick = Callable[[Tensor], Tensor]
ROW_STEP = 16  # matrix kernels are compiled for each shape, so shapes are kept few


class PackedEncoder(Encoder):
    network: Any

    def __init__(self, network: PreTrainedModel) -> None:
        super().__init__(network)
        replace_dropout(network)
        self.network.get_input_embeddings().sparse = True
        if pooler := getattr(network, "pooler", None):
            pooler.requires_grad_(False)

    def compute_in(self, dtype: torch.dtype) -> None:
        """Cast the layers' weights once, rather than at each use. Embeddings sum many gradients, and stay fp32."""
        super().compute_in(dtype)
        for name, parameter in self.network.named_parameters():
            if not name.startswith("embeddings."):
                parameter.data = parameter.data.to(dtype)

    def encode(self, tokens: Tokens) -> Tensor:
        filler = ROW_STEP - len(tokens.ids) % ROW_STEP
        lengths = np.append(tokens.lengths, filler)
        positions = np.arange(lengths.sum()) - starts(lengths).repeat(lengths) + self.first_position
        ids, types = (self.tensor(np.pad(values, (0, filler)))[None] for values in (tokens.ids, tokens.types))
        layout = Layout(lengths, self.network.config.num_attention_heads, self.dtype, self.device)
        reads = self.tensor(np.pad(tokens.reads, (0, -len(tokens.reads) % ROW_STEP)))
        hidden = self.run(ids, types, self.tensor(positions)[None], layout, lambda x: x.index_select(1, reads))
        return hidden[0, : len(tokens.reads)]

    def run(self, ids: Tensor, types: Tensor, positions: Tensor, layout: Layout, pick: Pick) -> Tensor:
        """(1, tokens) each -> (1, picked, width)"""
        raise NotImplementedError


class PackedBert(PackedEncoder):
    def run(self, ids: Tensor, types: Tensor, positions: Tensor, layout: Layout, pick: Pick) -> Tensor:
        hidden = self.network.embeddings(input_ids=ids, token_type_ids=types, position_ids=positions).to(self.dtype)
        *layers, last = self.network.encoder.layer
        for layer in layers:
            hidden = layer(hidden, layout)
        attended, _ = last.attention.self(hidden, layout)
        return last.feed_forward_chunk(last.attention.output(pick(attended), pick(hidden)))


class PackedDistilBert(PackedEncoder):
    def run(self, ids: Tensor, types: Tensor, positions: Tensor, layout: Layout, pick: Pick) -> Tensor:
        hidden = self.network.embeddings(input_ids=ids, position_ids=positions).to(self.dtype)
        *layers, last = self.network.transformer.layer
        for layer in layers:
            hidden = layer(hidden, layout)
        attended, _ = last.attention(hidden, layout)
        hidden = last.sa_layer_norm(pick(attended) + pick(hidden))
        return last.output_layer_norm(last.ffn(hidden) + hidden)


class PackedModernBert(PackedEncoder):
    def run(self, ids: Tensor, types: Tensor, positions: Tensor, layout: Layout, pick: Pick) -> Tensor:
        embedded = self.network.embeddings(input_ids=ids)
        kinds = set(self.network.config.layer_types)
        rotations = {kind: self.network.rotary_emb(embedded, positions, kind) for kind in kinds}
        hidden = embedded.to(self.dtype)
        *layers, last = self.network.layers
        for layer in layers:
            hidden = layer(hidden, layout, rotations[layer.attention_type])
        attended, _ = last.attn(last.attn_norm(hidden), rotations[last.attention_type], layout)
        hidden = pick(hidden) + pick(attended)
        return self.network.final_norm(hidden + last.mlp(last.mlp_norm(hidden)))


FAMILIES: dict[str, type[PackedEncoder]] = {
    "bert": PackedBert,
    "roberta": PackedBert,
    "xlm-roberta": PackedBert,
    "distilbert": PackedDistilBert,
    "modernbert": PackedModernBert,
}
