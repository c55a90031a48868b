"""The fast path: transformers' own modules, run without padding.

After the last layer's attention no token affects another, so the rest of that layer is computed
only at the tokens that the head reads.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from polyhead.arrays import Array, Tokens, starts
from polyhead.modeling.attention import Attention, BlockAttention, RectangleAttention
from polyhead.modeling.dropout import drop, replace_dropout
from polyhead.modeling.embeddings import UsedRows
from polyhead.modeling.encoder import Encoder
from polyhead.modeling.flash import FlashAttention, Shape, can_flash
from polyhead.modeling.graphs import Graphs
from polyhead.modeling.layout import own_rows, rounded, shared_rows

ROW_STEP = 16
GRAPH_ELEMENTS = 1 << 22
"""With more tokens times width, a GPU is busy without graphs, which would only hold memory."""


class PackedEncoder(Encoder):
    network: Any

    def __init__(self, network: PreTrainedModel) -> None:
        super().__init__(network)
        self.heads: int = network.config.num_attention_heads
        self.flash = self.recomputes = False
        self.graphs: Graphs | None = None
        replace_dropout(network)
        if pooler := getattr(network, "pooler", None):
            pooler.requires_grad_(False)

    def train_only(self, ids: Array) -> None:
        if (table := self.network.get_input_embeddings().weight).requires_grad:
            self.network.set_input_embeddings(UsedRows(table, ids))

    def compute_in(self, dtype: torch.dtype) -> None:
        """Cast the layers' weights once, rather than at each use. Embeddings sum many gradients, and stay fp32."""
        super().compute_in(dtype)
        self.flash = can_flash(self.device, dtype, self.width // self.heads)
        for name, parameter in self.network.named_parameters():
            if not name.startswith(("embeddings.", "pooler.")):
                parameter.data = parameter.data.to(dtype)

    def recompute(self) -> None:
        self.recomputes = True

    def record_passes(self) -> None:
        if self.flash and not self.recomputes:
            self.graphs = Graphs(self._run_flash, [p for p in self.parameters() if p.requires_grad])

    def forward(self, tokens: Tokens) -> Tensor:
        if self.graphs and self.training and len(tokens.ids) * self.width <= GRAPH_ELEMENTS:
            return self._flash(tokens, Shape.of(tokens, digits=4), self.graphs).float()
        return super().forward(tokens)

    def encode(self, tokens: Tokens) -> Tensor:
        if self.flash:
            return self._flash(tokens, Shape.of(tokens, digits=8), self._run_flash)
        # Training steps are all of much the same size. Prediction meets every size, so it rounds more coarsely.
        total = rounded(len(tokens.ids) + 1, ROW_STEP, digits=8 if self.training else 4)
        lengths = np.append(tokens.lengths, total - len(tokens.ids))
        blocks = shared_rows(lengths) if self.training else own_rows(lengths)
        attention = BlockAttention(lengths, blocks, self.heads, self.dtype, self.tensor)
        *columns, reads = map(self.tensor, self._filled(tokens, total, rounded(len(tokens.reads), ROW_STEP, digits=4)))
        ids, types, positions = (column[None] for column in columns)
        return self.run(ids, types, positions, attention, reads)[: len(tokens.reads)]

    def rectangle(self, ids: Tensor, types: Tensor, reads: Tensor) -> Tensor:
        attention = RectangleAttention(ids.shape[1], self.heads)
        positions = torch.arange(ids.shape[1]).expand_as(ids) + self.first_position
        return self.run(ids.reshape(1, -1), types.reshape(1, -1), positions.reshape(1, -1), attention, reads)

    def _filled(self, tokens: Tokens, total: int, reads: int) -> list[Array]:
        """The ids, types, positions and reads, with filler up to these sizes."""
        positions = np.arange(len(tokens.ids)) - starts(tokens.lengths).repeat(tokens.lengths)
        wanted = [(tokens.ids, total), (tokens.types, total), (positions, total), (tokens.reads, reads)]
        filled = [np.concatenate([values, np.zeros(size - len(values), np.int64)]) for values, size in wanted]
        filled[2] += self.first_position
        return filled

    def _flash(self, tokens: Tokens, shape: Shape, run: Callable[[Shape, Tensor], Tensor]) -> Tensor:
        joined = np.concatenate([*self._filled(tokens, shape.tokens, shape.reads), shape.bounds(tokens.lengths)])
        return run(shape, self.tensor(joined))[: len(tokens.reads)]

    def _run_flash(self, shape: Shape, joined: Tensor) -> Tensor:
        columns, reads, bounds = joined.split([3 * shape.tokens, shape.reads, shape.windows + 1])
        ids, types, positions = columns.view(3, 1, -1)
        return self.run(ids, types, positions, FlashAttention(bounds.int(), shape.longest, self.heads), reads)

    def call(self, layer: Any, *inputs: Any) -> Tensor:
        return checkpoint(layer, *inputs, use_reentrant=False) if self.recomputes and self.training else layer(*inputs)

    def run(self, ids: Tensor, types: Tensor, positions: Tensor, attention: Attention, reads: Tensor) -> Tensor:
        """(1, tokens) each -> (reads, width)"""
        raise NotImplementedError


class Layer(NamedTuple):
    """The parts of a layer of the original transformer, which BERT and DistilBERT name differently."""

    projections: tuple[Any, Any, Any]
    attention_dropout: float
    mix: nn.Linear
    mix_dropout: float
    mix_norm: nn.LayerNorm
    expand: nn.Linear
    activation: Callable[[Tensor], Tensor]
    contract: nn.Linear
    contract_dropout: float
    contract_norm: nn.LayerNorm

    def __call__(self, hidden: Tensor, attention: Attention, training: bool, reads: Tensor | None) -> Tensor:
        """(tokens, width) -> (tokens, width), or (reads, width)"""
        if isinstance(self.projections[0], nn.Linear):  # one product is faster than three
            weight = torch.cat([linear.weight for linear in self.projections])
            qkv = nn.functional.linear(hidden, weight, torch.cat([linear.bias for linear in self.projections]))
        else:  # they have adapters
            qkv = torch.cat([adapted(hidden) for adapted in self.projections], 1)
        attended = attention(qkv, self.attention_dropout * training)
        if reads is not None:
            attended, hidden = attended.index_select(0, reads), hidden.index_select(0, reads)
        hidden = self.mix_norm(drop(self.mix(attended), self.mix_dropout * training).add_(hidden))
        contracted = self.contract(self.activation(self.expand(hidden)))
        return self.contract_norm(drop(contracted, self.contract_dropout * training).add_(hidden))


class PackedBert(PackedEncoder):
    def run(self, ids: Tensor, types: Tensor, positions: Tensor, attention: Attention, reads: Tensor) -> Tensor:
        hidden = self.embed(ids, types, positions).squeeze(0).to(self.dtype)
        for layer in self.layers:
            hidden = self.call(layer, hidden, attention, self.training, reads if layer is self.layers[-1] else None)
        return hidden

    def embed(self, ids: Tensor, types: Tensor, positions: Tensor) -> Tensor:
        return self.network.embeddings(input_ids=ids, token_type_ids=types, position_ids=positions)

    @cached_property
    def layers(self) -> list[Layer]:
        def parts(layer: Any) -> Layer:
            own, mix, inner, outer = layer.attention.self, layer.attention.output, layer.intermediate, layer.output
            return Layer(
                projections=(own.query, own.key, own.value),
                attention_dropout=own.dropout.p,
                mix=mix.dense,
                mix_dropout=mix.dropout.p,
                mix_norm=mix.LayerNorm,
                expand=inner.dense,
                activation=inner.intermediate_act_fn,
                contract=outer.dense,
                contract_dropout=outer.dropout.p,
                contract_norm=outer.LayerNorm,
            )

        return [parts(layer) for layer in self.network.encoder.layer]


class PackedDistilBert(PackedBert):
    def embed(self, ids: Tensor, types: Tensor, positions: Tensor) -> Tensor:
        return self.network.embeddings(input_ids=ids, position_ids=positions)

    @cached_property
    def layers(self) -> list[Layer]:
        def parts(layer: Any) -> Layer:
            own, ffn = layer.attention, layer.ffn
            return Layer(
                projections=(own.q_lin, own.k_lin, own.v_lin),
                attention_dropout=own.dropout.p,
                mix=own.out_lin,
                mix_dropout=0.0,
                mix_norm=layer.sa_layer_norm,
                expand=ffn.lin1,
                activation=ffn.activation,
                contract=ffn.lin2,
                contract_dropout=ffn.dropout.p,
                contract_norm=layer.output_layer_norm,
            )

        return [parts(layer) for layer in self.network.transformer.layer]


class PackedModernBert(PackedEncoder):
    def run(self, ids: Tensor, types: Tensor, positions: Tensor, attention: Attention, reads: Tensor) -> Tensor:
        embedded = self.network.embeddings(input_ids=ids)  # (1, tokens, width)
        kinds = set(self.network.config.layer_types)
        rotations = {kind: self.network.rotary_emb(embedded, positions, kind) for kind in kinds}
        hidden = embedded.to(self.dtype)
        *layers, last = self.network.layers
        for layer in layers:
            hidden = self.call(layer, hidden, attention, rotations[layer.attention_type])
        attended, _ = last.attn(last.attn_norm(hidden), rotations[last.attention_type], attention)
        hidden = (hidden + attended).squeeze(0).index_select(0, reads)
        return self.network.final_norm(hidden + last.mlp(last.mlp_norm(hidden)))


FAMILIES: dict[str, type[PackedEncoder]] = {
    "bert": PackedBert,
    "roberta": PackedBert,
    "xlm-roberta": PackedBert,
    "distilbert": PackedDistilBert,
    "modernbert": PackedModernBert,
}
