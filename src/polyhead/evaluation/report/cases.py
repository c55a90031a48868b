"""The rows that a system got most wrong, cut into pieces for highlighting."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Any, NamedTuple

from polyhead.data.fields import Record
from polyhead.evaluation.study import Study, System

CASES, CHARACTERS, COLOURS = 15, 1200, 8


class Mark(NamedTuple):
    start: int
    end: int
    style: str
    note: str


def worst_cases(study: Study, system: System) -> list[dict[str, Any]]:
    faults = list(map(study.metrics.fault, study.records, system.predictions))
    worst = nlargest(CASES, (index for index, fault in enumerate(faults) if fault), key=faults.__getitem__)
    inputs = [field.name for field in study.codec.fields() if not field.gold]
    return [{"number": index + 1} | _case(study.records[index], system.predictions[index], inputs) for index in worst]


def _case(record: Record, prediction: Record, inputs: Sequence[str]) -> dict[str, Any]:
    """Its `lines`, each a name and pieces of text."""
    if "spans" in prediction or "clusters" in prediction:
        sides = {"gold": _marks(record, prediction), "predicted": _marks(prediction, record)}
        places = {mark.start for mark in set(sides["gold"]) ^ set(sides["predicted"]) if mark.style == "wrong"}
        start = max(min(places, default=0) - CHARACTERS // 4, 0) * (len(record["text"]) > CHARACTERS)
        return {"lines": [(name, _pieces(record["text"], marks, start)) for name, marks in sides.items()]}
    texts = {name: record[name] for name in inputs if isinstance(record.get(name), str | list) and record[name]}
    lines = {name: text if isinstance(text, str) else " / ".join(text) for name, text in texts.items()}
    for name in ("label", "score"):
        if name in prediction:
            sure = "".join(f" ({odds:.0%})" for odds in sorted(prediction.get("probabilities", {}).values())[-1:])
            lines |= {"gold": _shown(record[name]), "predicted": _shown(prediction[name]) + sure}
    return {"lines": [(name, _pieces(text, [], 0)) for name, text in lines.items()]}


def _shown(value: Any) -> str:
    return "nothing" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _marks(row: Record, other: Record) -> list[Mark]:
    """Spans, marked by whether the other side has them too; or chains, each in a colour."""
    if row.get("spans") is not None and other.get("spans") is not None:
        theirs = {(span["start"], span["end"]): span["label"] for span in other["spans"]}
        marks = []
        for span in row["spans"]:
            place, label = (span["start"], span["end"]), span["label"] or ""
            agrees = place in theirs and (not label or (theirs[place] or label).casefold() == label.casefold())
            refers = f" \N{RIGHTWARDS ARROW} {span['refers_to']['text']}" if "refers_to" in span else ""
            marks.append(Mark(*place, "right" if agrees else "wrong", label + refers))
        return marks
    pairs = [[pair["antecedent"], pair["anaphor"]] for pair in row.get("pairs") or [] if pair["same"]]
    chains = [chain for chain in row.get("clusters") or pairs if len(chain) > 1]
    return [
        Mark(start, end, f"c{at % COLOURS}", str(at + 1)) for at, chain in enumerate(chains) for start, end in chain
    ]


def _pieces(text: str, marks: Sequence[Mark], start: int) -> list[tuple[str, str, str]]:
    """Stretches of the text, each with the style of its innermost mark and the notes of those that end there."""
    stop = min(start + CHARACTERS, len(text))
    marks = sorted((mark for mark in marks if mark.start < stop and mark.end > start), key=lambda m: m.end - m.start)
    edges = sorted({start, stop, *(edge for mark in marks for edge in mark[:2] if start < edge < stop)})
    pieces = [("\N{HORIZONTAL ELLIPSIS}", "", "")] * (start > 0)
    for left, right in pairwise(edges):
        over = [mark for mark in marks if mark.start <= left and right <= mark.end]
        notes = " ".join(mark.note for mark in over if mark.end == right)
        pieces.append((text[left:right], over[0].style if over else "", notes))
    return pieces + [("\N{HORIZONTAL ELLIPSIS}", "", "")] * (stop < len(text))
