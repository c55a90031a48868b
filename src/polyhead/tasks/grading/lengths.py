"""What an essay's length says of its score, for each question. The head starts from this, and learns the rest."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from polyhead.data.fields import Record
from polyhead.tasks.grading.scales import USUAL, Scales, question_key, scale_of

ENOUGH_ESSAYS = 50
Lines = dict[str, list[float]]
"""The slope and the intercept, from the log of the length to the head's logit; and the longest training essay's log."""


def fit_lines(records: Sequence[Record], scales: Scales) -> Lines:
    points = defaultdict(list)
    for record in filter(_is_essay, records):
        odds = (scale_of(record, scales).share(record["score"]) + 0.05) / 1.1  # undoes the head's `bounded`
        for key in (question_key(record.get("question")), USUAL):
            points[key].append((math.log(len(record["answer"])), math.log(odds / (1 - odds))))
    lines = {}
    for key, own in points.items():
        lengths, logits = np.array(own).T
        if len(own) >= ENOUGH_ESSAYS and np.ptp(lengths):
            lines[key] = [*np.polyfit(lengths, logits, 1).tolist(), float(lengths.max())]
    return lines


def expected_logit(record: Record, lines: Lines) -> float:
    """Length beyond any that training saw earns nothing more."""
    line = lines.get(question_key(record.get("question"))) or lines.get(USUAL)
    if not (line and _is_essay(record)):
        return 0.0
    slope, intercept, longest = line
    return slope * min(math.log(len(record["answer"])), longest) + intercept


def _is_essay(record: Record) -> bool:
    return bool(record["answer"]) and not record.get("reference")
