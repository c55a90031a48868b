"""A head's built-in metrics, and any from the `evaluate` package."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from polyhead import tasks
from polyhead.data.fields import Record
from polyhead.errors import PolyheadError, first_line, require, require_training
from polyhead.tasks.codec import Codec


class Scorer:
    """`extras` are names or folders for `evaluate.load`, or `{name: ..., **arguments for its compute}`."""

    def __init__(self, codec: Codec, extras: Iterable[Any] = ()) -> None:
        self.metrics = tasks.metrics_class(codec.kind)(codec)
        self.extras = [_Extra(extra) for extra in extras]

    def __call__(self, records: Sequence[Record], predicted: Iterable[Record]) -> dict[str, Any]:
        """Score the predictor's output for `records`."""
        predictions = [row["prediction"] for row in predicted]
        scores = self.metrics.scores(records, predictions)
        return scores | self.extra(records, predictions, scores)

    def extra(self, records: Sequence[Record], predictions: Sequence[Record], taken: Container[str]) -> dict[str, Any]:
        scores: dict[str, Any] = {}
        for extra in self.extras:
            for name, score in extra.compute(*self.metrics.values(records, predictions)).items():
                while name in scores or name in taken:
                    name += "_extra"
                scores[name] = score.tolist() if hasattr(score, "tolist") else score
        return scores


class _Extra:
    def __init__(self, wanted: Any) -> None:
        require_training("metrics=")
        import evaluate

        self.arguments = dict(wanted) if isinstance(wanted, Mapping) else {"name": wanted}
        require("name" in self.arguments, "each of metrics is a name, or has one: '{name:f1,average:weighted}'.")
        self.name = str(self.arguments.pop("name"))
        try:
            self.metric = evaluate.load(self.name, keep_in_memory=True)
        except (OSError, ImportError, ValueError) as error:
            raise PolyheadError(f"cannot load the metric '{self.name}': {first_line(error)}") from error

    def compute(self, gold: list[Any], predicted: list[Any]) -> dict[str, Any]:
        try:
            return self.metric.compute(predictions=predicted, references=gold, **self.arguments)
        except (ValueError, TypeError) as error:
            raise PolyheadError(f"the metric '{self.name}' failed: {first_line(error)}") from error


def format_scores(scores: Mapping[str, Any]) -> str:
    """With several heads, each has a line."""
    lines: dict[str, list[str]] = {}
    for key, score in scores.items():
        if isinstance(score, float):
            head, _, name = key.rpartition(".")
            lines.setdefault(head, [f"  {head}:"] * bool(head)).append(f"{name} {score:.4f}")
    return "\n".join(map("  ".join, lines.values()))


def aligned(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
