from dataclasses import dataclass

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


@dataclass
class MaskingSettings(TaskConfig):
    kind: str = "masking"
    masked: float = 0.15
    tweets: bool = False

    def __post_init__(self) -> None:
        require(0 < self.masked < 1, "task.masked is a share of the tokens, above 0 and below 1.")
