from polyhead.tasks.complexity.codec import ComplexityCodec
from polyhead.tasks.label_metrics import LabelMetrics
from polyhead.tasks.metrics import Metrics
from polyhead.tasks.score_metrics import ScoreMetrics


def ComplexityMetrics(codec: ComplexityCodec) -> Metrics:  # noqa: N802
    return LabelMetrics(codec) if codec.labels else ScoreMetrics(codec)
