"""What a kind of head tells the rest of the program about its records. No torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from polyhead.arrays import Array, Example
from polyhead.data.fields import Field, Record
from polyhead.tasks.stages import Stages, Values
from polyhead.text.tokenizer import Tokenizer


@dataclass
class Codec(ABC):
    """Turns records into arrays, and output arrays into predictions.

    Training, evaluation and prediction share it. Its dataclass fields are JSON values, saved in the checkpoint.
    """

    kind: ClassVar[str]
    training_fields: ClassVar[Sequence[Field]]
    """All that a training file may hold."""
    related_by: ClassVar[str | None] = None
    """A field whose rows are not independent of each other."""
    auxiliary: ClassVar[bool] = False
    """Whether the head is only there to train the encoder. Beside others, it is neither scored nor saved."""

    @classmethod
    @abstractmethod
    def fit(cls, settings: Any, records: Sequence[Record]) -> Self:
        """Learn labels, scales and the like from the training records."""

    @property
    def has_helper(self) -> bool:
        """Whether `encode` wants another model's prediction in each record, as `helper`."""
        return False

    def parts(self) -> dict[str, "Codec"]:
        """For a head that is made of others: their codecs, by their paths in it."""
        return {"": self}

    def stratum(self, record: Record) -> str:
        """The class that splits keep in proportion."""
        return ""

    def identity(self) -> Callable[[Record], str]:
        """Gives a record's texts in a form in which copies compare equal."""
        names = [field.name for field in self.fields() if not field.gold]

        def identify(record: Record) -> str:
            values = (record.get(name) for name in names)
            return str(
                [" ".join(value.split()) if isinstance(value, str) else value or "" for value in values]
            ).casefold()

        return identify

    def augment(self, records: Sequence[Record], rng: Random) -> list[Record]:
        """Further records to train on, made from these."""
        return []

    def vary(self, example: Example, rng: np.random.Generator) -> Example:
        """The training example as one step sees it."""
        return example

    def shaped_like(self, old: Any) -> Self:
        """This codec, changed so that its head can take the weights of `old`'s, which is of the same kind."""
        return self

    def imitate(self, prediction: Record) -> Record:
        """Another model's prediction, as this task's gold fields."""
        return {
            field.name: prediction[field.name] for field in self.fields() if field.gold and field.name in prediction
        }

    def doubt(self, prediction: Record) -> float:
        """From 0 to 1: how much a person's label for this row could teach."""
        return 1.0

    def probes(self, texts: Sequence[str]) -> list[Record]:
        """Valid records made of these texts, for export to trace and check the head with."""
        return [{field.name: text for field in self.fields() if not field.gold} for text in texts]

    @abstractmethod
    def tally(self, records: Sequence[Record]) -> str:
        """A few words on the gold in these records, for the summary."""

    @abstractmethod
    def fields(self) -> Sequence[Field]:
        """The fields of this model's records."""

    @abstractmethod
    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        """Each record's texts, as the encoder will read them."""

    @abstractmethod
    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        """One example for each record."""

    def flow(self, stages: Stages, inputs: Values) -> Values:
        """Run the head on a batch. Any loop over its stages belongs here, where a bundle has it too."""
        return stages.run("forward", inputs)

    @abstractmethod
    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        """One prediction for each example of a batch."""

    @abstractmethod
    def empty(self, record: Record) -> Record:
        """The prediction for a record with no text."""


def lasting(codecs: Mapping[str, Codec]) -> dict[str, Codec]:
    """Those that a trained model keeps."""
    return {name: codec for name, codec in codecs.items() if not codec.auxiliary} or dict(codecs)
