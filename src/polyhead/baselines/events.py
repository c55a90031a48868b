"""The verb that a pronoun would refer to if it referred to an event, as in Mehla, Jangra and Karambir."""

import random
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import nltk
import numpy as np
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

from polyhead.baselines.decorate import Decorate, tree
from polyhead.baselines.english import Word, corpus, sentences
from polyhead.data.chains import EVENT
from polyhead.data.fields import Record
from polyhead.errors import require
from polyhead.tasks.anaphora import pronouns
from polyhead.tasks.anaphora.gold import gold_mentions
from polyhead.text.words import bare_words

AUXILIARIES = {"be", "is", "are", "was", "were", "been", "being", "am", "has", "have", "had", "do", "does", "did"}
BREAKS = {",", "that", "and", "but", "because", "कि", "और", "लेकिन", "तो"}
BUCKETS = 8


class Candidate(NamedTuple):
    verb: Word
    features: list[int]


def resolve(learner: Callable[[], Any] | None, train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """Each candidate is classified on its own, and the likeliest wins. With no learner, the nearest does."""
    model = learner and learner().fit(*_cases(train))
    predictions = []
    for record in records:
        found = list(_pronouns(record["text"]))
        rows = np.array([candidate.features for _, candidates in found for candidate in candidates])
        scores = iter(model.predict_proba(rows)[:, 1] if model is not None and len(rows) else np.zeros(len(rows)))
        listed = []
        for word, candidates in found:
            best = max(candidates, key=lambda _: next(scores), default=None)
            place = best and {"start": best.verb.start, "end": best.verb.end}
            event = place and place | {"head": list(place.values()), "kind": EVENT}
            listed.append({"start": word.start, "end": word.end, "kind": EVENT, "if_event": event})
        empty = {} if record["text"].strip() else {"empty": True}
        predictions.append(
            {"clusters": [], "links": [], "mentions": [], "pronouns": listed, "resolved": record["text"]} | empty
        )
    return predictions


def _cases(records: Sequence[Record]) -> tuple[Any, Any]:
    """The candidates of each pronoun that follows an event in its chain."""
    rows, labels = [], []
    for record in records:
        mentions, latest, wanted = gold_mentions(record, bare_words(record["text"])), dict[int, Any](), {}
        for mention in mentions:
            if (before := latest.get(mention.chain)) and before.kind == EVENT:
                wanted[mention.span] = range(*before.head)
            latest[mention.chain] = mention
        for word, candidates in _pronouns(record["text"]) if wanted else ():
            if head := wanted.get((word.start, word.end)):
                rows += [candidate.features for candidate in candidates]
                labels += [candidate.verb.start in head for candidate in candidates]
    require(len(set(labels)) == 2, "the training data has too few pronouns that refer to events.")
    return np.array(rows), np.array(labels)


def _pronouns(text: str) -> Iterator[tuple[Word, list[Candidate]]]:
    """Each pronoun, and the verb groups before it in its own sentence and the previous one, nearest first."""
    earlier: list[Word] = []
    for sentence in _tagged(text):
        words = earlier + sentence
        verbs = [at for at in range(len(words)) if _heads_a_group(words, at)]
        for at, word in enumerate(sentence, len(earlier)):
            if pronouns.plain(word.form) in pronouns.THIRD_PERSON:
                before = [verb for verb in reversed(verbs) if verb < at]
                yield (
                    word,
                    [Candidate(words[v], _features(words, at, v, rank, len(earlier))) for rank, v in enumerate(before)],
                )
        earlier = sentence


def _features(words: list[Word], pronoun: int, verb: int, rank: int, opening: int) -> list[int]:
    after = [word.form for word in words[verb + 1 : pronoun]]
    named = (words[verb].tag, words[pronoun].form, "".join(after[:1]))
    return [
        *(
            rank,
            min(pronoun - verb, 40),
            verb >= opening,
            min(pronoun - opening, 20),
            sum(form in BREAKS for form in after),
        ),
        *(words[verb].tag in ("VFM", "VBD", "VBZ", "VBP"), bool(BREAKS.intersection(after[:3]))),
        *(zlib.crc32(name.encode()) % BUCKETS == bucket for name in named for bucket in range(BUCKETS)),
    ]


def _heads_a_group(words: list[Word], at: int) -> bool:
    """Hindi's auxiliaries follow the main verb, and English's come before it."""
    if not words[at].tag.startswith("V"):
        return False
    if words[at].form.isascii():
        return words[at].form not in AUXILIARIES or not any(word.tag[0] == "V" for word in words[at + 1 : at + 3])
    return not (at and words[at - 1].tag.startswith("V"))


def _tagged(text: str) -> list[list[Word]]:
    return sentences(text, _hindi_tagger() if 2 * len(re.findall(r"[\u0900-\u097f]", text)) > len(text) else None)


@cache
def _hindi_tagger() -> Any:
    """Trained on the 540 tagged sentences that NLTK has."""
    tagger, state = nltk.PerceptronTagger(load=False), random.getstate()
    random.seed(0)  # it shuffles with the global generator
    tagger.train([[pair for pair in own if all(pair)] for own in corpus("indian").tagged_sents("hindi.pos")])
    random.setstate(state)
    return tagger


_LEARNERS = {
    "nearest": None,
    "tree": tree,
    "bagging": lambda: BaggingClassifier(tree(), 50, random_state=0),
    "forest": lambda: RandomForestClassifier(min_samples_leaf=2, random_state=0),
    "subspace": lambda: BaggingClassifier(tree(), 50, max_features=0.5, bootstrap=False, random_state=0),
    "decorate": Decorate,
}
METHODS = {name: (partial(resolve, learner), learner is not None) for name, learner in _LEARNERS.items()}
