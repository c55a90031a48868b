"""One head's data: its splits as data sets, and the summary shown before training."""

import hashlib
import json
import logging
from dataclasses import dataclass, field, replace
from itertools import combinations
from random import Random
from typing import TYPE_CHECKING, Self

from polyhead import tasks
from polyhead.arrays import Example
from polyhead.config.schema import TrainConfig
from polyhead.data import holdout, sources
from polyhead.data.fields import Columns, Field, Record, as_name, check_mapping, fold
from polyhead.data.sources import Row
from polyhead.errors import require
from polyhead.serving.predictor import Predictor, with_help
from polyhead.tasks.codec import Codec
from polyhead.text.coverage import Coverage, coverage
from polyhead.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from datasets import Dataset

log = logging.getLogger(__name__)

GROUP = Field("group", lambda value: fold(as_name(value)))
COVERAGE_ROWS, COVERAGE_CHARACTERS = 2000, 1000
CHUNK_ROWS = 1024


@dataclass
class Splits:
    config: TrainConfig
    """As this head sees it."""
    codec: Codec
    parts: dict[str, "Dataset"]
    """`train`, and any of `extra`, `dev`, `test` and further tests, holding the task's fields and the group."""
    held_out: bool = False
    folds: list[dict[int, Row]] = field(default_factory=list)
    """For cross-validation: each fold's rows, by their place in `train`."""

    @classmethod
    def read(cls, config: TrainConfig, codec: Codec | None = None) -> Self:
        """Without a `codec`, one is fitted to the training rows."""
        data, codec_class = config.data, tasks.codec_class(config.task.kind)
        check_mapping(data.columns, codec_class.training_fields)
        if not data.train:
            log.info("No data.train: using the bundled, model-labelled sample.")
        grouping = {GROUP.name: data.group} if data.group else {}
        columns = Columns([*codec_class.training_fields, *[GROUP] * len(grouping)], data.columns | grouping)
        rows = sources.read_all(data.train or config.task.sample, columns, data.sheet)
        records = {"train": [row.record for row in rows]}
        if data.extra:
            alike = Columns(codec_class.training_fields, {}, data.columns)
            records["extra"] = [row.record for source in data.extra for row in sources.read_all(source, alike)]
        codec = codec or codec_class.fit(config.task, [record for part in records.values() for record in part])
        as_trained = Columns(codec.fields(), {}, data.columns)
        for name, source in {"dev": data.dev, "test": data.test, **data.more_tests}.items():
            if source:
                records[name] = [row.record for row in sources.read_all(source, as_trained, data.sheet)]

        splits = cls(config, codec, {name: _dataset(part) for name, part in records.items()})
        whole = splits.parts["train"]
        strata = [codec.stratum(record) for record in records["train"]]
        # Copies of a text count as a group, so that nothing held out was seen in training.
        groups = list(whole[GROUP.name]) if data.group else splits._inputs("train")
        if data.folds:
            held_by_fold = holdout.folds(strata, groups, data.folds, config.seed)
            splits.folds = [{index: rows[index] for index in held} for held in held_by_fold]
        elif data.dev_share and not data.dev:
            kept, held = holdout.hold_out(strata, groups, data.dev_share, config.seed)
            parts = {"train": whole.select(kept), "dev": whole.select(held)}
            splits.parts, splits.held_out = parts | splits.parts | parts, True
        return splits

    def without(self, held: dict[int, Row]) -> "Splits":
        """What a fold's model may learn from. Its labels and scales too come from the other folds alone."""
        train = self.parts["train"].select([index for index in range(len(self.parts["train"])) if index not in held])
        others = replace(self, parts=self.parts | {"train": train})
        return replace(others, codec=self.codec.fit(self.config.task, others._training_records()))

    @property
    def name(self) -> str:
        return self.config.task.name

    def _training_records(self) -> list[Record]:
        return [record for name in ("train", "extra") if name in self.parts for record in self.parts[name].to_list()]

    def digests(self) -> dict[str, str]:
        """What identifies the data that a run learns from."""
        learned = (name for name in ("train", "extra", "dev") if name in self.parts)
        contents: dict[str, object] = {f"{name} rows": self.parts[name].to_dict() for name in learned}
        contents["folds"] = [list(held) for held in self.folds]
        return {name: hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16] for name, value in contents.items()}

    def examples(self, tokenizer: Tokenizer, helper: Predictor | None) -> list[Example]:
        """One for each training row, and then those that the codec adds."""
        records, helper = self._training_records(), helper if self.codec.has_helper else None
        records += self.codec.augment(records, Random(self.config.seed))
        examples = []
        for start in range(0, len(records), CHUNK_ROWS):
            examples += self.codec.encode(with_help(helper, records[start : start + CHUNK_ROWS]), tokenizer, gold=True)
        require(any(example.windows for example in examples), "every training text is empty.")
        return examples

    def coverage(self, tokenizer: Tokenizer) -> Coverage:
        """On a sample of the training texts."""
        records = self._training_records()
        sample = records[:: -(-len(records) // COVERAGE_ROWS)]
        texts = [text[:COVERAGE_CHARACTERS] for texts in self.codec.texts(sample, tokenizer) for text in texts]
        return coverage(texts, tokenizer)

    def summary(self, examples: list[Example], unknown: float) -> str:
        lines, width = [], max(map(len, self.parts)) + 1
        for name, part in self.parts.items():
            note = "  (held out of train)" if name == "dev" and self.held_out else ""
            lines.append(f"{name:<{width}}{len(part):>9,} rows   {self.codec.tally(part.to_list())}{note}")
        inputs = {name: self._inputs(name) for name in self.parts}
        shared = [
            f"{sum(map(set(inputs[earlier]).__contains__, inputs[later])):,} of {later} in {earlier}"
            for earlier, later in combinations(inputs, 2)
            if not earlier.startswith("test")
        ]
        lines += [f"shared rows: {', '.join(shared)}"] * bool(shared)
        rows = sum(len(self.parts.get(name, ())) for name in ("train", "extra"))
        empty = sum(not example.windows for example in examples[:rows])
        added = f"   added by the task: {len(examples) - rows:,}" * (len(examples) > rows)
        longest = max(example.size for example in examples[:rows])
        lines.append(f"unknown tokens: {unknown:.2%}   longest: {longest:,} tokens   empty, skipped: {empty:,}{added}")
        return "\n".join(lines)

    def _inputs(self, part: str) -> list[str]:
        """Each row's inputs, in a form in which copies compare equal."""
        names = [field.name for field in self.codec.fields() if not field.gold]
        return [str([record.get(name) or "" for name in names]).casefold() for record in self.parts[part].to_list()]


def _dataset(records: list[Record]) -> "Dataset":
    from datasets import Dataset  # slow to load, so only once the files are known to be good

    names = dict.fromkeys(name for record in records for name in record)
    return Dataset.from_dict({name: [record.get(name) for record in records] for name in names})
