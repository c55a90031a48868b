"""What many reviews talk about most, and how."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from polyhead.data.fields import Record
from polyhead.tasks.opinions.names import name_of
from polyhead.text.words import sentence_starts, word_offsets

CONTEXT = 200
"""An example keeps at most this many characters on each side of its target."""


@dataclass
class _Target:
    reviews: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, dict[str, float]] = field(default_factory=dict)
    """By label: the surest sentences, with their confidence."""


def rank_targets(rows: Iterable[Record], examples: int = 2) -> list[Record]:
    """From a `targets` or `opinions` model's output. The target that the most reviews have comes first.

    A pronoun counts for what it refers to, and is left out if that is unknown.
    """
    targets: dict[str, _Target] = {}
    for row in rows:
        text, seen = row["text"], set()
        starts, ends = word_offsets(text)
        edges = [0, *(starts[word] for word in sentence_starts(text, ends)[1:]), len(text)]
        for span in row["prediction"]["spans"]:
            if not (name := name_of(span)):
                continue
            target = targets.setdefault(name, _Target())
            target.reviews += name not in seen
            seen.add(name)
            target.counts[span["label"]] += 1
            place = min(bisect_right(edges, span["start"]), len(edges) - 1)
            sentence = text[max(edges[place - 1], span["start"] - CONTEXT) : min(edges[place], span["end"] + CONTEXT)]
            offered = target.examples.get(span["label"], {}) | {" ".join(sentence.split()): span["confidence"]}
            target.examples[span["label"]] = dict(sorted(offered.items(), key=lambda item: -item[1])[:examples])
    labels = sorted({label for target in targets.values() for label in target.counts})
    return [
        {
            "target": name,
            "reviews": target.reviews,
            "counts": {label: target.counts[label] for label in labels},
            "examples": {label: list(target.examples.get(label, ())) for label in labels},
        }
        for name, target in sorted(targets.items(), key=lambda it: (-it[1].reviews, -it[1].counts.total(), it[0]))
    ]
