"""Chosen labels, as a classifier's predictions."""

from collections.abc import Sequence

from polyhead.data.fields import Record
from polyhead.tasks.labels import Labels


def as_labels(records: Sequence[Record], chosen: Sequence[str], names: Sequence[str]) -> list[Record]:
    """These methods have no probabilities, so the chosen label gets all of it."""
    return [
        {"label": label, "probabilities": {name: float(name == label) for name in names}}
        if record["text"]
        else Labels(names).empty()
        for record, label in zip(records, chosen, strict=True)
    ]
