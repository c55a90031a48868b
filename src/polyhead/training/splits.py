"""A run's data: its splits as data sets, and the summary shown before training."""

import hashlib
import json
import logging
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Self

from polyhead import tasks
from polyhead.arrays import Example
from polyhead.config.schema import TrainConfig
from polyhead.data import sources
from polyhead.data.fields import Columns, Field, Record, as_name, check_mapping, fold
from polyhead.data.holdout import hold_out
from polyhead.errors import require
from polyhead.tasks.codec import Codec
from polyhead.text.coverage import Coverage, coverage
from polyhead.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from datasets import Dataset

log = logging.getLogger(__name__)

GROUP = Field("group", lambda value: fold(as_name(value)))
COVERAGE_ROWS, COVERAGE_CHARACTERS = 2000, 1000
SHOWN_STRATA = 8


@dataclass
class Splits:
    codec: Codec
    parts: dict[str, "Dataset"]
    """`train`, `dev` and perhaps `test`, holding the task's fields only."""
    held_out: bool

    @classmethod
    def read(cls, config: TrainConfig) -> Self:
        data, codec_class = config.data, tasks.codec_class(config.task.kind)
        check_mapping(data.columns, codec_class.training_fields)

        def read(source: str, columns: Columns) -> list[Record]:
            return [row.record for row in sources.read_all(source, columns, data.sheet)]

        if not data.train:
            log.info("No data.train: using the bundled, model-labelled sample.")
        grouping = {GROUP.name: data.group} if data.group else {}
        fields = [*codec_class.training_fields, *[GROUP] * len(grouping)]
        train = read(data.train or config.task.sample, Columns(fields, data.columns | grouping))
        codec = codec_class.fit(config.task, train)
        as_trained = Columns(codec.fields(), {}, data.columns)
        others = {name: read(source, as_trained) for name, source in [("dev", data.dev), ("test", data.test)] if source}

        from datasets import Dataset  # slow to load, so only once the files are known to be good

        parts = {
            name: Dataset.from_dict({f.name: [record.get(f.name, "") for record in records] for f in codec.fields()})
            for name, records in {"train": train, **others}.items()
        }
        if not data.dev:  # copies of a text count as a group, so that dev holds nothing seen in training
            whole = parts.pop("train")
            groups = [record[GROUP.name] for record in train] if data.group else _inputs(whole, codec)
            kept, held = hold_out([codec.stratum(record) for record in train], groups, data.dev_share, config.seed)
            parts = {"train": whole.select(kept), "dev": whole.select(held), **parts}
        return cls(codec, parts, held_out=not data.dev)

    def digests(self) -> dict[str, str]:
        """What identifies the data that a run learns from."""
        contents = {name: json.dumps(self.parts[name].to_dict()) for name in ("train", "dev")}
        return {name: hashlib.sha256(content.encode()).hexdigest()[:16] for name, content in contents.items()}

    def examples(self, tokenizer: Tokenizer) -> list[Example]:
        chunks = (batch.to_pylist() for batch in self.parts["train"].with_format("arrow").iter(1024))
        examples = [example for chunk in chunks for example in self.codec.encode(chunk, tokenizer, gold=True)]
        require(any(example.windows for example in examples), "every training text is empty.")
        return examples

    def coverage(self, tokenizer: Tokenizer) -> Coverage:
        """On a sample of the training texts."""
        train = self.parts["train"]
        sample = train.select(range(0, len(train), -(-len(train) // COVERAGE_ROWS))).to_list()
        texts = [text[:COVERAGE_CHARACTERS] for texts in self.codec.texts(sample, tokenizer) for text in texts]
        return coverage(texts, tokenizer)

    def summary(self, examples: list[Example], unknown: float) -> str:
        lines = []
        for name, part in self.parts.items():
            counts = Counter(map(self.codec.stratum, part.to_list()))
            shown = [f"{stratum} {count:,}" for stratum, count in sorted(counts.most_common(SHOWN_STRATA))]
            shown += [f"and {len(counts) - SHOWN_STRATA} more"] * (len(counts) > SHOWN_STRATA)
            note = "  (held out of train)" if name == "dev" and self.held_out else ""
            lines.append(f"{name:<6}{len(part):>9,} rows   {', '.join(shown)}{note}")
        inputs = {name: _inputs(part, self.codec) for name, part in self.parts.items()}
        shared = [
            f"{sum(map(set(inputs[earlier]).__contains__, inputs[later])):,} of {later} in {earlier}"
            for earlier, later in combinations(inputs, 2)
        ]
        lines.append(f"shared rows: {', '.join(shared)}")
        windows = Counter(min(len(example.windows), 2) for example in examples)
        lines.append(
            f"unknown tokens: {unknown:.2%}   read in windows: {windows[2]:,}   empty, skipped: {windows[0]:,}"
        )
        return "\n".join(lines)


def _inputs(part: "Dataset", codec: Codec) -> list[str]:
    """Each row's inputs, in a form in which copies compare equal."""
    inputs = part.select_columns([field.name for field in codec.fields() if not field.gold])
    return [str(list(record.values())).casefold() for record in inputs.to_list()]
