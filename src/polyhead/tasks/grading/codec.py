from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle
from random import Random
from typing import NamedTuple, Self

import numpy as np

from polyhead.arrays import Array, Example, Window, cut
from polyhead.data.fields import Field, Record
from polyhead.errors import require
from polyhead.tasks.codec import Codec
from polyhead.tasks.grading import coverage
from polyhead.tasks.grading.cues import Cues, Wording
from polyhead.tasks.grading.decoys import Decoys
from polyhead.tasks.grading.fields import ANSWER, MAX_SCORE, MIN_SCORE, QUESTION, REFERENCE, SCORE
from polyhead.tasks.grading.scales import Scales, fit_emphases, fit_scales, key_of, scale_of
from polyhead.tasks.grading.settings import GradingSettings
from polyhead.tasks.scales import Scale, tally_scores
from polyhead.text.english import is_content, stem
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.words import Words, split_words

TELLING, ASKED, FUNCTION = ROLES = range(3)
"""A word is content of its own, content that the question has too, or a function word or punctuation."""

PROMPT_TOKENS = 64
ENOUGH_FOR_DECOYS = 100
"""Decoys would swamp fewer answers, and the gate would learn to shut on real ones. The cues still guard it."""


class Marked(NamedTuple):
    words: Words
    roles: Array  # (words,)

    @classmethod
    def of(cls, words: Words, question: Wording) -> Self:
        asked = question.negated
        roles = [FUNCTION if not is_content(f) else ASKED if stem(f) in asked else TELLING for f in words.forms()]
        return cls(words, np.array(roles, np.int64))

    def token_roles(self) -> Array:
        return self.roles.repeat(np.diff(self.words.firsts, append=len(self.words.ids)))


class Notes(NamedTuple):
    scale: Scale
    references: list[Marked]


@dataclass
class GradingCodec(Codec):
    """An example has one pair for each reference: its tokens and the answer's. An essay is a pair with no reference."""

    kind = "grading"
    training_fields = (ANSWER, REFERENCE, QUESTION, MIN_SCORE, MAX_SCORE, SCORE)
    related_by = QUESTION.name

    scales: Scales
    references: str
    """Whether training had them `always`, `sometimes` or `never`."""
    decoys: float
    emphases: dict[str, float] = field(default_factory=dict)
    """For essays: by question, how much an error counts in training."""

    @classmethod
    def fit(cls, settings: GradingSettings, records: Sequence[Record]) -> Self:
        have = [bool(record.get("reference")) for record in records if record["answer"]]
        references = "never" if not any(have) else "always" if all(have) else "sometimes"
        scales = fit_scales(records)
        return cls(scales, references, settings.decoys, fit_emphases(records, scales) if references == "never" else {})

    def tally(self, records: Sequence[Record]) -> str:
        return f"{len({record.get('question') for record in records}):,} questions, {tally_scores(records)}"

    def fields(self) -> Sequence[Field]:
        def gradable(record: Record) -> str:
            scale_of(record, self.scales)
            needs_reference = self.references == "always" and record["answer"]
            require(
                record.get("reference") or not needs_reference, "this model needs a reference, and the row has none."
            )
            return record["answer"]

        reference = [replace(REFERENCE, required=self.references == "always")] * (self.references != "never")
        return [replace(ANSWER, settle=gradable), *reference, QUESTION, MIN_SCORE, MAX_SCORE, SCORE]

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        return [(record["answer"], *(record.get("reference") or [])) for record in records]

    def augment(self, records: Sequence[Record], rng: Random) -> list[Record]:
        usable = [record for record in records if record.get("reference") and record["answer"]]
        if len(usable) < ENOUGH_FOR_DECOYS or not self.decoys:
            return []
        return Decoys(usable, [self._share(record) for record in usable], rng).make(int(self.decoys * len(usable)))

    def doubt(self, prediction: Record) -> float:
        return Scale(min(low for low, _ in self.scales.values()), prediction["max_score"]).doubt(prediction["score"])

    def probes(self, texts: Sequence[str]) -> list[Record]:
        counts = cycle({"never": [0], "always": [1, 2], "sometimes": [1, 0, 2]}[self.references])
        scale = {"min_score": 0.0, "max_score": 1.0}
        return [{"answer": text, "reference": list(texts[: next(counts)]), **scale} for text in texts]

    def _share(self, record: Record) -> float:
        return scale_of(record, self.scales).share(record["score"])

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        questions = [record.get("question") or "" for record in records]
        by_record = self.texts(records, tokenizer)
        texts = list({*questions, *chain.from_iterable(by_record)})
        words = dict(zip(texts, split_words(texts, tokenizer), strict=True))
        compared = {*questions, *chain.from_iterable(given for given in by_record if len(given) > 1)}
        wordings = {text: Wording.of(words[text]) for text in compared}
        examples = []
        for record, question, given in zip(records, questions, by_record, strict=True):
            answer, *references = (Marked.of(words[text], wordings[question]) for text in given)
            example = _example(answer, references, words[question], tokenizer)
            cues = [Cues.of(wordings[given[0]], wordings[text], wordings[question]) for text in given[1:]]
            example.extras["cues"] = np.array(cues or [Cues(0, 0, 0, 0)], np.float32)
            example.notes = Notes(scale_of(record, self.scales), references)
            if gold:
                share = record["share"] if "share" in record else self._share(record)
                example.extras |= {"share": np.array([share or 0], np.float32), "decoy": np.array([share is None])}
                example.extras["emphasis"] = np.array([self.emphases.get(key_of(question), 1)], np.float32)
            examples.append(example)
        return examples

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        shares = cut(outputs["shares"], [max(len(example.notes.references), 1) for example in examples])
        matches = iter(cut(outputs["matches"], [len(w.ids) for e in examples for w, _ in e.notes.references]))
        predictions = []
        for example, by_reference in zip(examples, shares, strict=True):
            scale, references = example.notes
            best, own = int(by_reference.argmax()), [next(matches) for _ in references]
            predictions.append({"score": scale.score(by_reference[best]), "max_score": scale.high})
            if references:
                words, roles = references[best]
                telling = roles == roles.min(initial=FUNCTION)
                predictions[-1] |= {"reference": best, **coverage.parts(words, own[best], telling)}
        return predictions

    def empty(self, record: Record) -> Record:
        scale = scale_of(record, self.scales)
        return {"score": scale.low, "max_score": scale.high, "empty": True}


def _example(answer: Marked, references: list[Marked], question: Words, tokenizer: Tokenizer) -> Example:
    """An answer and its reference are read apart, so that neither colours the other's vectors."""
    if not answer.words.ids:
        return Example([], np.empty(0, np.int64))
    # With no reference, the question tells the model which prompt the essay is on.
    prompt = [question.ids[:PROMPT_TOKENS]] if question.ids and not references else []
    pairs = [[reference, answer] for reference in references] or [[answer]]
    windows: list[Window] = []
    reads, sides, roles = [], [], []
    for text in chain.from_iterable(pairs):
        layout = tokenizer.layout(*prompt, text.words.ids)
        reads.append(layout.places[-1] + sum(len(window.ids) for window in windows))
        sides.append(np.full(len(text.words.ids), text is not answer))
        roles.append(text.token_roles())
        windows += layout.windows
    extras = {
        "roles": np.concatenate(roles),
        "pair_reads": np.array([sum(len(text.words.ids) for text in pair) for pair in pairs]),
        "pair_counts": np.array([len(pairs)]),
    }
    in_reference = np.concatenate(sides)
    pointers = {"references": np.flatnonzero(in_reference), "answers": np.flatnonzero(~in_reference)}
    return Example(windows, np.concatenate(reads), extras, pointers=pointers)
