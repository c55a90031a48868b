import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from polyhead.arrays import Array, Example
from polyhead.data.chains import CLUSTERS, DOCUMENT, MENTIONS, PAIRS, VERBS
from polyhead.data.fields import Field, Record
from polyhead.errors import require
from polyhead.tasks.anaphora import pronouns
from polyhead.tasks.anaphora.flow import flow
from polyhead.tasks.anaphora.gold import targets
from polyhead.tasks.anaphora.linking import Candidates, resolve
from polyhead.tasks.anaphora.rewriting import rewrite
from polyhead.tasks.anaphora.settings import AnaphoraSettings
from polyhead.tasks.codec import Codec
from polyhead.tasks.stages import Stages, Values
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.words import Words, split_words

SHAPES = 5
STEM_LETTERS = 5
NO_LINK_DOUBT = 0.1


@dataclass
class AnaphoraCodec(Codec):
    kind = "anaphora"
    training_fields: ClassVar[Sequence[Field]] = (DOCUMENT, CLUSTERS, MENTIONS, PAIRS, VERBS)

    hidden: int
    antecedents: int
    reach: int
    pronouns: str
    """Those that have a vector of their own in the head, with spaces between them."""
    verbs: bool = False
    """Whether most training texts with clusters named their verbs."""

    @classmethod
    def fit(cls, settings: AnaphoraSettings, records: Sequence[Record]) -> Self:
        require(
            any(record.get("clusters") for record in records),
            "no training row has clusters, and only they teach what a mention is. Name their column with "
            "data.columns.clusters=NAME, or add a corpus that has them with data.extra='[corpus:gum:train]'.",
        )
        named = [bool(record.get(VERBS.name)) for record in records if record.get("clusters")]
        verbs = 2 * sum(named) > len(named)
        return cls(settings.hidden, settings.antecedents, settings.reach, " ".join(sorted(pronouns.ALL)), verbs)

    @cached_property
    def pronoun_ids(self) -> dict[str, int]:
        """Other words have 0."""
        return {form: number for number, form in enumerate(self.pronouns.split(), 1)}

    def doubt(self, prediction: Record) -> float:
        doubts = [1 - link["confidence"] for link in prediction["links"]]
        return max(sum(doubts) / len(doubts), 0) if doubts else NO_LINK_DOUBT

    def tally(self, records: Sequence[Record]) -> str:
        sizes = [len(cluster) for record in records for cluster in record.get("clusters") or []]
        pairs = sum(len(record.get("pairs") or []) for record in records)
        chains = f"{sum(sizes):,} mentions, {sum(size > 1 for size in sizes):,} chains"
        return ", ".join([chains] * bool(sizes or not pairs) + [f"{pairs:,} pairs"] * bool(pairs))

    def fields(self) -> Sequence[Field]:
        return self.training_fields

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        return [(record["text"],) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        examples = []
        for record, words in zip(records, split_words([record["text"] for record in records], tokenizer), strict=True):
            extras = self._features(words) | (targets(record, words) if gold else {})
            examples.append(Example(*words.windows(tokenizer), extras, len(words.starts), words))
        return examples

    def _features(self, words: Words) -> dict[str, Array]:
        """What a small or uncased encoder is slow to learn, or cannot see across windows."""
        forms = words.forms()
        known = {form: self._describe(form) for form in set(forms)}
        columns = np.array([known[form] for form in forms], np.int64).reshape(-1, 4).T
        sentences = np.searchsorted(words.sentences(), np.arange(len(forms)), side="right")
        return dict(zip(("forms", "stems", "shapes", "pronouns"), columns, strict=True)) | {"sentences": sentences}

    def _describe(self, form: str) -> tuple[int, int, int, int]:
        plain = pronouns.plain(form)
        stem = (plain.removesuffix("s") if len(plain) > 3 else plain)[:STEM_LETTERS]
        shape = [form.isupper(), form[0].isupper(), form[0].isdigit(), form[0].isalpha(), True].index(True)
        return zlib.crc32(plain.encode()), zlib.crc32(stem.encode()), shape, self.pronoun_ids.get(plain, 0)

    def flow(self, stages: Stages, inputs: Values) -> Values:
        return flow(stages, inputs, self.reach, self.antecedents)

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        pairs = zip(examples, self.chains(examples, outputs), strict=True)
        return [found | {"resolved": rewrite(example.notes.text, found)} for example, found in pairs]

    def chains(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        """The predictions, without the rewritten text."""
        predictions, first_word = [], 0
        for example in examples:
            start, stop = outputs["kept"].searchsorted([first_word, first_word + len(example.reads)])
            kept = outputs["kept"][start:stop]
            candidates = Candidates(
                words=kept - first_word,
                kinds=outputs["kinds"][kept],
                edges=outputs["edges"][start:stop].argmax(2),
                antecedents=outputs["antecedents"][start:stop] - start,
                scores=outputs["scores"][start:stop],
            )
            predictions.append(resolve(example.notes, candidates))
            first_word += len(example.reads)
        return predictions

    def empty(self, record: Record) -> Record:
        return {"clusters": [], "links": [], "mentions": [], "pronouns": [], "resolved": record["text"], "empty": True}
