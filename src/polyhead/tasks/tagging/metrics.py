from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set

from polyhead.data.fields import Record, fold
from polyhead.tasks.codec import Codec
from polyhead.text.words import word_offsets


class TaggingMetrics:
    """A span is right only if both of its character offsets are."""

    def __init__(self, codec: Codec) -> None:
        pass

    def names(self) -> list[str]:
        return ["labelled_f1", "span_f1", "span_precision", "span_recall", "distinct_f1"]

    def values(
        self, records: Sequence[Record], predictions: Sequence[Record]
    ) -> tuple[list[list[str]], list[list[str]]]:
        """IOB2 tags, one for each word."""
        texts = [record["text"] for record in records]
        gold, predicted = (
            [_iob(text, row["spans"]) for text, row in zip(texts, rows, strict=True)] for rows in (records, predictions)
        )
        return gold, predicted

    def scores(self, records: Sequence[Record], predictions: Sequence[Record]) -> dict[str, float]:
        gold, predicted = _spans(records), _spans(predictions)
        # A gold span without a label can be neither right nor wrong in its label.
        unlabelled = {span[:3] for span in gold if not span[3]}

        def distinct(spans: Set[tuple[int, int, int, str]]) -> set[tuple[str | None, str]]:
            return {(records[row].get("group"), fold(records[row]["text"][start:end])) for row, start, end, _ in spans}

        precision, recall, f1 = _agreement(*({span[:3] for span in spans} for spans in (gold, predicted)))
        labelled = ({span for span in spans if span[:3] not in unlabelled} for spans in (gold, predicted))
        return {
            "span_precision": precision,
            "span_recall": recall,
            "span_f1": f1,
            "labelled_f1": _agreement(*labelled)[2] if len(unlabelled) < len(gold) else f1,
            "distinct_f1": _agreement(distinct(gold), distinct(predicted))[2],
        }


def _spans(rows: Sequence[Record]) -> set[tuple[int, int, int, str]]:
    return {(index, s["start"], s["end"], fold(s["label"])) for index, row in enumerate(rows) for s in row["spans"]}


def _agreement(gold: Set[object], predicted: Set[object]) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    right = len(gold & predicted)
    return right / max(len(predicted), 1), right / max(len(gold), 1), 2 * right / max(len(gold) + len(predicted), 1)


def _iob(text: str, spans: Sequence[Record]) -> list[str]:
    starts, ends = word_offsets(text)
    tags = ["O"] * len(starts)
    for span in spans:
        touched = range(bisect_right(ends, span["start"]), bisect_left(starts, span["end"]))
        for index in touched:
            tags[index] = f"{'B' if index == touched[0] else 'I'}-{fold(span['label']) or 'span'}"
    return tags
