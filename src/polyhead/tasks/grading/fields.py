"""The columns of a file of answers."""

from typing import Any

from polyhead.data.fields import Field, Record, as_number, as_string, as_text, fold, optional
from polyhead.errors import require

MAX_ANSWER, MAX_REFERENCE, MAX_REFERENCES = 200_000, 10_000, 50
MAX_COMPARED = 60_000  # the alignment's memory grows with its square


def _answer(value: Any) -> str:
    text = as_text(value)
    require(len(text) <= MAX_ANSWER, f"the answer has {len(text):,} characters; the limit is {MAX_ANSWER:,}.")
    return text


def _references(value: Any) -> list[str]:
    texts = [as_string(item) for item in (value if isinstance(value, list | tuple) else [value])]
    require(
        all(len(text) <= MAX_REFERENCE for text in texts), f"a reference is limited to {MAX_REFERENCE:,} characters."
    )
    return [text for text in texts if text.strip()]


def _few_enough(record: Record) -> list[str]:
    count = len(record["reference"])
    require(count <= MAX_REFERENCES, f"there are {count} references; the limit is {MAX_REFERENCES}.")
    compared = sum(len(record["answer"]) + len(text) for text in record["reference"])
    require(
        compared <= MAX_COMPARED, f"the references, each with the answer, come to over {MAX_COMPARED:,} characters."
    )
    return record["reference"]


def _within_its_scale(record: Record) -> float:
    score, low, high = record["score"], record.get("min_score"), record.get("max_score")
    summary = not record["answer"] and fold(record.get("question")).rstrip(":") in ("total", "sum", "average", "mean")
    require(not summary, "this row sums up the others, and has no answer. Delete it.")
    require(low is None or low <= score, f"{score:g} is below the row's min_score.")
    require(high is None or score <= high, f"{score:g} is above the row's max_score.")
    return score


ANSWER = Field("answer", _answer, aliases=("student answer", "essay"))
REFERENCE = Field(
    "reference",
    _references,
    required=False,
    aliases=("references", "reference answer", "model answer", "desired answer"),
    numbered=True,
    settle=_few_enough,
)
QUESTION = Field("question", as_text, required=False)
MIN_SCORE, MAX_SCORE = (Field(name, optional(as_number), required=False) for name in ("min_score", "max_score"))
SCORE = Field("score", as_number, gold=True, settle=_within_its_scale)
