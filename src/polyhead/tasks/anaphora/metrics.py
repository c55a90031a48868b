from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from polyhead.arrays import Array
from polyhead.data.chains import ENTITY, EVENT, Span
from polyhead.data.fields import Record
from polyhead.errors import require
from polyhead.tasks.anaphora import pronouns
from polyhead.tasks.anaphora.gold import GoldMention, gold_mentions
from polyhead.tasks.anaphora.partitions import MEASURES, compare
from polyhead.tasks.metrics import Claim, Counts, Metrics, rates, stacked, totals
from polyhead.text.words import bare_words

PROTOCOLS = ("conll", "conll_exact", "conll_singletons", "conll_exact_singletons")
ACCURACIES = ("entity_pronouns", "event_pronouns", "given_event_pronouns", "non_referring")


class AnaphoraMetrics(Metrics):
    """Unless a name says otherwise, mentions match by their heads, and singletons are left out."""

    def names(self) -> list[str]:
        return [*PROTOCOLS, *MEASURES, *ACCURACIES, "pairs_f1"]

    def values(self, records: Sequence[Record], predictions: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        return [record.get("clusters") for record in records], [prediction["clusters"] for prediction in predictions]

    def counts(self, records: Sequence[Record], predictions: Sequence[Record]) -> Counts:
        counts = stacked(map(count, records, predictions))
        require(counts, "no row has clusters or pairs to score against. Name their column with data.columns.clusters.")
        return counts

    def summarise(self, counts: Counts, weights: Array) -> dict[str, Any]:
        """A score for which the data has no case is left out."""
        sums = totals(counts, weights)
        details: dict[str, Any] = {
            name: dict(zip(MEASURES, map(rates, sums[name]), strict=True)) for name in PROTOCOLS if name in sums
        }
        scores = {name: sum(each[measure]["f1"] for measure in MEASURES[:3]) / 3 for name, each in details.items()}
        scores |= {measure: each["f1"] for measure, each in details.get("conll", {}).items()}
        for name in ACCURACIES:
            if name in sums and sums[name][1]:
                right, cases = sums[name].tolist()
                scores[name], details[name] = right / cases, {"right": int(right), "of": int(cases)}
        if "pairs_f1" in sums:
            details["pairs_f1"] = rates(sums["pairs_f1"])
            scores["pairs_f1"] = details["pairs_f1"]["f1"]
        return scores | {"details": details}

    def claims(self, record: Record, prediction: Record) -> list[Claim]:
        """A link is right if both its ends are in one gold chain."""
        if record.get("clusters") is None or not prediction["links"]:
            return []
        gold = gold_mentions(record, bare_words(record["text"]))
        chain_of = {mention.span: mention.chain for mention in gold}
        found = {span: chain_of[own] for span, own in _match(gold, _heads(prediction)).items()}
        return [
            (link["confidence"], found.get(tuple(link["anaphor"]), -1) == found.get(tuple(link["antecedent"])))
            for link in prediction["links"]
        ]

    def fault(self, record: Record, prediction: Record) -> float:
        """Wrong links, and missing ones. With pairs alone, the pairs that are wrong."""
        if record.get("clusters") is None:
            right, wanted, _, offered = _count_pairs(record.get("pairs") or [], prediction, _heads(prediction))
            return wanted + offered - 2 * right
        right = sum(is_right for _, is_right in self.claims(record, prediction))
        return max(sum(len(chain) - 1 for chain in record["clusters"]) - right, 0) + len(prediction["links"]) - right


def _heads(prediction: Record) -> dict[Span, int]:
    return {(mention["start"], mention["end"]): mention["head"][0] for mention in prediction["mentions"]}


def count(record: Record, prediction: Record) -> dict[str, Array]:
    """One document's counts."""
    heads = _heads(prediction)
    counts = {"pairs_f1": _count_pairs(record["pairs"], prediction, heads)} if record.get("pairs") else {}
    if record.get("clusters") is None:
        return counts
    gold = gold_mentions(record, bare_words(record["text"]))
    chains = defaultdict(list)
    for mention in gold:
        chains[mention.chain].append(mention.span)
    clusters = [[(start, end) for start, end in cluster] for cluster in prediction["clusters"]]
    alone = sorted(heads.keys() - {span for cluster in clusters for span in cluster})
    for name in PROTOCOLS:
        key = [chain for chain in chains.values() if len(chain) > 1 or "singletons" in name]
        response = clusters + [[span] for span in alone if "singletons" in name]
        wanted = {span for chain in key for span in chain}
        offered = {span: heads[span] for cluster in response for span in cluster if "exact" not in name}
        matched = _match([mention for mention in gold if mention.span in wanted], offered)
        aligned: list[list[Hashable]] = [[matched.get(span, span) for span in cluster] for cluster in response]
        counts[name] = compare(key, aligned)
    return counts | _count_pronouns(record["text"], gold, prediction, _match(gold, heads))


def _match(gold: Sequence[GoldMention], heads: Mapping[Span, int]) -> dict[Span, Span]:
    """One to one, from predicted spans to gold ones: the same span or, failing that, the same head."""
    matched = {mention.span: mention.span for mention in gold if mention.span in heads}
    free = {head: span for span, head in heads.items() if span not in matched}
    for mention in gold:
        place = next((place for place in range(*mention.head) if place in free), None)
        if mention.span not in heads and place is not None:
            matched[free.pop(place)] = mention.span
    return matched


def _count_pronouns(
    text: str, gold: Sequence[GoldMention], prediction: Record, matched: Mapping[Span, Span]
) -> dict[str, Array]:
    """A pronoun's kind is that of the mention before it in its chain. Any member of the chain is a right antecedent."""
    chain_of = {mention.span: mention.chain for mention in gold}
    found = {span: chain_of[own] for span, own in matched.items()}
    links = {matched.get(tuple(link["anaphor"])): tuple(link["antecedent"]) for link in prediction["links"]}
    listed = {(pronoun["start"], pronoun["end"]): pronoun for pronoun in prediction["pronouns"]}
    counts = {name: np.zeros(2) for name in ACCURACIES}
    latest: dict[int, GoldMention] = {}
    for mention in gold:
        before, latest[mention.chain] = latest.get(mention.chain), mention
        if before and pronouns.plain(text[slice(*mention.span)]) in pronouns.THIRD_PERSON:
            is_right = found.get(links.get(mention.span, ())) == mention.chain
            counts[f"{EVENT if before.kind == EVENT else ENTITY}_pronouns"] += is_right, 1
            if before.kind == EVENT:
                guess = listed.get(mention.span, {}).get("if_event")
                hit = guess and _match([before], {(guess["start"], guess["end"]): guess["head"][0]})
                counts["given_event_pronouns"] += bool(hit), 1
    sizes = Counter[int | None](chain_of.values())
    for span, pronoun in listed.items():
        if sizes[chain_of.get(span)] < 2 and pronouns.plain(text[slice(*span)]) == "it":
            counts["non_referring"] += pronoun["kind"] is None, 1
    return counts


def _count_pairs(pairs: Sequence[Record], prediction: Record, heads: Mapping[Span, int]) -> Array:
    """GAP's measure. A pair is predicted if one cluster has a head inside each of its spans."""
    owners = {heads[start, end]: at for at, cluster in enumerate(prediction["clusters"]) for start, end in cluster}
    counts = np.zeros(4)
    for pair in pairs:
        late, early = ({owners[at] for at in range(*pair[role]) if at in owners} for role in ("anaphor", "antecedent"))
        is_predicted = bool(late & early)
        counts += is_predicted and pair["same"], pair["same"], is_predicted and pair["same"], is_predicted
    return counts
