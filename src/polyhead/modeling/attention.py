"""Attention over windows that lie end to end in one sequence.

Every other layer works token by token and needs no padding. For attention alone the tokens are
regrouped into blocks, in the same copy that puts the heads first.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from polyhead.arrays import Array
from polyhead.modeling.dropout import drop
from polyhead.modeling.layout import EMPTY

PACKED = "polyhead_packed"


class Attention(Protocol):
    def __call__(self, qkv: Tensor, dropout: float, reach: int | None = None) -> Tensor:
        """(tokens, 3 * heads * size) -> (tokens, heads * size). Only tokens nearer than `reach` see each other."""


class RectangleAttention(NamedTuple):
    """For windows of one length. It exports as ONNX's own operator."""

    length: int
    heads: int

    def __call__(self, qkv: Tensor, dropout: float, reach: int | None = None) -> Tensor:
        parts = list(qkv.view(-1, self.length, qkv.shape[1]).chunk(3, 2))  # (windows, length, heads * size) each
        if reach is not None:
            parts.append(~_beyond(reach, self.length, qkv.device))
        return torch.onnx.ops.attention(*parts, q_num_heads=self.heads, kv_num_heads=self.heads)[0].flatten(0, 1)


class BlockAttention:
    """Built once for a batch, and called by each layer. The last window must be filler that nothing reads."""

    def __init__(
        self, lengths: Array, blocks: list[Array], heads: int, dtype: torch.dtype, tensor: Callable[[Array], Tensor]
    ) -> None:
        self.heads = heads
        owners = np.append(np.arange(len(lengths)).repeat(lengths), EMPTY)  # (tokens + 1,)
        self.masks = []
        for block in blocks:
            owner = tensor(owners[block])  # (rows, width)
            apart = owner[:, :, None] != owner[:, None, :]
            mask = torch.zeros_like(apart, dtype=dtype).masked_fill_(apart, -torch.inf)
            self.masks.append(mask.repeat_interleave(heads, 0))  # (rows * heads, width, width)
        self.inward = list(map(tensor, _orders(blocks, int(lengths.sum()), 3, heads)))
        self.outward = list(map(tensor, _orders(blocks, int(lengths.sum()), 1, heads)))[::-1]

    def __call__(self, qkv: Tensor, dropout: float, reach: int | None = None) -> Tensor:
        size = qkv.shape[1] // (3 * self.heads)
        vectors = _Regroup.apply(qkv.view(-1, size), *self.inward)
        sizes = [3 * mask.shape[0] * mask.shape[1] for mask in self.masks]
        attended = []
        for block, mask in zip(vectors.split(sizes) if len(sizes) > 1 else [vectors], self.masks, strict=True):
            query, key, value = block.view(3, len(mask), -1, size).unbind()  # (rows * heads, width, size)
            if reach is not None and mask.shape[1] > reach:
                mask = mask.masked_fill(_beyond(reach, mask.shape[1], mask.device), -torch.inf)
            attended.append(_attend(query, key, value, mask, dropout).reshape(-1, size))
        vectors = torch.cat(attended) if len(attended) > 1 else attended[0]
        return _Regroup.apply(vectors, *self.outward).view(len(qkv), -1)


def _beyond(reach: int, length: int, device: torch.device) -> Tensor:
    places = torch.arange(length, device=device)
    return (places[:, None] - places).abs() >= reach


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, dropout: float) -> Tensor:
    if not query.is_cpu:
        return nn.functional.scaled_dot_product_attention(query[None], key[None], value[None], mask[None], dropout)
    # On a CPU the fused kernel's backward pass is several times slower than this.
    weights = torch.baddbmm(mask, query, key.mT, alpha=query.shape[2] ** -0.5).softmax(-1)
    return drop(weights, dropout).bmm(value)


def _orders(blocks: list[Array], tokens: int, parts: int, heads: int) -> tuple[Array, Array]:
    """The indices from (tokens, parts, heads) order to each block's (parts, rows, heads, width), and back."""
    part, head = np.arange(parts)[:, None, None, None], np.arange(heads)[:, None]
    # An empty place takes the last token, which is filler.
    there = np.concatenate([(((block % tokens)[:, None] * parts + part) * heads + head).ravel() for block in blocks])
    back = np.empty(tokens * parts * heads, dtype=np.int64)
    back[there] = np.arange(len(there))
    return there, back


class _Regroup(torch.autograd.Function):
    """Reorders rows. Only filler repeats, and its gradient is zero, so the way back needs no sums."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, there: Tensor, back: Tensor) -> Tensor:
        ctx.back = back
        return rows.index_select(0, there)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, ctx.back), None, None


def _from_transformers(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention: Attention, dropout: float, **options: Any
) -> tuple[Tensor, None]:
    """transformers' attention interface, with an `Attention` in the place of the mask."""
    qkv = torch.cat([part[0].transpose(0, 1) for part in (query, key, value)], 1)  # (tokens, 3 * heads, size)
    return attention(qkv.flatten(1), dropout, options.get("sliding_window")), None


AttentionInterface.register(PACKED, _from_transformers)
