"""Attention on a GPU: FlashAttention reads the windows as they lie, end to end."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from polyhead.arrays import Array, Tokens
from polyhead.modeling.layout import rounded


def can_flash(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    recent = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return recent and dtype != torch.float32 and head_size % 8 == 0 and head_size <= 128


class Shape(NamedTuple):
    """A pass's sizes, rounded up so that few distinct ones occur. Filler makes up the difference."""

    tokens: int
    reads: int
    windows: int
    longest: int

    @classmethod
    def of(cls, tokens: Tokens, digits: int) -> Self:
        total = rounded(len(tokens.ids), 128, digits)
        longest = rounded(int(tokens.lengths.max()), 128, 1)
        windows = len(tokens.lengths) + -(-(total - len(tokens.ids)) // longest)
        return cls(total, min(rounded(len(tokens.reads), 64, 1), total), rounded(windows, 16, 2), longest)

    def bounds(self, lengths: Array) -> Array:
        """Where each window starts, and the last ends. Filler is cut into windows too, and spare ones are empty."""
        filler = np.full(self.windows - len(lengths), self.longest)
        return np.concatenate([[0], lengths, filler]).cumsum().clip(max=self.tokens)


class FlashAttention(NamedTuple):
    bounds: Tensor
    longest: int
    heads: int

    def __call__(self, qkv: Tensor, dropout: float, reach: int | None = None) -> Tensor:
        """(tokens, 3 * heads * size) -> (tokens, heads * size)"""
        query, key, value = qkv.view(len(qkv), 3, self.heads, -1).unbind(1)
        side = None if reach is None else reach - 1
        # torch.nn.attention.varlen calls this kernel too, but without dropout.
        attended, *_ = torch.ops.aten._flash_attention_forward(
            *(query, key, value, self.bounds, self.bounds, self.longest, self.longest, dropout),
            is_causal=False,
            return_debug_mask=False,
            window_size_left=side,
            window_size_right=side,
        )
        return attended.flatten(1)
