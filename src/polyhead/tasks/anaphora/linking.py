"""From one text's scored candidates to its mentions, links and clusters."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from polyhead.arrays import Array, softmax
from polyhead.data.chains import ENTITY, EVENT, distinct
from polyhead.data.fields import Record
from polyhead.tasks.anaphora import pronouns
from polyhead.tasks.anaphora.gold import KINDS
from polyhead.text.words import Words

IMPOSSIBLE = -1e4
"""The score of an antecedent that only fills a place."""
NEGLIGIBLE = 0.005
ALONE_WEIGHT = 0.7
"""How likely a chain must be, next to having no antecedent. Chosen on GUM's dev set."""


class Candidates(NamedTuple):
    """The words that may head a mention."""

    words: Array  # (candidates,)
    kinds: Array  # (candidates, kinds), as logits
    edges: Array  # (candidates, 2): how many words it takes in before and after its head
    antecedents: Array  # (candidates, few): earlier candidates
    scores: Array  # (candidates, few), where having no antecedent scores 0


class Link(NamedTuple):
    antecedent: int
    confidence: float


def resolve(words: Words, candidates: Candidates) -> Record:
    heads, odds = candidates.words, softmax(candidates.kinds)
    starts, ends = words.starts[heads - candidates.edges[:, 0]], words.ends[heads + candidates.edges[:, 1]]
    spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
    head_spans = np.stack([words.starts[heads], words.ends[heads]], 1).tolist()
    is_event = odds[:, KINDS.index(EVENT)] > odds[:, KINDS.index(ENTITY)]
    doubt = odds[:, KINDS.index(None)]
    likeliest = {spans[index]: index for index in np.argsort(-doubt, kind="stable").tolist()}
    same = [likeliest[span] for span in spans]  # two heads may claim one span
    links, chains = _link(candidates, same)

    found = {*links, *(link.antecedent for link in links.values()), *(same[i] for i in np.flatnonzero(doubt < 0.5))}
    kinds = [EVENT if event else ENTITY for event in is_event]
    referents = list(kinds)
    for index, link in links.items():
        referents[index] = referents[link.antecedent]
    clusters = defaultdict(list)
    for index in found:
        clusters[chains[index]].append(spans[index])

    forms = [pronouns.plain(words.text[start:end]) for start, end in head_spans]

    def mention(index: int) -> Record:
        return {"start": spans[index][0], "end": spans[index][1], "head": head_spans[index], "kind": kinds[index]}

    def pronoun(index: int) -> Record:
        scores, earlier = candidates.scores[index], candidates.antecedents[index]
        events = np.flatnonzero(scores > IMPOSSIBLE / 2)
        events = events[is_event[earlier[events]]]
        return {
            "start": head_spans[index][0],
            "end": head_spans[index][1],
            "kind": referents[index] if forms[index] != "it" or len(clusters.get(chains[index], ())) > 1 else None,
            "if_event": mention(earlier[events[scores[events].argmax()]]) if len(events) else None,
        }

    return {
        "clusters": distinct(cluster for cluster in clusters.values() if len(cluster) > 1),
        "links": [
            {"anaphor": list(spans[i]), "antecedent": list(spans[j]), "kind": referents[i], "confidence": confidence}
            for i, (j, confidence) in links.items()
        ],
        "mentions": [mention(index) for index in sorted(found)],
        "pronouns": [
            pronoun(index)
            for index, form in enumerate(forms)
            if form in pronouns.THIRD_PERSON and (index in found or form == "it")
        ],
    }


def _link(candidates: Candidates, same: list[int]) -> tuple[dict[int, Link], list[int]]:
    """The links, and each candidate's chain.

    From left to right, a candidate joins the chain whose members together are likelier than having no antecedent.
    """
    odds = softmax(np.pad(candidates.scores, ((0, 0), (1, 0))))
    links, chains = {}, list(range(len(same)))
    for index in np.flatnonzero(odds[:, 0] < 0.9).tolist():
        likely = np.flatnonzero(odds[index, 1:] > NEGLIGIBLE)
        earlier = (same[other] for other in candidates.antecedents[index, likely].tolist())
        options = [pair for pair in zip(odds[index, 1 + likely].tolist(), earlier, strict=True) if pair[1] < index]
        totals: defaultdict[int, float] = defaultdict(float)
        for odd, other in options:
            totals[chains[other]] += odd
        best = max(totals, key=totals.__getitem__, default=None)
        if same[index] == index and best is not None and totals[best] > ALONE_WEIGHT * odds[index, 0]:
            chains[index] = best
            links[index] = Link(max(pair for pair in options if chains[pair[1]] == best)[1], round(totals[best], 6))
    return links, chains
