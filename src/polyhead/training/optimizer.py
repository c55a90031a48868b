"""AdamW on fp32 master weights, arranged to move as little memory as it can.

It gives the updates of stock AdamW after gradient clipping, but:
- the model may hold 16-bit copies, which are refreshed here, while the masters are still in the cache;
- clipping, and the loss scale that fp16 needs, are folded into the fused kernel.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from polyhead.arrays import runs
from polyhead.config.schema import TrainerConfig
from polyhead.modeling.graphs import copy_all
from polyhead.modeling.model import Model
from polyhead.modeling.weights import load_tensors
from polyhead.ranks.team import Ranks

CACHE_ELEMENTS, ALIGNMENT = 1 << 20, 64
FIRST_SCALE, GROWTH_STEPS = 2.0**14, 1000


class Slot:
    """One parameter's master weights and moments."""

    def __init__(self, parameter: nn.Parameter) -> None:
        self.parameter = parameter
        self.master = parameter.data
        self.mean, self.square = torch.zeros_like(self.master), torch.zeros_like(self.master)
        self.steps = torch.zeros((), device=parameter.device)
        self.gradient: Tensor | None = None
        self.store: Tensor | None = None
        """Where the gradient is kept, if it cannot stay where autograd puts it."""


@dataclass
class Group:
    slots: list[Slot]
    rate: float
    decay: float


class Optimizer:
    """Build it while the model is still in fp32. Those weights become the masters."""

    def __init__(self, model: Model, config: TrainerConfig, ranks: Ranks, scaled: bool = False) -> None:
        self.model, self.clip, self.ranks = model, config.clip, ranks
        self.scale = torch.tensor(FIRST_SCALE, device=model.encoder.device) if scaled else None
        self.clean_steps = torch.zeros((), dtype=torch.int32, device=model.encoder.device)
        self.slots: dict[str, Slot] = {}
        self.frozen: dict[str, Tensor] = {}
        alike: dict[tuple[float, float], list[Slot]] = {}
        for name, parameter in model.named_parameters():
            if not parameter.requires_grad:
                self.frozen[name] = parameter.data
                continue
            owner = model.get_submodule(name.rpartition(".")[0])
            is_table = isinstance(owner, nn.Embedding)
            slot = Slot(parameter)
            rate = cast(float, config.lr) if name.startswith("encoder.") else config.head_lr
            decay = config.weight_decay if parameter.ndim > 1 and not is_table else 0.0
            self.slots[name] = slot
            alike.setdefault((rate, decay), []).append(slot)
        # Ranks exchange one block, which ends in the loss. A GPU needs it too: a recorded pass reuses its memory.
        if ranks.count > 1 or model.encoder.device.type != "cpu":
            sizes = [-(-slot.master.numel() // ALIGNMENT) * ALIGNMENT for slot in self.slots.values()]
            self.block = torch.zeros(sum(sizes) + 1, device=model.encoder.device)
            for slot, part in zip(self.slots.values(), self.block[:-1].split(sizes), strict=True):
                slot.store = part[: slot.master.numel()].view_as(slot.master)
        budget = CACHE_ELEMENTS if model.encoder.device.type == "cpu" else 1 << 28
        self.groups = [
            Group(slots[part], rate, decay)
            for (rate, decay), slots in alike.items()
            for part in runs([slot.master.numel() for slot in slots], budget)
        ]

    def scaled(self, loss: Tensor) -> Tensor:
        """What to differentiate. In fp16, small gradients would round to zero."""
        return loss if self.scale is None else loss * self.scale

    @torch.no_grad()
    def collect(self) -> None:
        """Take the parameters' gradients after each backward pass. Several passes are summed in fp32."""
        stores, sources = [], []
        for slot in self.slots.values():
            new, slot.parameter.grad = slot.parameter.grad, None
            if new is None:
                continue
            if slot.gradient is not None:
                slot.gradient = slot.gradient.float().add_(new)
            elif slot.store is None:
                slot.gradient = new
            else:
                slot.gradient = slot.store
                stores.append(slot.store)
                sources.append(new)
        copy_all(stores, sources)

    @torch.no_grad()
    def pool(self, loss: Tensor) -> Tensor:
        """Sum the collected gradients, and the loss, over the ranks. A head that none of them ran stays as it is."""
        if self.ranks.count == 1:
            return loss
        slots = self.slots.values()
        for slot, used in zip(slots, self.ranks.any([slot.gradient is not None for slot in slots]), strict=True):
            if slot.gradient is None:
                cast(Tensor, slot.store).zero_()
            slot.gradient = slot.store if used else None
        self.block[-1] = loss
        self.ranks.add_up(self.block)
        return self.block[-1].clone()

    @torch.no_grad()
    def step(self, rate_factor: float) -> Tensor:
        """Apply the collected gradients, and return their norm before clipping.

        If scaled gradients overflowed, the step changes only the scale, and returns 0.
        """
        gradients = (slot.gradient for slot in self.slots.values())
        norm = nn.utils.get_total_norm([gradient for gradient in gradients if gradient is not None]).float()
        overflowed = None
        if self.scale is not None:
            overflowed, norm = norm.isfinite().logical_not().float(), (norm / self.scale).nan_to_num(0, 0)
        divisor = self.scaled((norm / (self.clip or torch.inf)).clamp(min=1))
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
                found_inf=overflowed,
                lr=group.rate * rate_factor,
                weight_decay=group.decay,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
            _refresh(active)
            for slot in active:
                slot.gradient = None
        if self.scale is not None and overflowed is not None:
            torch._amp_update_scale_(self.scale, self.clean_steps, overflowed, 2.0, 0.5, GROWTH_STEPS)
        return norm

    def weights(self) -> dict[str, Tensor]:
        """The whole model's weights at full precision. A tied weight stands once."""
        tied = dict(self.model.named_parameters(remove_duplicate=False)).keys() - dict(self.model.named_parameters())
        state = {name: tensor for name, tensor in self.model.state_dict().items() if name not in tied}
        masters = {name: slot.master for name, slot in self.slots.items() if slot.parameter.dtype != torch.float32}
        return state | self.frozen | masters

    def state(self) -> dict[str, Tensor]:
        parts = ("master", "mean", "square", "steps")
        state = {f"{part}.{name}": getattr(slot, part) for name, slot in self.slots.items() for part in parts}
        return state if self.scale is None else state | {"scale": self.scale, "clean_steps": self.clean_steps}

    @torch.no_grad()
    def load_state(self, path: Path) -> dict[str, str]:
        """Gives the file's metadata."""
        saved, metadata = load_tensors(path)
        for name, tensor in self.state().items():
            if name in saved or "." in name:  # a run that moves to an older GPU has no scale yet
                tensor.copy_(saved[name])
        _refresh(self.slots.values())
        return metadata


def _refresh(slots: Iterable[Slot]) -> None:
    copies = [slot for slot in slots if slot.parameter.dtype != slot.master.dtype]
    copy_all([slot.parameter for slot in copies], [slot.master for slot in copies])
