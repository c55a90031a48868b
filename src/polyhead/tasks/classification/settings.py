from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


class Preprocessing(StrEnum):
    plain = "plain"
    tweets = "tweets"


@dataclass
class ClassificationSettings(TaskConfig):
    kind: str = "classification"
    preprocessing: Preprocessing = Preprocessing.plain
    class_weights: Any = None

    def __post_init__(self) -> None:
        weights = self.class_weights
        by_label = isinstance(weights, dict) and all(isinstance(w, int | float) and w > 0 for w in weights.values())
        require(
            by_label or weights in (None, "balanced"),
            "task.class_weights takes 'balanced', or weights above 0 such as '{negative:2,neutral:0.5}'.",
        )
