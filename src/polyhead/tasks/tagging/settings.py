from dataclasses import dataclass

from polyhead.config.schema import TaskConfig


@dataclass
class TaggingSettings(TaskConfig):
    kind: str = "tagging"
