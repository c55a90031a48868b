"""What many reviews talk about most, and how."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from polyhead.data.fields import Record
from polyhead.summaries.summary import summarize
from polyhead.tasks.opinions.names import name_of
from polyhead.text.words import sentence_starts, word_offsets

CONTEXT = 200
"""An example keeps at most this many characters on each side of its target."""
SUMMARY_WORDS, SUMMED_UP = 25, 300
_CLAUSE_BREAK = re.compile(r";\s|,\s+(?:and|but|while|whereas|although|though)\s")


@dataclass
class _Target:
    reviews: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, dict[str, float]] = field(default_factory=dict)
    """By label: the surest sentences, with their confidence."""
    clauses: dict[str, list[str]] = field(default_factory=dict)
    """By label: the first few hundred. The rest of a sentence may be about another target."""

    def summary(self) -> str | None:
        """One line, for the commonest polarity. A single clause needs none."""
        own = self.clauses[self.counts.most_common(1)[0][0]]
        return next((line.text for line in summarize(own, SUMMARY_WORDS, most_lines=1)), None) if own[1:] else None


def rank_targets(rows: Iterable[Record], examples: int = 2, top: int | None = None) -> list[Record]:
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
            before = text[max(edges[place - 1], span["start"] - CONTEXT) : span["start"]]
            after = text[span["start"] : min(edges[place], span["end"] + CONTEXT)]
            sentence, clause = before + after, _CLAUSE_BREAK.split(before)[-1] + _CLAUSE_BREAK.split(after)[0]
            if len(own := target.clauses.setdefault(span["label"], [])) < SUMMED_UP:
                own.append(" ".join(clause.split()))
            offered = target.examples.get(span["label"], {}) | {" ".join(sentence.split()): span["confidence"]}
            target.examples[span["label"]] = dict(sorted(offered.items(), key=lambda item: -item[1])[:examples])
    labels = sorted({label for target in targets.values() for label in target.counts})
    return [
        {
            "target": name,
            "reviews": target.reviews,
            "summary": target.summary(),
            "counts": {label: target.counts[label] for label in labels},
            "examples": {label: list(target.examples.get(label, ())) for label in labels},
        }
        for name, target in sorted(targets.items(), key=lambda it: (-it[1].reviews, -it[1].counts.total(), it[0]))[:top]
    ]
