from collections.abc import Sequence
from typing import Any

from polyhead.data.fields import Record
from polyhead.errors import PolyheadError
from polyhead.tasks.masking.codec import MaskingCodec


class MaskingMetrics:
    """`surprise` is the mean cross-entropy of a hidden token, in nats."""

    def __init__(self, codec: MaskingCodec) -> None:
        pass

    def names(self) -> list[str]:
        return ["surprise"]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        raise PolyheadError("metrics= needs gold values, and this task has none.")

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, float]:
        total = sum(found["surprise"] * found["hidden"] for found in predictions if found["hidden"])
        return {"surprise": total / max(sum(found["hidden"] for found in predictions), 1)}
