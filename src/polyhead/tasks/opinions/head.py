from collections.abc import Mapping

from torch import Tensor

from polyhead.tasks.anaphora.head import AnaphoraHead
from polyhead.tasks.head import Head
from polyhead.tasks.opinions.codec import OpinionsCodec
from polyhead.tasks.tagging.head import TaggingHead


class OpinionsHead(Head):
    def __init__(self, codec: OpinionsCodec, width: int) -> None:
        super().__init__()
        self.tagger, self.resolver = TaggingHead(codec.tagger, width), AnaphoraHead(codec.resolver, width)

    def loss(self, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
        return self.tagger.loss(outputs, inputs) + self.resolver.loss(outputs, inputs)
