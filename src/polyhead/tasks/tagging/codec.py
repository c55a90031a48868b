from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from polyhead.arrays import Array, Example, cut, softmax
from polyhead.data.fields import Field, Record, as_string
from polyhead.data.spans import SPANS
from polyhead.errors import require
from polyhead.tasks.codec import Codec
from polyhead.tasks.labels import Labels, count_labels, tally_labels
from polyhead.tasks.tagging.settings import TaggingSettings
from polyhead.tasks.tagging.tags import BEGIN, INSIDE, OUTSIDE, best_tags, spans_of
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.words import Words, bare_words, split_words

TEXT = Field("text", as_string)
NO_LABEL = -1
NO_SPAN_DOUBT = 0.3
# By default each sentence is read on its own, and one that runs on in short windows. So a model that was trained
# on sentences meets nothing new in a whole review.
WINDOW = 96


@dataclass
class TaggingCodec(Codec):
    kind = "tagging"
    training_fields = (TEXT, SPANS)

    labels: list[str]
    span_weight: float = 1.0
    by_sentence: bool = True
    joint: bool = False
    """Whether the head scores tags such as B-positive, as the Hugging Face tagger that it came from did."""

    @classmethod
    def fit(cls, settings: TaggingSettings, records: Sequence[Record]) -> Self:
        require(any(record["spans"] for record in records), "the training data has no spans.")
        by_sentence = settings.by_sentence
        if by_sentence is None:
            by_sentence = 2 * sum(len(bare_words(record["text"]).sentences()) == 1 for record in records) > len(records)
        return cls(list(count_labels(_names(records))) or ["span"], settings.span_weight, by_sentence)

    @cached_property
    def classes(self) -> Labels:
        return Labels(self.labels)

    def tags(self) -> list[str]:
        return ["O", *(f"{place}-{label}" for label in self.labels for place in "BI")]

    def shaped_like(self, old: Self) -> Self:
        return replace(self, joint=old.joint) if old.classes.indices.keys() & self.classes.indices.keys() else self

    def doubt(self, prediction: Record) -> float:
        """That of the least sure span. With none, the text may hold one of a kind that the model has never seen."""
        return max((1 - span["confidence"] for span in prediction["spans"]), default=NO_SPAN_DOUBT)

    def tally(self, records: Sequence[Record]) -> str:
        return f"{sum(len(record['spans']) for record in records):,} spans: {tally_labels(_names(records))}"

    def fields(self) -> Sequence[Field]:
        return self.training_fields

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        return [(record["text"],) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        reader, examples = tokenizer.narrowed(WINDOW) if self.by_sentence else tokenizer, []
        for record, words in zip(records, split_words([record["text"] for record in records], reader), strict=True):
            extras = self.targets(words, record["spans"]) if gold else {}
            cuts = words.sentences() if self.by_sentence else [0]
            examples.append(Example(*words.windows(reader, cuts), extras, len(words.starts), words))
        return examples

    def targets(self, words: Words, spans: Sequence[Record]) -> dict[str, Array]:
        """A span takes every word that it touches. Of two that overlap, the earlier keeps the words they share."""
        tags, labels = np.full(len(words.starts), OUTSIDE), np.full(len(words.starts), NO_LABEL)
        taken = 0
        for span in spans:
            first, stop = words.touched(span["start"], span["end"])
            first = max(first, taken)
            if first < stop:
                tags[first], tags[first + 1 : stop], taken = BEGIN, INSIDE, stop
                labels[first:stop] = self.classes.index(span["label"]) if span["label"] else NO_LABEL
        return {"tags": tags, "labels": labels}

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        counts = [len(example.reads) for example in examples]
        parts = zip(examples, cut(softmax(outputs["tags"]), counts), cut(outputs["labels"], counts), strict=True)
        return [{"spans": self._spans(example.notes, tags, labels)} for example, tags, labels in parts]

    def _spans(self, words: Words, tag_odds: Array, label_logits: Array) -> list[Record]:
        """From (words, 3) probabilities and (words, labels) logits."""
        tags, spans = best_tags(tag_odds), []
        for first, stop in zip(*spans_of(tags), strict=True):
            labels = softmax(label_logits[first:stop].mean(0))
            edges = tag_odds[first, BEGIN] * tag_odds[first + 1 : stop, INSIDE].prod()
            edges *= 1 - tag_odds[stop : stop + 1, INSIDE].sum()
            start, end = int(words.starts[first]), int(words.ends[stop - 1])
            found = {"label": self.labels[labels.argmax()], "confidence": round(float(edges * labels.max()), 6)}
            spans.append({"start": start, "end": end, "text": words.text[start:end], **found})
        return spans

    def empty(self, record: Record) -> Record:
        return {"spans": [], "empty": True}


def _names(records: Sequence[Record]) -> list[str]:
    return [span["label"] for record in records for span in record["spans"] if span["label"]]
