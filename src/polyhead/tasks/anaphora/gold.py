"""A record's gold mentions, each tied to one word of its own, and the training targets that follow."""

from typing import NamedTuple

import numpy as np

from polyhead.arrays import Array
from polyhead.data.chains import ENTITY, EVENT, Span
from polyhead.data.fields import Record
from polyhead.tasks.anaphora import pronouns
from polyhead.text.words import Words

KINDS = (None, ENTITY, EVENT)
NO_CHAIN, UNKNOWN = -1, -2
RARE_WEIGHT = 3
"""For the cases that data has few of: links to events, and an "it" that is no mention."""
NAME_WEIGHT = 0.5
"""For the links of a pair's candidates, which are only guessed from their spelling."""
_AFTER_HEAD = frozenset("of in on at to for from with by about who whom whose which that where , ( ; :".split())  # noqa: SIM905
_CONJUNCTIONS = frozenset(("and", "or", "&", "और", "व", "तथा", "एवं", "या"))


class GoldMention(NamedTuple):
    span: Span
    head: Span
    kind: str
    chain: int
    word: int | None
    """The word that stands for it in the model, if it has one left."""


def gold_mentions(record: Record, words: Words) -> list[GoldMention]:
    """In the order of their heads. Where the data gives no head, the word that stands for the mention is its head."""
    clusters = record.get("clusters") or []
    chains = {(start, end): number for number, cluster in enumerate(clusters) for start, end in cluster}
    described = {(mention["start"], mention["end"]): mention for mention in record.get("mentions") or []}
    for number, span in enumerate(described, len(clusters)):
        chains.setdefault(span, number)
    forms, taken, found = _forms(words), set[int](), []
    for span in sorted(chains, key=lambda span: span[1] - span[0]):  # an inner mention chooses first
        head, kind = (described[span]["head"], described[span]["kind"]) if span in described else (None, ENTITY)
        if (word := _stand_in(words, forms, span, head, taken)) is not None:
            taken.add(word)
            head = head or (int(words.starts[word]), int(words.ends[word]))
        found.append(GoldMention(span, (head[0], head[1]) if head else span, kind, chains[span], word))
    return sorted(found, key=lambda mention: (mention.head, mention.span))


def _forms(words: Words) -> list[str]:
    return [pronouns.plain(form) for form in words.forms()]


def _stand_in(words: Words, forms: list[str], span: Span, head: Span | None, taken: set[int]) -> int | None:
    """The head or, without one, the last word before any modifier that follows. A list has its "and"."""
    inside = range(*words.touched(*span))
    if head:
        core = range(*words.touched(*head))
    else:
        core = range(inside.start, next((word for word in inside[1:] if forms[word] in _AFTER_HEAD), inside.stop))
    best = [word for word in core if forms[word][0].isalnum()][-1:]
    others = sorted(inside, key=lambda word: (forms[word] not in _CONJUNCTIONS, not forms[word][0].isalnum(), -word))
    return next((word for word in [*best, *others] if word not in taken), None)


def targets(record: Record, words: Words) -> dict[str, Array]:
    """For each word: its `kinds`, the `edges` of its mention, its `chains`, and the `weights` of its link.

    `verbs` marks those that head no mention, and `after_event` the mentions that follow an event in their chain.
    """
    count = len(words.starts)
    gold = {
        "kinds": np.full(count, UNKNOWN),
        "edges": np.full((count, 2), UNKNOWN),
        "chains": np.full(count, NO_CHAIN),
        "weights": np.zeros(count, np.float32),
        "verbs": np.zeros(count, bool),
        "after_event": np.zeros(count, bool),
    }
    if record.get("clusters") is None:
        _mark_pairs(gold, record.get("pairs") or [], words)
        return gold
    forms = _forms(words)
    gold["kinds"][:] = KINDS.index(None)
    gold["weights"][:] = [RARE_WEIGHT if form == "it" else 1 for form in forms]
    latest: dict[int, str] = {}
    for mention in gold_mentions(record, words):
        before, latest[mention.chain] = latest.get(mention.chain), mention.kind
        if (word := mention.word) is not None:
            gold["weights"][word] = RARE_WEIGHT if before == EVENT else 1
            first, stop = words.touched(*mention.span)
            gold["kinds"][word], gold["chains"][word] = KINDS.index(mention.kind), mention.chain
            gold["edges"][word] = word - first, stop - 1 - word
            gold["after_event"][word] = before == EVENT
    for verb in record.get("verbs") or []:
        if (word := _stand_in(words, forms, verb, verb, set())) is not None:
            gold["verbs"][word] = gold["kinds"][word] == KINDS.index(None)
    return gold


def _mark_pairs(gold: dict[str, Array], pairs: list[Record], words: Words) -> None:
    """Each candidate's head and its repeats make a chain, which the anaphor joins if they are the same.

    The candidates' own links are learned too. Otherwise nothing teaches having no antecedent, and all names merge.
    Nothing is known of other third-person pronouns, so they are neither right nor wrong as antecedents.
    """
    forms = _forms(words)
    spelled, chains, weights = np.array(forms, object), gold["chains"], gold["weights"]
    chains[np.array([form in pronouns.THIRD_PERSON for form in forms], bool)] = UNKNOWN
    for pair in sorted(pairs, key=lambda pair: not pair["same"]):
        anaphor, antecedent = (_stand_in(words, forms, pair[role], None, set()) for role in ("anaphor", "antecedent"))
        if anaphor is None or antecedent is None:
            continue
        repeats = np.flatnonzero(spelled == forms[antecedent])
        if not pair["same"] and chains[antecedent] == chains[anaphor] >= 0:  # the right candidate's namesake
            chains[antecedent] = NO_CHAIN
            continue
        chains[repeats], weights[repeats] = repeats[0], NAME_WEIGHT
        if pair["same"]:
            chains[anaphor], weights[anaphor] = repeats[0], 1
