from collections.abc import Sequence

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.tasks.anaphora.rewriting import referents
from polyhead.tasks.metrics import Counts, rates, stacked
from polyhead.tasks.opinions.names import agree, name_of
from polyhead.tasks.tagging.metrics import TaggingMetrics

ARMS = ("resolved", "unresolved")
Named = tuple[int, int, str]


class OpinionsMetrics(TaggingMetrics):
    """Adds how well targets are named: `resolved` with `refers_to`, and `unresolved` with the pronouns left out."""

    def names(self) -> list[str]:
        return [*(f"{arm}_{rate}" for arm in ARMS for rate in ("f1", "precision", "recall")), *super().names()]

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        return stacked(map(count, records, predictions)) | super().counts(records, predictions)

    def summarise(self, counts: Counts, weights: Array) -> dict[str, float]:
        named = {f"{arm}_{rate}": value for arm in ARMS for rate, value in rates(weights @ counts[arm]).items()}
        return named | super().summarise(counts, weights)


def count(record: Record, prediction: Record) -> dict[str, Array]:
    """One review's counts for recall and for precision, in each arm."""
    gold = _named(_gold_spans(record))
    plain = [span for span in prediction["spans"] if "refers_to" not in span]
    return {arm: _compare(gold, _named(spans)) for arm, spans in zip(ARMS, (prediction["spans"], plain), strict=True)}


def _gold_spans(record: Record) -> list[Record]:
    text = record["text"]
    pairs = [[pair["anaphor"], pair["antecedent"]] for pair in record.get("pairs") or [] if pair["same"]]
    names = referents(text, [*pairs, *(record.get("clusters") or [])])
    places = [(span["start"], span["end"]) for span in record["spans"]]
    spans = [{"start": at[0], "end": at[1], "text": text[slice(*names.get(at, at))]} for at in places]
    return spans + [span | {"text": span["label"]} for span in record.get("implied") or []]


def _named(spans: Sequence[Record]) -> list[Named]:
    return [(span["start"], span["end"], name) for span in spans if (name := name_of(span))]


def _compare(gold: Sequence[Named], predicted: Sequence[Named]) -> Array:
    """One to one: a target is right if it overlaps a gold one, and their names agree."""
    free = list(gold)
    for start, end, name in predicted:
        if match := next((one for one in free if one[0] < end and start < one[1] and agree(name, one[2])), None):
            free.remove(match)
    right = len(gold) - len(free)
    return np.array([right, len(gold), right, len(predicted)], float)
