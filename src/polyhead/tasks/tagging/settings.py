from dataclasses import dataclass

from polyhead.config.schema import TaskConfig
from polyhead.errors import require


@dataclass
class TaggingSettings(TaskConfig):
    kind: str = "tagging"
    span_weight: float = 1.0
    by_sentence: bool | None = True
    """None: as most of the training texts are."""

    def __post_init__(self) -> None:
        require(0 < self.span_weight < 1000, "task.span_weight must be above 0 and below 1000.")

    def share_encoder(self) -> None:
        """Other heads read a text whole. The tagger does too, unless it has only seen sentences."""
        self.by_sentence = None if self.by_sentence else False
