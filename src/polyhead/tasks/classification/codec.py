from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from polyhead.arrays import Array, Example, starts
from polyhead.data.fields import Field, Record, as_name, as_text, fold
from polyhead.errors import PolyheadError, located, require, suggest
from polyhead.tasks.classification.settings import ClassificationSettings, Preprocessing
from polyhead.tasks.codec import Codec
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.tweets import TweetCleaner

TEXT = Field("text", as_text)
PAIR = Field("text_pair", as_text, required=False)
LABEL = Field("label", as_name, gold=True)
MAX_LABELS = 10_000


@dataclass
class ClassificationCodec(Codec):
    kind = "classification"
    training_fields = (TEXT, PAIR, LABEL)

    labels: list[str]
    class_weights: list[float]
    pairs: bool
    preprocessing: str

    @classmethod
    def fit(cls, settings: ClassificationSettings, records: Iterable[Record]) -> Self:
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        pairs = False
        for record in records:
            spellings[cls.stratum(record)][record["label"]] += 1
            pairs = pairs or bool(record.get(PAIR.name))
        require(len(spellings) > 1, f"training needs two labels or more, and the data has only {list(spellings)}.")
        require(len(spellings) <= MAX_LABELS, f"the data has over {MAX_LABELS:,} labels. Check data.columns.label.")
        counts = [spellings[key] for key in sorted(spellings)]
        # A label keeps its commonest spelling; lower case wins a tie.
        labels = [max(count.items(), key=lambda item: item[::-1])[0] for count in counts]
        codec = cls(labels, [1.0] * len(labels), pairs, settings.preprocessing.value)
        if settings.class_weights == "balanced":
            mean = sum(count.total() for count in counts) / len(counts)
            codec.class_weights = [mean / count.total() for count in counts]
        elif settings.class_weights:
            with located("task.class_weights"):
                for label, weight in settings.class_weights.items():
                    codec.class_weights[codec.index(as_name(label))] = float(weight)
        return codec

    @staticmethod
    def stratum(record: Record) -> str:
        return fold(record["label"])

    @cached_property
    def indices(self) -> dict[str, int]:
        return {fold(label): index for index, label in enumerate(self.labels)}

    def index(self, label: str) -> int:
        if fold(label) not in self.indices:
            raise PolyheadError(f"'{label}' is not a label in the training data. {suggest(label, self.labels)}")
        return self.indices[fold(label)]

    def fields(self) -> Sequence[Field]:
        def known_label(value: Any) -> str:
            return self.labels[self.index(as_name(value))]

        return [TEXT, *[replace(PAIR, required=True)] * self.pairs, replace(LABEL, parse=known_label)]

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        clean = TweetCleaner(tokenizer) if self.preprocessing == Preprocessing.tweets else str
        names = (TEXT.name, PAIR.name)[: 1 + self.pairs]
        return [tuple(clean(record[name]) for name in names) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        columns = [tokenizer.ids(column) for column in zip(*self.texts(records, tokenizer), strict=True)]
        examples = []
        for record, *texts in zip(records, *columns, strict=True):
            windows = tokenizer.windows(*texts) if any(texts) else []
            lengths = np.array([len(window.ids) for window in windows], dtype=np.int64)
            example = Example(windows, starts(lengths) if tokenizer.starts_with_cls else np.arange(lengths.sum()))
            if gold:
                label = self.index(record["label"])
                example.extras["label"], example.weight = np.array([label]), self.class_weights[label]
            examples.append(example)
        return examples

    def decode(self, records: Sequence[Record], outputs: Mapping[str, Array]) -> list[Record]:
        logits = outputs["logits"].astype(np.float64)  # (records, labels)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        probabilities = (odds / odds.sum(1, keepdims=True)).round(6).tolist()
        return [
            {"label": self.labels[best], "probabilities": dict(zip(self.labels, row, strict=True))}
            for best, row in zip(logits.argmax(1), probabilities, strict=True)
        ]

    def empty(self) -> Record:
        return {"label": None, "probabilities": {}, "empty": True}
