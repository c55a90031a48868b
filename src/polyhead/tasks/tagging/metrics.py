from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record, fold
from polyhead.tasks.metrics import Claim, Counts, Metrics, rates, totals
from polyhead.text.words import word_offsets

_folded = lru_cache(4096)(fold)


class TaggingMetrics(Metrics):
    """A span is right only if both of its character offsets are."""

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

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        spans, labelled = [], []
        for record, prediction in zip(records, predictions, strict=True):
            gold, predicted = _labels(record), _labels(prediction)
            found = [place for place in predicted if place in gold]
            # A gold span without a label can be neither right nor wrong in its label.
            right = sum(predicted[place] == gold[place] != "" for place in found)
            spans.append((len(found), len(gold), len(found), len(predicted)))
            offered = len(predicted) - sum(not gold[place] for place in found)
            labelled.append((right, sum(map(bool, gold.values())), right, offered))
        return {
            "span": np.array(spans, float),
            "labelled": np.array(labelled, float),
            "distinct": _distinct(records, predictions),
        }

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        sums = totals(counts, weights)
        return {f"span_{name}": rate for name, rate in rates(sums["span"]).items()} | {
            "labelled_f1": rates(sums["labelled" if sums["labelled"][1] else "span"])["f1"],
            "distinct_f1": rates(sums["distinct"])["f1"],
        }

    def claims(self, record: Record, prediction: Record) -> list[Claim]:
        gold = _labels(record)
        return [
            (span["confidence"], gold.get((span["start"], span["end"])) in ("", _folded(span["label"])))
            for span in prediction["spans"]
            if "confidence" in span
        ]

    def fault(self, record: Record, prediction: Record) -> float:
        gold, predicted = _labels(record), _labels(prediction)
        return sum(
            gold.get(place) not in ("", predicted.get(place)) or place not in predicted for place in gold | predicted
        )


def _labels(row: Record) -> dict[tuple[int, int], str]:
    return {(span["start"], span["end"]): _folded(span["label"]) for span in row["spans"]}


def _distinct(records: Sequence[Record], predictions: Sequence[Record]) -> Array:
    """Each wording counts once in its group, shared evenly among the rows that have it."""
    gold, predicted = sides = [defaultdict[tuple[str | None, str], list[int]](list) for _ in range(2)]
    for index, pair in enumerate(zip(records, predictions, strict=True)):
        for side, row in zip(sides, pair, strict=True):
            for span in row["spans"]:
                side[pair[0].get("group"), _folded(pair[0]["text"][span["start"] : span["end"]])].append(index)
    columns = []
    for side, other in (gold, predicted), (predicted, gold):
        shares = [(row, (name in other) / len(rows), 1 / len(rows)) for name, rows in side.items() for row in rows]
        rows, *weights = np.array(shares).reshape(-1, 3).T
        columns += [np.bincount(rows.astype(int), own, len(records)) for own in weights]
    return np.stack(columns, 1)


def _iob(text: str, spans: Sequence[Record]) -> list[str]:
    starts, ends = word_offsets(text)
    tags = ["O"] * len(starts)
    for span in spans:
        touched = range(bisect_right(ends, span["start"]), bisect_left(starts, span["end"]))
        for index in touched:
            tags[index] = f"{'B' if index == touched[0] else 'I'}-{fold(span['label']) or 'span'}"
    return tags
