from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, Self

import numpy as np

from polyhead.arrays import Array, Example, Window, cut
from polyhead.data.fields import Field, Record, fold
from polyhead.errors import require
from polyhead.tasks.codec import Codec
from polyhead.tasks.grading import coverage
from polyhead.tasks.grading.decoys import Decoys
from polyhead.tasks.grading.english import is_content
from polyhead.tasks.grading.fields import ANSWER, MAX_SCORE, MIN_SCORE, QUESTION, REFERENCE, SCORE
from polyhead.tasks.grading.scales import Scales, fit_scales, scale_of
from polyhead.tasks.grading.settings import GradingSettings
from polyhead.tasks.scales import Scale, tally_scores
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.words import Words, split_words

TELLING, ASKED, FUNCTION = ROLES = range(3)
"""A word is content of its own, content that the question has too, or a function word or punctuation."""
STEM = 5


class Notes(NamedTuple):
    scale: Scale
    references: list[tuple[Words, Array]]
    """With the role of each word."""


@dataclass
class GradingCodec(Codec):
    """An example has one pair for each reference: its tokens and the answer's. An essay is a pair with no reference."""

    kind = "grading"
    training_fields = (ANSWER, REFERENCE, QUESTION, MIN_SCORE, MAX_SCORE, SCORE)

    scales: Scales
    references: str
    """Whether training had them `always`, `sometimes` or `never`."""
    decoys: float
    joint: bool

    @classmethod
    def fit(cls, settings: GradingSettings, records: Sequence[Record]) -> Self:
        have = [bool(record.get("reference")) for record in records if record["answer"]]
        references = "never" if not any(have) else "always" if all(have) else "sometimes"
        return cls(fit_scales(records), references, settings.decoys, settings.joint)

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
        if not (usable and self.decoys):
            return []
        return Decoys(usable, [self._share(record) for record in usable], rng).make(int(self.decoys * len(usable)))

    def _share(self, record: Record) -> float:
        return scale_of(record, self.scales).share(record["score"])

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        questions = [record.get("question") or "" for record in records]
        texts = list({*questions, *(text for texts in self.texts(records, tokenizer) for text in texts)})
        words = dict(zip(texts, split_words(texts, tokenizer), strict=True))
        asked = {question: {fold(form)[:STEM] for form in words[question].forms()} for question in set(questions)}
        examples = []
        for record, question in zip(records, questions, strict=True):
            given = (record["answer"], *(record.get("reference") or []))
            answer, *references = ((words[text], _roles(words[text], asked[question])) for text in given)
            example = self._example(answer, references, words[question], tokenizer)
            example.notes = Notes(scale_of(record, self.scales), references)
            if gold:
                share = record["share"] if "share" in record else self._share(record)
                example.extras |= {"share": np.array([share or 0], np.float32), "decoy": np.array([share is None])}
            examples.append(example)
        return examples

    def _example(
        self, answer: tuple[Words, Array], references: list[tuple[Words, Array]], question: Words, tokenizer: Tokenizer
    ) -> Example:
        if not answer[0].ids:
            return Example([], np.empty(0, np.int64))
        windows: list[Window] = []
        reads, sides, roles, sizes = [], [], [], []
        for reference in references or [None]:
            if reference is None:  # the question tells the model which prompt the essay is on
                layouts = [tokenizer.layout(*[question.ids[:64]] * bool(question.ids), answer[0].ids)]
            elif self.joint:
                layouts = [tokenizer.layout(reference[0].ids, answer[0].ids)]
            else:
                layouts = [tokenizer.layout(reference[0].ids), tokenizer.layout(answer[0].ids)]
            places = []
            for layout in layouts:
                places += [place + sum(len(window.ids) for window in windows) for place in layout.places]
                windows += layout.windows
            texts = [reference, answer] if reference else [answer]
            places = np.concatenate(places[-len(texts) :])
            order = places.argsort()
            reads.append(places[order])
            sides.append((np.arange(len(places)) < len(places) - len(answer[0].ids))[order])
            roles.append(np.concatenate([r.repeat(np.diff(w.firsts, append=len(w.ids))) for w, r in texts])[order])
            sizes.append(len(places))
        extras = {
            "in_reference": np.concatenate(sides),
            "roles": np.concatenate(roles),
            "pair_reads": np.array(sizes),
            "pair_counts": np.array([len(sizes)]),
        }
        return Example(windows, np.concatenate(reads), extras)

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


def _roles(words: Words, asked: set[str]) -> Array:
    """Words count as the same if they start alike."""
    roles = [
        FUNCTION if not is_content(f) else ASKED if f.casefold()[:STEM] in asked else TELLING for f in words.forms()
    ]
    return np.array(roles, np.int64)
