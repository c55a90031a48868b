"""Dropout that costs one multiplication on a CPU, where drawing a fresh mask is slow."""

from functools import cache

import torch
from torch import Tensor, nn


@cache
def _masks(size: int, p: float, dtype: torch.dtype) -> Tensor:
    keep = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= p
    return keep.to(dtype) / (1 - p)


def drop(x: Tensor, p: float) -> Tensor:
    """Mask `x` with a slice, at a random offset, of one long mask that is drawn once."""
    if p == 0:
        return x
    if p == 1 or not x.is_cpu:
        return nn.functional.dropout(x, p)
    masks = _masks(max(1 << 21, 2 << x.numel().bit_length()), p, x.dtype)
    offset = int(torch.randint(len(masks) - x.numel(), ()))
    return x * masks[offset : offset + x.numel()].view_as(x)


class SlicedDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return drop(input, self.p) if self.training else input


def replace_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, SlicedDropout(child.p).train(child.training))
