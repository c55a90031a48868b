from dataclasses import dataclass

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


@dataclass
class GradingSettings(TaskConfig):
    kind: str = "grading"
    decoys: float = 0.3

    def __post_init__(self) -> None:
        require(0 <= self.decoys <= 10, "task.decoys is a share of the training rows, from 0 to 10.")
