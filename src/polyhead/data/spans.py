"""Gold spans, in the shapes that labelling tools export."""

import json
import re
from collections.abc import Sequence
from typing import Any

from polyhead.data.fields import Field, Record, as_name, optional
from polyhead.errors import PolyheadError, require

_SHAPE = 'expected a list of spans such as [{"start": 4, "end": 11, "label": "positive"}]'


def as_list(value: Any, shape: str) -> Sequence[Any]:
    """A list, or a cell with one in JSON. `shape` says what was expected."""
    if isinstance(value, str):
        try:
            value = json.loads(value.strip() or "[]")
        except (ValueError, RecursionError):
            raise PolyheadError(f"{shape}.") from None
    require(isinstance(value, list | tuple | None), f"{shape}.")
    return value or []


def as_offsets(start: Any, end: Any) -> tuple[int, int]:
    whole = all(re.fullmatch(r"\d{1,9}(\.0)?", str(offset)) for offset in (start, end))
    require(whole, f"a span's start and end are whole numbers from 0, not {start!r} and {end!r}.")
    return int(float(start)), int(float(end))


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The span, checked against the text and without outer spaces."""
    require(0 <= start < end <= len(text), f"the span from {start} to {end} does not fit a text of {len(text)}.")
    covered = text[start:end]
    require(covered.strip(), f"the span from {start} to {end} holds only spaces.")
    return end - len(covered.lstrip()), start + len(covered.rstrip())


def as_spans(value: Any) -> list[Record]:
    """A span is `[start, end, label]` or an object, and its label may be null."""
    return [_span(item) for item in as_list(value, _SHAPE)]


def _span(item: Any) -> Record:
    match item:
        case [start, end, *rest] if len(rest) < 2:
            label, text = next(iter(rest), None), None
        case {"start": start, "end": end} | {"start_offset": start, "end_offset": end}:
            label, text = item.get("label", item.get("labels")), item.get("text")
            require(item.keys() & {"label", "labels"} or item.keys() <= {"start", "end", "text"}, f"{_SHAPE}.")
        case _:
            raise PolyheadError(f"{_SHAPE}.")
    start, end = as_offsets(start, end)
    if isinstance(label, list):
        require(len(label) < 2, f"the span from {start} to {end} has several labels: {label}.")
        label = next(iter(label), None)
    return {"start": start, "end": end, "label": optional(as_name)(label), "text": text}


def _fitted(record: Record) -> list[Record]:
    """The spans in order, checked against the text."""
    text, fitted = record["text"], {}
    for span in record["spans"]:
        start, end, quoted = span["start"], span["end"], span["text"]
        if isinstance(quoted, str) and text[start:end].split() != quoted.split():
            start, end = _recounted(text, start, quoted)
        start, end = trimmed(text, start, end)
        fitted[start, -end, span["label"] or ""] = {"start": start, "end": end, "label": span["label"]}
    return [fitted[key] for key in sorted(fitted)]


def _recounted(text: str, start: int, quoted: str) -> tuple[int, int]:
    """Tools that run in a browser count an emoji as two characters, or CRLF as one."""
    before = text[: max(start, 0)]
    low, high = start - sum(character > "\uffff" for character in before), start + 2 * before.count("\r\n")
    found = text.find(quoted, max(low, 0), high + len(quoted))
    require(found >= 0, f"the span at {start} says '{quoted[:40]}', but the text there is '{text[start:][:20]}'.")
    return found, found + len(quoted)


SPANS = Field("spans", as_spans, gold=True, aliases=("entities", "label", "labels"), settle=_fitted)


def from_label_studio(row: Record, gold: bool) -> Record | None:
    """A task of Label Studio's JSON or JSON-MIN export as a plain row, or None if it lacks the wanted gold.

    Any other row comes back as it is. Of several annotations, the one marked as ground truth counts, or else the last.
    """
    if "annotation_id" in row and not row.keys() & {SPANS.name, *SPANS.aliases}:
        return row | {"label": None} if gold else row  # JSON-MIN leaves the key out if nothing was marked
    match row:
        case {"data": dict(data), "annotations": list(annotations)}:
            if not gold:
                return row | data
            done = [one for one in annotations if isinstance(one, dict) and not one.get("was_cancelled")]
            if not done:
                return None
            results = max(reversed(done), key=lambda one: bool(one.get("ground_truth"))).get("result") or []
            return row | data | {"spans": [result.get("value") for result in results if result.get("type") == "labels"]}
    return row
