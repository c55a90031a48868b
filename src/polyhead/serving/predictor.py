"""The one way from records to predictions, for training's dev scores, evaluation and users alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, overload

from polyhead.arrays import Array, Batch, Example
from polyhead.data.fields import Columns, JointColumns, MissingColumnError, Record, check_mapping
from polyhead.data.sources import Row
from polyhead.errors import PolyheadError, located, require
from polyhead.serving.manifest import Manifest
from polyhead.tasks.calibration import calibrate
from polyhead.tasks.codec import Codec
from polyhead.tasks.stages import Map

CHUNK_ROWS, CHUNK_CHARACTERS = 2048, 1_000_000


@dataclass
class Predictor:
    manifest: Manifest
    infer: Callable[[Mapping[str, Batch]], Mapping[str, Mapping[str, Array]]]
    """Runs each named head on its batch."""
    token_budget: int
    helper: "Predictor | None" = None
    """The model whose predictions this one reads."""
    map: Map = map
    """Runs the batches."""
    chunks: int = 1
    """How many chunks of rows to take at a time."""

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
        return list(self.stream(self.rows(inputs)))

    @cached_property
    def columns(self) -> Columns:
        return columns_for(self.manifest, {}, gold=False)

    def rows(self, inputs: Iterable[Any]) -> Iterator[Row]:
        """Check each input. An error names its place."""
        for index, item in enumerate(inputs):
            with located(f"input {index}"):
                require(isinstance(item, str | Mapping), f"expected a string or a dict, not {type(item).__name__}.")
                given = self.columns.lone(item) if isinstance(item, str) else dict(item)
                try:
                    row = Row(given, self.columns.parse(given))
                except MissingColumnError as error:  # whose advice is for files
                    raise PolyheadError(f"it needs the field '{error.name}'.") from None
            yield row

    def stream(self, rows: Iterable[Row]) -> Iterator[Record]:
        """Like `predict`, holding only a few thousand rows at a time."""
        for chunk in _chunks(rows, self.chunks):
            predictions = self.predictions([row.record for row in chunk])
            for row, prediction in zip(chunk, predictions, strict=True):
                yield row.given | {"prediction": prediction}

    def only(self, head: str) -> "Predictor":
        """The same model with just this head."""
        return replace(self, manifest=self.manifest.only(head))

    def predictions(self, records: Sequence[Record]) -> list[Record]:
        """For records that are already clean. With several heads, a record and its prediction are keyed by head."""
        if len(self.manifest.codecs) > 1:
            return self._by_head(records)
        [head] = self.manifest.codecs
        return [found[head] for found in self._by_head([{head: record} for record in records])]

    def _by_head(self, records: Sequence[Record]) -> list[Record]:
        codecs = self.manifest.codecs
        found: list[Record] = [dict.fromkeys(record) for record in records]
        examples: list[dict[str, Example]] = [{} for _ in records]
        for head, codec in codecs.items():
            own = {index: record[head] for index, record in enumerate(records) if head in record}
            helped = with_help(self.helper if codec.has_helper else None, list(own.values()))
            for index, example in zip(own, codec.encode(helped, self.manifest.tokenizer, gold=False), strict=True):
                if example.windows:
                    examples[index][head] = example
                else:
                    found[index][head] = codec.empty(own[index])
        sizes = [max((example.size for example in each.values()), default=0) for each in examples]
        order = sorted((index for index, size in enumerate(sizes) if size), key=sizes.__getitem__)

        def run(part: slice) -> None:
            members = {head: [index for index in order[part] if head in examples[index]] for head in codecs}
            batches = {head: [examples[index][head] for index in own] for head, own in members.items() if own}
            for head, outputs in self.infer(Batch.shared(batches)).items():
                decoded = codecs[head].decode(batches[head], outputs)
                if head in self.manifest.calibration:
                    calibrate(decoded, *self.manifest.calibration[head])
                for index, prediction in zip(members[head], decoded, strict=True):
                    found[index][head] = prediction

        list(self.map(run, _batches([sizes[index] for index in order], self.token_budget)))
        return found


def with_help(helper: Predictor | None, records: Sequence[Record]) -> Sequence[Record]:
    if helper is None:
        return records
    return [record | {"helper": found} for record, found in zip(records, helper.predictions(records), strict=True)]


def sole_head(manifest: Manifest) -> tuple[str, Codec]:
    require(len(manifest.codecs) == 1, f"choose one of this model's heads with head=: {', '.join(manifest.codecs)}.")
    [head] = manifest.codecs.items()
    return head


def columns_for(manifest: Manifest, mapping: Mapping[str, str], gold: bool) -> Columns:
    """How to read this model's inputs and, if `gold`, the right answers."""
    check_mapping(mapping, [field for codec in manifest.codecs.values() for field in codec.fields()])
    if len(manifest.codecs) == 1 or gold:
        return _own_columns(manifest, mapping, gold)
    return JointColumns({head: _own_columns(manifest.only(head), mapping, gold) for head in manifest.codecs})


def _own_columns(manifest: Manifest, mapping: Mapping[str, str], gold: bool) -> Columns:
    fields = sole_head(manifest)[1].fields()
    return Columns([field for field in fields if gold or not field.gold], mapping, manifest.columns)


def _batches(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Cut rising sizes into runs that fit the budget even if a head pads them to the longest."""
    start = 0
    for index, size in enumerate(sizes):
        if index > start and (index - start + 1) * size > budget:
            yield slice(start, index)
            start = index
    if sizes:
        yield slice(start, len(sizes))


def characters(record: Record) -> int:
    return sum(len(value) for value in record.values() if isinstance(value, str))


def _chunks(rows: Iterable[Row], scale: int) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += characters(row.given)
        if len(chunk) == CHUNK_ROWS * scale or size >= CHUNK_CHARACTERS * scale:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
