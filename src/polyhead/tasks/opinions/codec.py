from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from polyhead.arrays import Array, Example
from polyhead.data.fields import Field, Record
from polyhead.data.spans import SPANS, as_spans
from polyhead.tasks.anaphora.codec import AnaphoraCodec
from polyhead.tasks.anaphora.rewriting import referents
from polyhead.tasks.codec import Codec
from polyhead.tasks.opinions.settings import OpinionsSettings
from polyhead.tasks.stages import Stages, Values
from polyhead.tasks.tagging.codec import NO_LABEL, TaggingCodec
from polyhead.text.tokenizer import Tokenizer

IMPLIED = Field("implied", as_spans, required=False, gold=True)
"""Stretches in which a pronoun stands for a target, with that target's name as their label. For scoring only."""


@dataclass
class OpinionsCodec(Codec):
    """A row may have the gold of either part, or of both. Both parts read the same windows."""

    kind = "opinions"
    training_fields = (*AnaphoraCodec.training_fields, replace(SPANS, required=False), IMPLIED)

    tagging: dict[str, Any]
    anaphora: dict[str, Any]

    @classmethod
    def fit(cls, settings: OpinionsSettings, records: Sequence[Record]) -> Self:
        tagger = TaggingCodec.fit(replace(settings, by_sentence=False), _tagged(records))
        return cls(asdict(tagger), asdict(AnaphoraCodec.fit(settings, records)))

    @cached_property
    def tagger(self) -> TaggingCodec:
        return TaggingCodec(**self.tagging)

    @cached_property
    def resolver(self) -> AnaphoraCodec:
        return AnaphoraCodec(**self.anaphora)

    def parts(self) -> dict[str, Codec]:
        return {".tagger": self.tagger, ".resolver": self.resolver}

    def imitate(self, prediction: Record) -> Record:
        """The resolver learns only from the targets that refer to something."""
        if not (gold := self.tagger.imitate(prediction)):
            return {}
        referring = [span for span in gold["spans"] if "refers_to" in span]
        return gold | {"pairs": [{"anaphor": span, "antecedent": span["refers_to"]} for span in referring]}

    def doubt(self, prediction: Record) -> float:
        return self.tagger.doubt(prediction)

    def tally(self, records: Sequence[Record]) -> str:
        tagged = _tagged(records)
        return "; ".join([self.resolver.tally(records)] + [self.tagger.tally(tagged)] * bool(tagged))

    def fields(self) -> Sequence[Field]:
        return (*self.resolver.fields(), SPANS, IMPLIED)

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        return self.resolver.texts(records, tokenizer)

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        examples = self.resolver.encode(records, tokenizer, gold)
        for record, example in zip(records, examples, strict=True) if gold else ():
            example.extras |= self.tagger.targets(example.notes, record.get("spans") or [])
            if record.get("spans") is None:
                example.extras["tags"] = np.full_like(example.extras["tags"], NO_LABEL)
        return examples

    def flow(self, stages: Stages, inputs: Values) -> Values:
        tagged = self.tagger.flow(stages.under("tagger"), inputs)
        return {**tagged, **self.resolver.flow(stages.under("resolver"), inputs)}

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        predictions = self.tagger.decode(examples, outputs)
        for example, found, chains in zip(examples, predictions, self.resolver.chains(examples, outputs), strict=True):
            text = example.notes.text
            names = referents(text, chains["clusters"])
            for span in found["spans"]:
                if name := names.get((span["start"], span["end"])):
                    span["refers_to"] = {"start": name[0], "end": name[1], "text": text[slice(*name)]}
        return predictions

    def empty(self, record: Record) -> Record:
        return self.tagger.empty(record)


def _tagged(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.get("spans") is not None]
