from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.label_metrics import LabelMetrics


class ClassificationMetrics(LabelMetrics):
    def __init__(self, codec: ClassificationCodec) -> None:
        super().__init__(codec.classes)
