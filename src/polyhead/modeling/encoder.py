"""The encoder's interface, and the padded path that runs any Hugging Face model."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from polyhead.arrays import Array, Tokens
from polyhead.errors import require


class Encoder(nn.Module):
    """Turns windows of tokens into one fp32 vector for each token that a head reads."""

    anchor: Tensor

    def __init__(self, network: PreTrainedModel) -> None:
        super().__init__()
        self.network: PreTrainedModel = network
        self.dtype = torch.float32
        self.register_buffer("anchor", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.anchor.device

    @property
    def width(self) -> int:
        return self.network.config.hidden_size

    @property
    def first_position(self) -> int:
        """RoBERTa and its kin number positions from after the padding id."""
        return getattr(getattr(self.network, "embeddings", None), "padding_idx", -1) + 1

    @property
    def max_window(self) -> int | None:
        positions = getattr(self.network.config, "max_position_embeddings", 0)
        return positions - self.first_position if positions > 0 else None

    @property
    def token_budget(self) -> int:
        """The most tokens in one pass. This bounds memory, whatever the texts' length."""
        return (2048 if self.device.type == "cpu" else 16384) - 1  # with filler, a power of two

    def train_only(self, ids: Array) -> None:
        """Promise that training sees no other token ids."""

    def recompute(self) -> None:
        """Save memory in training: keep only each layer's input, and run the layer again for the backward pass."""
        require(self.network.supports_gradient_checkpointing, "this encoder cannot do trainer.recompute=true.")
        self.network.activation_checkpointing_enable({"use_reentrant": False})

    def record_passes(self) -> None:
        """Promise that each training pass's gradients are computed, and copied, before the next pass starts."""

    def compute_in(self, dtype: torch.dtype) -> None:
        self.dtype = dtype

    def forward(self, tokens: Tokens) -> Tensor:
        """-> (reads, width)"""
        *earlier, last = tokens.split(self.token_budget)
        # A text over the budget goes in parts, whose activations are recomputed for the backward pass.
        vectors = [checkpoint(self.encode, part, use_reentrant=False) for part in earlier]
        return torch.cat([*vectors, self.encode(last)]).float()

    def encode(self, tokens: Tokens) -> Tensor:
        raise NotImplementedError

    def rectangle(self, ids: Tensor, types: Tensor, reads: Tensor) -> Tensor:
        """For export: (windows, length) each, with no padding -> (reads, width)"""
        raise NotImplementedError

    def tensor(self, array: Array) -> Tensor:
        """From pinned memory, a copy to a GPU does not wait for the GPU's earlier work."""
        tensor = torch.as_tensor(array)
        return tensor if self.anchor.is_cpu else tensor.pin_memory().to(self.device, non_blocking=True)


class PaddedEncoder(Encoder):
    """Calls the stock model on a padded batch."""

    def encode(self, tokens: Tokens) -> Tensor:
        config = self.network.config
        real = np.arange(tokens.lengths.max()) < tokens.lengths[:, None]  # (windows, longest)

        def padded(values: Array, padding: int) -> Tensor:
            rows = np.full(real.shape, padding)
            rows[real] = values
            return self.tensor(rows)

        ids, types = padded(tokens.ids, getattr(config, "pad_token_id", None) or 0), padded(tokens.types, 0)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            return self._run(ids, types, self.tensor(real).long(), self.tensor(np.flatnonzero(real)[tokens.reads]))

    def rectangle(self, ids: Tensor, types: Tensor, reads: Tensor) -> Tensor:
        return self._run(ids, types, torch.ones_like(ids), reads)

    def _run(self, ids: Tensor, types: Tensor, mask: Tensor, reads: Tensor) -> Tensor:
        typed = {"token_type_ids": types} if getattr(self.network.config, "type_vocab_size", 0) > 1 else {}
        return self.network(input_ids=ids, attention_mask=mask, **typed).last_hidden_state.flatten(0, 1)[reads]
