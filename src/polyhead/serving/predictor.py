"""The one way from records to predictions, for training's dev scores, evaluation and users alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

from polyhead.arrays import Array, Batch, runs
from polyhead.data.fields import Columns, Record, check_mapping
from polyhead.data.sources import Row
from polyhead.errors import located, require
from polyhead.serving.manifest import Manifest
from polyhead.tasks.codec import Codec

CHUNK_ROWS, CHUNK_CHARACTERS = 2048, 1_000_000


@dataclass
class Predictor:
    manifest: Manifest
    infer: Callable[[str, Batch], Mapping[str, Array]]
    """Runs the named head on a batch."""
    token_budget: int
    helper: "Predictor | None" = None
    """The model whose predictions this one reads."""

    @overload
    def predict(self, inputs: str | Record) -> Record: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, inputs: Iterable[str | Record]) -> list[Record]: ...
    def predict(self, inputs: Any) -> Any:
        """Each input, in order, with `prediction` added. A string stands for the task's first field.

        One input on its own gives one record.
        """
        if isinstance(inputs, str | dict):
            return self.predict([inputs])[0]
        require(not hasattr(inputs, "columns"), "pass a data frame's rows: frame.to_dict('records').")
        columns = columns_for(self.manifest, {}, gold=False)

        def rows() -> Iterator[Row]:
            for index, item in enumerate(inputs):
                with located(f"input {index}"):
                    require(isinstance(item, str | Mapping), f"expected a string or a dict, not {type(item).__name__}.")
                    given = columns.lone(item) if isinstance(item, str) else dict(item)
                    row = Row(given, columns.parse(given))
                yield row

        return list(self.stream(rows()))

    def stream(self, rows: Iterable[Row]) -> Iterator[Record]:
        """Like `predict`, holding only a few thousand rows at a time."""
        for chunk in _chunks(rows):
            predictions = self.predictions([row.record for row in chunk])
            for row, prediction in zip(chunk, predictions, strict=True):
                yield row.given | {"prediction": prediction}

    def predictions(self, records: Sequence[Record]) -> list[Record]:
        """For records that are already clean."""
        head, codec = sole_head(self.manifest)
        examples = codec.encode(with_help(self.helper, records), self.manifest.tokenizer, gold=False)
        sizes = [example.size for example in examples]
        order = sorted((index for index, size in enumerate(sizes) if size), key=sizes.__getitem__)
        found: dict[int, Record] = {}
        for part in runs([sizes[index] for index in order], self.token_budget):
            batch = [examples[index] for index in order[part]]
            found.update(zip(order[part], codec.decode(batch, self.infer(head, Batch.of(batch))), strict=True))
        return [found.get(index) or codec.empty(record) for index, record in enumerate(records)]


def with_help(helper: Predictor | None, records: Sequence[Record]) -> Sequence[Record]:
    if helper is None:
        return records
    return [record | {"helper": found} for record, found in zip(records, helper.predictions(records), strict=True)]


def sole_head(manifest: Manifest) -> tuple[str, Codec]:
    [head] = manifest.codecs.items()
    return head


def columns_for(manifest: Manifest, mapping: Mapping[str, str], gold: bool) -> Columns:
    """How to read this model's inputs and, if `gold`, the right answers."""
    fields = sole_head(manifest)[1].fields()
    check_mapping(mapping, fields)
    return Columns([field for field in fields if gold or not field.gold], mapping, manifest.columns)


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    characters = 0
    for row in rows:
        chunk.append(row)
        characters += sum(len(value) for value in row.given.values() if isinstance(value, str))
        if len(chunk) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
