"""AdamW on fp32 master weights, arranged to move as little memory as it can.

It gives the updates of stock AdamW after gradient clipping, but:
- the model may hold bf16 copies, which are refreshed here, while the masters are still in the cache;
- clipping is folded into the fused kernel.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from polyhead.arrays import runs
from polyhead.config.schema import TrainerConfig
from polyhead.modeling.model import Model

CACHE_ELEMENTS = 1 << 20


class Slot:
    """One parameter's master weights and moments."""

    def __init__(self, parameter: nn.Parameter) -> None:
        self.parameter = parameter
        self.master = parameter.data
        self.mean, self.square = torch.zeros_like(self.master), torch.zeros_like(self.master)
        self.steps = torch.zeros((), device=parameter.device)
        self.gradient: Tensor | None = None

    def collect(self) -> None:
        """Take the parameter's gradient. Several passes are summed in fp32."""
        if (new := self.parameter.grad) is not None:
            self.gradient = new if self.gradient is None else self.gradient.float().add_(new)
            self.parameter.grad = None

    def refresh(self) -> None:
        if self.parameter.dtype != self.master.dtype:
            self.parameter.copy_(self.master)


@dataclass
class Group:
    slots: list[Slot]
    rate: float
    decay: float


class Optimizer:
    """Build it while the model is still in fp32. Those weights become the masters."""

    def __init__(self, model: Model, config: TrainerConfig) -> None:
        self.model, self.clip = model, config.clip
        self.slots: dict[str, Slot] = {}
        alike: dict[tuple[float, float], list[Slot]] = {}
        for name, parameter in model.named_parameters():
            if not parameter.requires_grad:
                continue
            owner = model.get_submodule(name.rpartition(".")[0])
            is_table = isinstance(owner, nn.Embedding)
            slot = Slot(parameter)
            rate = cast(float, config.lr) if name.startswith("encoder.") else config.head_lr
            decay = config.weight_decay if parameter.ndim > 1 and not is_table else 0.0
            self.slots[name] = slot
            alike.setdefault((rate, decay), []).append(slot)
        budget = CACHE_ELEMENTS if model.encoder.device.type == "cpu" else 1 << 28
        self.groups = [
            Group(slots[part], rate, decay)
            for (rate, decay), slots in alike.items()
            for part in runs([slot.master.numel() for slot in slots], budget)
        ]

    @torch.no_grad()
    def collect(self) -> None:
        """Call after each backward pass."""
        for slot in self.slots.values():
            slot.collect()

    @torch.no_grad()
    def step(self, rate_factor: float) -> Tensor:
        """Apply the collected gradients, and return their norm before clipping."""
        gradients = (slot.gradient for slot in self.slots.values())
        norm = nn.utils.get_total_norm([gradient for gradient in gradients if gradient is not None]).float()
        divisor = (norm / self.clip).clamp(min=1) if self.clip else None
        for group in self.groups:
            active = {slot: slot.gradient.float() for slot in group.slots if slot.gradient is not None}
            adamw(
                [slot.master for slot in active],
                list(active.values()),
                [slot.mean for slot in active],
                [slot.square for slot in active],
                [],
                [slot.steps for slot in active],
                fused=True,
                grad_scale=divisor,
                lr=group.rate * rate_factor,
                weight_decay=group.decay,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
            for slot in active:
                slot.refresh()
                slot.gradient = None
        return norm

    def weights(self) -> dict[str, Tensor]:
        """The whole model's weights at full precision. A tied weight stands once."""
        tied = dict(self.model.named_parameters(remove_duplicate=False)).keys() - dict(self.model.named_parameters())
        state = {name: tensor for name, tensor in self.model.state_dict().items() if name not in tied}
        return state | {name: slot.master for name, slot in self.slots.items() if slot.parameter.dtype != torch.float32}

    def state(self) -> dict[str, Tensor]:
        parts = ("master", "mean", "square", "steps")
        return {f"{part}.{name}": getattr(slot, part) for name, slot in self.slots.items() for part in parts}

    @torch.no_grad()
    def load_state(self, saved: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(saved[name])
        for slot in self.slots.values():
            slot.refresh()
