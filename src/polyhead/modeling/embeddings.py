"""Training only the word vectors that the data uses."""

from typing import Any

import torch
from torch import Tensor, nn

from polyhead.arrays import Array


class UsedRows(nn.Embedding):
    """An embedding table whose one parameter holds just the rows `ids`.

    No other row would get a gradient, so AdamW without decay would not move it: leaving them out
    changes nothing but the time and memory. It is saved as the whole table.
    """

    table: Tensor
    ids: Tensor
    places: Tensor

    def __init__(self, table: Tensor, ids: Array) -> None:
        used = torch.as_tensor(ids, dtype=torch.long)
        super().__init__(len(used), table.shape[1], _weight=table.detach()[used])
        places = torch.full((len(table),), -1).index_copy_(0, used, torch.arange(len(used)))
        for name, tensor in {"table": table.detach(), "ids": used, "places": places}.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        places = self.places[input]
        vectors = super().forward(places.clamp(min=0))
        if self.training:  # any other id is filler
            return vectors
        return torch.where(places[..., None] >= 0, vectors, self.table[input])

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        destination[f"{prefix}weight"] = self.table.index_copy_(0, self.ids, self.weight.detach())
