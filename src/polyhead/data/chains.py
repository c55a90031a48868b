"""Gold anaphora: clusters of spans, the mentions' heads and kinds, and single pairs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from polyhead.data.fields import Field, Record, as_string, as_text, fold
from polyhead.data.spans import as_list, as_offsets, trimmed
from polyhead.errors import PolyheadError, require

Span = tuple[int, int]
ENTITY, EVENT = "entity", "event"


def _span(item: Any, shape: str) -> list[int]:
    match item:
        case [start, end] | {"start": start, "end": end}:
            return list(as_offsets(start, end))
    raise PolyheadError(f"{shape}.")


def _each(shape: str, parse: Callable[[Any, str], Any]) -> Callable[[Any], list[Any] | None]:
    """A missing value means that this was not labelled. An empty list means that there is none."""
    return lambda value: None if value is None or value == "" else [parse(one, shape) for one in as_list(value, shape)]


def _cluster(item: Any, shape: str) -> list[list[int]]:
    require(isinstance(item, list | tuple), f"{shape}.")
    return [_span(span, shape) for span in item]


def _mention(item: Any, shape: str) -> Record:
    require(isinstance(item, dict), f"{shape}.")
    (start, end), kind = _span(item, shape), fold(item.get("kind") or ENTITY)
    head = _span(item["head"], shape) if item.get("head") else None
    require(kind in (ENTITY, EVENT), f"a mention's kind is {ENTITY} or {EVENT}, not '{kind}'.")
    require(not head or start <= head[0] < head[1] <= end, f"the head {head} is not inside [{start}, {end}].")
    return {"start": start, "end": end, "head": head, "kind": kind}


def _pair(item: Any, shape: str) -> Record:
    require(isinstance(item, dict) and item.get("same", True) in (True, False), f"{shape}.")
    spans = {role: _span(item.get(role), shape) for role in ("anaphor", "antecedent")}
    return spans | {"same": bool(item.get("same", True))}


def _fitted_clusters(record: Record) -> list[list[list[int]]] | None:
    if record["clusters"] is None:
        return None
    return distinct([trimmed(record["text"], *span) for span in cluster] for cluster in record["clusters"])


def _fitted_mentions(record: Record) -> list[Record] | None:
    for mention in record["mentions"] or []:
        mention["start"], mention["end"] = trimmed(record["text"], mention["start"], mention["end"])
    return record["mentions"]


def _fitted_pairs(record: Record) -> list[Record] | None:
    for pair in record["pairs"] or []:
        pair.update({role: list(trimmed(record["text"], *pair[role])) for role in ("anaphor", "antecedent")})
    return record["pairs"]


def _fitted_verbs(record: Record) -> list[list[int]]:
    return [list(trimmed(record["text"], *span)) for span in record["verbs"] or []]


def distinct(clusters: Iterable[Iterable[Span]]) -> list[list[list[int]]]:
    """In the text's order. A span that stands twice stays in the first cluster, as in the reference scorer."""
    owners: dict[Span, int] = {}
    for number, cluster in enumerate(clusters):
        for span in cluster:
            owners.setdefault(span, number)
    members: dict[int, list[list[int]]] = {}
    for span in sorted(owners, key=lambda span: (span[0], -span[1])):
        members.setdefault(owners[span], []).append(list(span))
    return list(members.values())


DOCUMENT = Field("text", as_string, whole=True)
CLUSTERS = Field(
    "clusters",
    _each("expected clusters of spans such as [[[0, 4], [12, 15]]]", _cluster),
    required=False,
    gold=True,
    settle=_fitted_clusters,
)
MENTIONS = Field(
    "mentions",
    _each('expected mentions such as [{"start": 0, "end": 16, "head": [10, 16], "kind": "event"}]', _mention),
    required=False,
    gold=True,
    settle=_fitted_mentions,
)
PAIRS = Field(
    "pairs",
    _each('expected pairs such as [{"anaphor": [12, 15], "antecedent": [0, 4], "same": true}]', _pair),
    required=False,
    gold=True,
    settle=_fitted_pairs,
)
VERBS = Field(
    "verbs",
    _each("expected verbs such as [[10, 16]]", _span),
    required=False,
    gold=True,
    settle=_fitted_verbs,
)


@dataclass
class Mention:
    """As a file format gives it."""

    chain: str
    start: int
    end: int
    head: Span | None = None
    kind: str = ENTITY


def document(text: str, mentions: Iterable[Mention], verbs: Iterable[Span] = ()) -> Record:
    """The row for a text and its mentions. Those without words, such as dropped subjects, are left out."""
    kept = [mention for mention in mentions if text[mention.start : mention.end].strip()]
    chains: dict[str, list[Span]] = {}
    for mention in kept:
        chains.setdefault(mention.chain, []).append((mention.start, mention.end))
    described = [{"start": m.start, "end": m.end, "head": m.head and list(m.head), "kind": m.kind} for m in kept]
    tagged = [[start, end] for start, end in verbs if text[start:end].strip()]
    row = {"text": text, "clusters": distinct(chains.values()), "mentions": described}
    return row | ({VERBS.name: tagged} if tagged else {})


def from_gap(row: Mapping[str, Any]) -> Record:
    """A row of GAP with its two candidates as pairs. Any other row comes back as it is."""
    cells = {re.sub("[_ ]", "-", fold(name)): value for name, value in row.items()}
    if not cells.keys() >= {"pronoun", "pronoun-offset", "a", "a-offset", "a-coref", "b", "b-offset", "b-coref"}:
        return dict(row)

    def span(name: str) -> list[int]:
        words, offset = as_string(cells[name]).strip(), as_text(cells[f"{name}-offset"])
        require(re.fullmatch(r"\d{1,9}(\.0)?", offset), f"{name}-offset is a whole number from 0, not '{offset[:40]}'.")
        start = int(float(offset))
        require(as_string(cells.get("text")).startswith(words, start), f"the text does not have '{words}' at {start}.")
        return [start, start + len(words)]

    answers = {name: fold(cells[f"{name}-coref"]) for name in "ab"}
    require(set(answers.values()) <= {"true", "false"}, "A-coref and B-coref are TRUE or FALSE.")
    pairs = [{"anaphor": span("pronoun"), "antecedent": span(name), "same": answers[name] == "true"} for name in "ab"]
    return {**row, "pairs": pairs}
