from dataclasses import dataclass
from enum import StrEnum

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


class Gold(StrEnum):
    label = "label"
    score = "score"


@dataclass
class ComplexitySettings(TaskConfig):
    kind: str = "complexity"
    gold: Gold | None = None
    hidden: int = 96
    tagger: str | None = None

    def __post_init__(self) -> None:
        require(0 < self.hidden <= 4096, "task.hidden must be from 1 to 4096.")

    def helper(self) -> str | None:
        return self.tagger
