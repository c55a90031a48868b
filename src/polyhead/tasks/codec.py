"""What a kind of head tells the rest of the program about its records. No torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from polyhead.arrays import Array, Example
from polyhead.data.fields import Field, Record
from polyhead.text.tokenizer import Tokenizer


@dataclass
class Codec(ABC):
    """Turns records into arrays, and output arrays into predictions.

    Training, evaluation and prediction share it. Its dataclass fields are JSON values, saved in the checkpoint.
    """

    kind: ClassVar[str]
    training_fields: ClassVar[Sequence[Field]]
    """All that a training file may hold."""

    @classmethod
    @abstractmethod
    def fit(cls, settings: Any, records: Iterable[Record]) -> Self:
        """Learn labels, scales and the like from the training records."""

    @staticmethod
    @abstractmethod
    def stratum(record: Record) -> str:
        """The class that splits keep in proportion and the summary counts."""

    @abstractmethod
    def fields(self) -> Sequence[Field]:
        """The fields of this model's records."""

    @abstractmethod
    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        """Each record's texts, as the encoder will read them."""

    @abstractmethod
    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        """One example for each record."""

    @abstractmethod
    def decode(self, records: Sequence[Record], outputs: Mapping[str, Array]) -> list[Record]:
        """One prediction for each record of a batch."""

    @abstractmethod
    def empty(self) -> Record:
        """The prediction for a record with no text."""
