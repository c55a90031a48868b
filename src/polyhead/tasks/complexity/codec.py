from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from polyhead.arrays import Array, Example
from polyhead.data.fields import Field, Record, as_name, as_number, as_text, fold
from polyhead.errors import require
from polyhead.tasks.codec import Codec
from polyhead.tasks.complexity.settings import ComplexitySettings
from polyhead.tasks.labels import Labels, count_classes, label_doubt, tally_labels
from polyhead.tasks.scales import Scale, tally_scores
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.words import Words, split_words

TEXT = Field("text", as_text)
LABEL = Field("label", as_name, required=False, gold=True)
SCORE = Field("score", as_number, required=False, gold=True)
UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"


@dataclass
class ComplexityCodec(Codec):
    """It has either `labels` or a `scale`."""

    kind = "complexity"
    training_fields = (TEXT, LABEL, SCORE)

    labels: list[str]
    scale: list[float]
    hidden: int
    tags: list[str]
    """The parts of speech that the head is told of, if any."""

    @classmethod
    def fit(cls, settings: ComplexitySettings, records: Sequence[Record]) -> Self:
        wanted = [settings.gold.value] if settings.gold else [LABEL.name, SCORE.name]
        found = [name for name in wanted if all(record.get(name) is not None for record in records)]
        require(
            found, f"each row needs a {' or each a '.join(wanted)}. Name the column with data.columns.{wanted[0]}=NAME."
        )
        require(len(found) == 1, "the data has both label and score. Choose with task.gold=label or task.gold=score.")
        tags = UNIVERSAL_TAGS.split() if settings.tagger else []
        gold = [record[found[0]] for record in records]
        if found == [LABEL.name]:
            return cls(list(count_classes(gold)), [], settings.hidden, tags)
        require(min(gold) < max(gold), f"training needs different scores, and all are {gold[0]:g}.")
        return cls([], [min(gold), max(gold)], settings.hidden, tags)

    @cached_property
    def classes(self) -> Labels:
        return Labels(self.labels)

    @property
    def has_helper(self) -> bool:
        return bool(self.tags)

    def doubt(self, prediction: Record) -> float:
        return label_doubt(prediction) if self.labels else Scale(*self.scale).doubt(prediction["score"])

    def stratum(self, record: Record) -> str:
        return fold(record["label"]) if self.labels else ""

    def tally(self, records: Sequence[Record]) -> str:
        return tally_labels(record["label"] for record in records) if self.labels else tally_scores(records)

    def fields(self) -> Sequence[Field]:
        return [TEXT, replace(replace(LABEL, parse=self.classes.parse) if self.labels else SCORE, required=True)]

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        return [(record["text"],) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        examples = []
        for record, words in zip(records, split_words([record["text"] for record in records], tokenizer), strict=True):
            example = Example(*words.windows(tokenizer), {"tags": self._tags(words, record)})
            if gold and self.labels:
                example.extras |= self.classes.targets(record)
            elif gold:
                example.extras["share"] = np.array([Scale(*self.scale).share(record["score"])], np.float32)
            examples.append(example)
        return examples

    def _tags(self, words: Words, record: Record) -> Array:
        """(words, tags): each word's parts of speech. A fused word has several."""
        marks = np.zeros((len(words.starts), len(self.tags)), np.float32)
        if self.tags:
            require("spans" in record["helper"], "task.tagger must be a model that tags parts of speech.")
            for span in record["helper"]["spans"]:
                for tag in span["label"].upper().split("+"):
                    require(
                        tag in self.tags, f"task.tagger gives '{span['label']}', which is no universal part of speech."
                    )
                    marks[slice(*words.touched(span["start"], span["end"])), self.tags.index(tag)] = 1
        return marks

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        if self.labels:
            return self.classes.choose(outputs["logits"])
        return [{"score": Scale(*self.scale).score(share)} for share in outputs["shares"]]

    def empty(self, record: Record) -> Record:
        return self.classes.empty() if self.labels else {"score": None, "empty": True}
