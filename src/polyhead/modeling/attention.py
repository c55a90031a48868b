"""Attention over windows that lie end to end in one sequence.

Every other layer works token by token and needs no padding. For attention alone, the tokens are
regrouped into blocks of windows of similar length. A window's padded width depends on its own
length only, so its result does not depend on the rest of the batch.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from polyhead.arrays import Array, starts
from polyhead.modeling.dropout import dropout as drop

PACKED = "polyhead_packed"
WIDTH_STEP = 16


class Layout:
    """Where each (token, head) pair sits in the padded blocks. The last window must be filler that nothing reads."""

    def __init__(self, lengths: Array, heads: int, dtype: torch.dtype, device: torch.device) -> None:
        widths = -(-lengths // WIDTH_STEP) * WIDTH_STEP
        offsets, filler = starts(lengths), lengths.sum() - 1
        sources, self.masks = [], []
        for width in np.unique(widths):
            members, places = widths == width, np.arange(width)
            real = places < lengths[members, None]  # (windows, width)
            tokens = np.where(real, offsets[members, None] + places, filler)
            sources.append((tokens[:, None] * heads + np.arange(heads)[:, None]).ravel())  # windows * heads * width
            mask = np.where(real, 0, -np.inf).repeat(heads, axis=0)[:, None]  # (windows * heads, 1, width)
            self.masks.append(torch.as_tensor(mask, dtype=dtype, device=device))
        source = np.concatenate(sources)
        slot = np.empty((filler + 1) * heads, dtype=np.int64)
        slot[source] = np.arange(len(source))
        self.sizes = [len(block) for block in sources]
        self.source, self.slot = torch.as_tensor(source, device=device), torch.as_tensor(slot, device=device)

    def to_blocks(self, x: Tensor) -> list[Tensor]:
        """(1, heads, tokens, size) -> blocks of (windows * heads, width, size)"""
        rows = _Regroup.apply(x.transpose(1, 2).flatten(0, 2), self.source, self.slot)
        blocks = zip(rows.split(self.sizes), self.masks, strict=True)
        return [block.unflatten(0, (len(mask), -1)) for block, mask in blocks]

    def from_blocks(self, blocks: list[Tensor]) -> Tensor:
        """blocks of (windows * heads, width, size) -> (tokens * heads, size)"""
        return _Regroup.apply(torch.cat([block.flatten(0, 1) for block in blocks]), self.slot, self.source)


class _Regroup(torch.autograd.Function):
    """Reorders rows. Only filler repeats, and its gradient is zero, so the way back needs no sums."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, there: Tensor, back: Tensor) -> Tensor:
        ctx.back = back
        return rows.index_select(0, there)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return gradient.index_select(0, ctx.back), None, None


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    layout: Layout,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """transformers' attention interface, with a `Layout` in the place of the mask."""
    attended = []
    for q, k, v, mask in zip(*map(layout.to_blocks, (query, key, value)), layout.masks, strict=True):
        if sliding_window is not None and q.shape[1] > sliding_window:
            places = torch.arange(q.shape[1], device=q.device)
            far = (places[:, None] - places).abs() >= sliding_window
            mask = mask.masked_fill(far, torch.finfo(mask.dtype).min)  # finite, so that no row is masked whole
        if q.is_cpu:  # the fused kernel's backward pass is several times slower here
            weights = torch.baddbmm(mask, q, k.mT, alpha=scaling).softmax(-1)  # (windows * heads, width, width)
            attended.append(drop(weights, dropout) @ v)
        else:
            fused = nn.functional.scaled_dot_product_attention
            attended.append(fused(q[None], k[None], v[None], mask[None], dropout, scale=scaling)[0])
    return layout.from_blocks(attended), None


AttentionInterface.register(PACKED, packed_attention)
