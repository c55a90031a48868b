"""Each question's scale."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

import numpy as np

from polyhead.data.fields import Record, fold
from polyhead.errors import PolyheadError, require
from polyhead.tasks.scales import Scale

ENOUGH_ANSWERS = 5
"""With fewer, a question's best score says too little about its scale."""
ENOUGH_FOR_SPREAD, LEAST_SPREAD = 30, 0.05
USUAL = "usual"
Scales = dict[str, list[float]]


@lru_cache(1024)
def key_of(question: str | None) -> str:
    """A hash, so that a checkpoint does not give away the exam."""
    return hashlib.sha256(fold(question).encode()).hexdigest()[:16]


def fit_scales(records: Sequence[Record]) -> Scales:
    """By question, and under `USUAL` the scale for new questions, if most questions share one."""
    by_question: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_question[key_of(record.get("question"))].append(record)
    lowest, highest = (end(record["score"] for record in records) for end in (min, max))
    require(lowest < highest, f"training needs different scores, and all are {lowest:g}.")
    scales = {}
    for key, answers in by_question.items():
        best = max(answer["score"] for answer in answers)
        high = max(
            _stated(answers, "max_score"), default=best if len(answers) >= ENOUGH_ANSWERS and best > lowest else highest
        )
        low = min(_stated(answers, "min_score"), default=lowest if lowest < high else min(0, high - 1))
        scales[key] = Scale(low, max(high, best))
    [(usual, count)] = Counter(scales.values()).most_common(1)
    if 3 * count >= 2 * len(scales):
        scales[USUAL] = usual
    return {key: list(scale) for key, scale in scales.items()}


def fit_emphases(records: Sequence[Record], scales: Scales) -> dict[str, float]:
    """Where a question's scores lie close together on its scale, a small error matters more. The median gets 1."""
    shares: defaultdict[str, list[float]] = defaultdict(list)
    for record in records:
        shares[key_of(record.get("question"))].append(scale_of(record, scales).share(record["score"]))
    spreads = {key: max(np.std(own), LEAST_SPREAD) for key, own in shares.items() if len(own) >= ENOUGH_FOR_SPREAD}
    usual = median(spreads.values() or [1])
    return {key: round(float(usual / spread) ** 1.5, 3) for key, spread in spreads.items()}


def _stated(records: Sequence[Record], name: str) -> list[float]:
    return [record[name] for record in records if record.get(name) is not None]


def scale_of(record: Record, scales: Scales) -> Scale:
    """What the record states comes first, then what its question had in training."""
    known = scales.get(key_of(record.get("question"))) or scales.get(USUAL)
    low, high = record.get("min_score"), record.get("max_score")
    if high is None:
        if not known:
            raise PolyheadError(
                "training did not have this question, and its questions differ in scale. Add a column max_score."
            )
        high = known[1]
    if low is None:
        low = known[0] if known else min(scale[0] for scale in scales.values())
    require(low < high, f"the scale runs from {low:g} to {high:g}. Check min_score and max_score.")
    return Scale(low, high)
