from polyhead.tasks.label_metrics import LabelMetrics

ClassificationMetrics = LabelMetrics
