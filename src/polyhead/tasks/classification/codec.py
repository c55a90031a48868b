from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from polyhead.arrays import Array, Example, starts
from polyhead.data.fields import Field, Record, as_name, as_text, fold
from polyhead.errors import located
from polyhead.tasks.classification.settings import ClassificationSettings, Preprocessing
from polyhead.tasks.codec import Codec
from polyhead.tasks.labels import Labels, count_classes, label_doubt, tally_labels
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.tweets import TweetCleaner

TEXT = Field("text", as_text)
PAIR = Field("text_pair", as_text, required=False)
LABEL = Field("label", as_name, gold=True)


@dataclass
class ClassificationCodec(Codec):
    kind = "classification"
    training_fields = (TEXT, PAIR, LABEL)

    labels: list[str]
    class_weights: list[float]
    pairs: bool
    preprocessing: str
    activation: str = ""
    """Of a hidden layer, which the head has only if it came from a Hugging Face classifier."""

    @classmethod
    def fit(cls, settings: ClassificationSettings, records: Sequence[Record]) -> Self:
        counts = count_classes(record["label"] for record in records)
        pairs = any(record.get(PAIR.name) for record in records)
        codec = cls(list(counts), [1.0] * len(counts), pairs, settings.preprocessing.value)
        if settings.class_weights == "balanced":
            codec.class_weights = [len(records) / len(counts) / count for count in counts.values()]
        elif settings.class_weights:
            with located("task.class_weights"):
                for label, weight in settings.class_weights.items():
                    codec.class_weights[codec.classes.index(as_name(label))] = float(weight)
        return codec

    @cached_property
    def classes(self) -> Labels:
        return Labels(self.labels)

    def shaped_like(self, old: Self) -> Self:
        related = old.classes.indices.keys() & self.classes.indices.keys()
        return replace(self, activation=old.activation) if related else self

    def doubt(self, prediction: Record) -> float:
        return label_doubt(prediction)

    def stratum(self, record: Record) -> str:
        return fold(record["label"])

    def tally(self, records: Sequence[Record]) -> str:
        return tally_labels(record["label"] for record in records)

    def fields(self) -> Sequence[Field]:
        return [TEXT, *[replace(PAIR, required=True)] * self.pairs, replace(LABEL, parse=self.classes.parse)]

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        clean = TweetCleaner(tokenizer) if self.preprocessing == Preprocessing.tweets else str
        names = (TEXT.name, PAIR.name)[: 1 + self.pairs]
        return [tuple(clean(record.get(name) or "") for name in names) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        columns = [tokenizer.ids(column) for column in zip(*self.texts(records, tokenizer), strict=True)]
        examples = []
        for record, *texts in zip(records, *columns, strict=True):
            windows = tokenizer.layout(*texts).windows if any(texts) else []
            lengths = np.array([len(window.ids) for window in windows], dtype=np.int64)
            example = Example(windows, starts(lengths) if tokenizer.starts_with_cls else np.arange(lengths.sum()))
            if gold:
                example.extras = self.classes.targets(record, self.class_weights)
                example.weight = float(example.extras["label_shares"].sum())
            examples.append(example)
        return examples

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        return self.classes.choose(outputs["logits"])

    def empty(self, record: Record) -> Record:
        return self.classes.empty()
