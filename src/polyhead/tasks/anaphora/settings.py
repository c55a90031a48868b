from dataclasses import dataclass

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


@dataclass
class AnaphoraSettings(TaskConfig):
    kind: str = "anaphora"
    hidden: int = 192
    antecedents: int = 32
    reach: int = 1024

    def __post_init__(self) -> None:
        for name in ("hidden", "antecedents", "reach"):
            require(0 < getattr(self, name) <= 8192, f"task.{name} must be from 1 to 8192.")
