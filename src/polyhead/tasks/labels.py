"""A closed set of labels, for the heads that choose among them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from polyhead.arrays import Array, softmax
from polyhead.data.fields import Record, as_name, fold
from polyhead.errors import PolyheadError, require, suggest

MAX_LABELS = 10_000
SHOWN_LABELS = 8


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

    def choose(self, logits: Array) -> list[Record]:
        """(examples, labels) -> predictions"""
        return [
            {"label": self.names[best], "probabilities": dict(zip(self.names, row, strict=True))}
            for best, row in zip(logits.argmax(1), softmax(logits).round(6).tolist(), strict=True)
        ]

    def empty(self) -> Record:
        return {"label": None, "probabilities": {}, "empty": True}
