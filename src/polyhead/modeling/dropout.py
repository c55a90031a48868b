"""Dropout that costs one multiplication on a CPU, where drawing a fresh mask is slow."""

from functools import cache

import torch
from torch import Tensor, nn


@cache
def _masks(size: int, p: float, dtype: torch.dtype) -> Tensor:
    keep = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= p
    return keep.to(dtype) / (1 - p)


def dropout(x: Tensor, p: float) -> Tensor:
    """Mask `x` with a slice, at a random offset, of one long mask that is drawn once."""
    if p in (0, 1) or not x.is_cpu:
        return nn.functional.dropout(x, p)
    count = x.numel()
    masks = _masks(max(1 << 21, 2 << count.bit_length()), p, x.dtype)
    offset = int(torch.randint(len(masks) - count, ()))
    return x * masks[offset : offset + count].view(x.shape)


class SlicedDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def replace_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, SlicedDropout(child.p).train(child.training))
