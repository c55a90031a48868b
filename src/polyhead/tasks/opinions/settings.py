from dataclasses import dataclass

from polyhead.tasks.anaphora.settings import AnaphoraSettings
from polyhead.tasks.tagging.settings import TaggingSettings


@dataclass
class OpinionsSettings(AnaphoraSettings, TaggingSettings):
    kind: str = "opinions"

    def __post_init__(self) -> None:
        AnaphoraSettings.__post_init__(self)
        TaggingSettings.__post_init__(self)
