"""A closed set of labels, for the heads that choose among them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from polyhead.arrays import Array, softmax
from polyhead.data.fields import Field, Record, as_name, as_number, fold
from polyhead.errors import PolyheadError, require, suggest

MAX_LABELS = 10_000
SHOWN_LABELS = 8


def _as_probabilities(value: object) -> dict[str, float]:
    found = {as_name(label): as_number(share) for label, share in value.items()} if isinstance(value, dict) else {}
    require(abs(sum(found.values()) - 1) < 0.01 and min(found.values()) >= 0, "expected shares that add up to 1.")
    return found


PROBABILITIES = Field("probabilities", _as_probabilities, required=False, gold=True)
"""A teacher's, by label."""


def count_labels(names: Iterable[str]) -> dict[str, int]:
    """In alphabetical order. A label keeps its commonest spelling; lower case wins a tie."""
    spellings: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for name, count in Counter(names).items():
        spellings[fold(name)][name] = count
    require(len(spellings) <= MAX_LABELS, f"the data has over {MAX_LABELS:,} labels. Check data.columns.")
    groups = [spellings[key] for key in sorted(spellings)]
    return {max(group.items(), key=lambda item: item[::-1])[0]: sum(group.values()) for group in groups}


def count_classes(names: Iterable[str]) -> dict[str, int]:
    counts = count_labels(names)
    require(len(counts) > 1, f"training needs two labels or more, and the data has only {list(counts)}.")
    return counts


def tally_labels(names: Iterable[str]) -> str:
    counts = Counter(count_labels(names))
    shown = [f"{name} {count:,}" for name, count in sorted(counts.most_common(SHOWN_LABELS))]
    return ", ".join(shown + [f"and {len(counts) - SHOWN_LABELS} more"] * (len(counts) > SHOWN_LABELS))


class Labels:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.indices = {fold(name): index for index, name in enumerate(names)}

    def index(self, name: str) -> int:
        if (index := self.indices.get(fold(name))) is None:
            raise PolyheadError(f"'{name}' is not a label in the training data. {suggest(name, self.names)}")
        return index

    def parse(self, value: object) -> str:
        """A cell as one of the labels."""
        return self.names[self.index(as_name(value))]

    def targets(self, record: Record, weights: Sequence[float] | None = None) -> dict[str, Array]:
        """The labels to learn, each with its share of the loss. A teacher's probabilities are not weighted again."""
        shares = {self.index(label): share for label, share in record.get(PROBABILITIES.name, {}).items() if share}
        if not shares:
            label = self.index(record["label"])
            shares = {label: weights[label] if weights else 1.0}
        return {
            "label": np.array(list(shares)),
            "label_shares": np.array(list(shares.values()), np.float32),
            "label_counts": np.array([len(shares)]),
        }

    def choose(self, logits: Array) -> list[Record]:
        """(examples, labels) -> predictions"""
        return [
            {"label": self.names[best], "probabilities": dict(zip(self.names, row, strict=True))}
            for best, row in zip(logits.argmax(1), softmax(logits).round(6).tolist(), strict=True)
        ]

    def empty(self) -> Record:
        return {"label": None, "probabilities": {}, "empty": True}


def label_doubt(prediction: Record) -> float:
    """1 if the two likeliest labels tie."""
    *_, second, first = sorted(prediction["probabilities"].values())
    return 1 - (first - second)
