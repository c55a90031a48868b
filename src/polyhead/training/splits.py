"""One head's data: its splits as data sets, and the summary shown before training."""

import hashlib
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, combinations
from random import Random
from typing import Self

import numpy as np

from polyhead import tasks
from polyhead.arrays import Array, Example
from polyhead.config.schema import TrainConfig
from polyhead.data import holdout, sources
from polyhead.data.fields import GROUP, Columns, Record, check_mapping
from polyhead.data.sources import Row
from polyhead.data.spool import Spool
from polyhead.errors import located, require
from polyhead.evaluation.overlap import DEV, TRAINING, fingerprints
from polyhead.serving.predictor import Predictor, with_help
from polyhead.tasks.codec import Codec
from polyhead.text.coverage import Coverage, coverage
from polyhead.text.tokenizer import Tokenizer
from polyhead.training import teaching

log = logging.getLogger(__name__)

COVERAGE_ROWS, COVERAGE_CHARACTERS = 2000, 1000
CHUNK_ROWS = 1024


@dataclass
class Splits:
    config: TrainConfig
    """As this head sees it."""
    codec: Codec
    parts: dict[str, Spool[Record]]
    """`train`, and any of `extra`, `taught`, `dev`, `test` and further tests: the task's fields, and the group."""
    held_out: bool = False
    folds: list[dict[int, Row]] = field(default_factory=list)
    """For cross-validation: each fold's rows, by their place in `train`."""
    unlabelled: Sequence[Record] = ()

    @classmethod
    def read(cls, config: TrainConfig, codec: Codec | None = None) -> Self:
        """Without a `codec`, one is fitted to the training rows."""
        data, codec_class = config.data, tasks.codec_class(config.task.kind)
        check_mapping(data.columns, codec_class.training_fields)
        require(
            data.train or not (config.teacher or data.unlabelled),
            "distillation needs some labelled rows: data.train=FILE.",
        )
        require(not (data.folds and config.teacher), "a teacher may have seen the folds. Leave out data.folds.")
        if not data.train:
            log.info("No data.train: using the bundled, model-labelled sample.")
        grouping = {GROUP.name: data.group} if data.group else {}
        columns = Columns([*codec_class.training_fields, *[GROUP] * len(grouping)], data.columns | grouping)
        source = data.train or config.task.sample
        rows = sources.read_all(source, columns, data.sheet) if data.folds else []
        whole = Spool.of(row.record for row in rows) if rows else sources.spool(source, columns, data.sheet)
        whole = _some(whole, data.train_rows, config.seed)
        parts = {"train": whole}
        if data.extra:
            alike = Columns(codec_class.training_fields, {}, data.columns)
            parts["extra"] = _some(
                _joined([sources.spool(one, alike) for one in data.extra]), data.extra_rows, config.seed
            )
        codec = codec or codec_class.fit(config.task, _joined(list(parts.values())))
        as_trained = Columns([*codec.fields(), *[replace(GROUP, required=False)] * len(grouping)], {}, columns.mapping)
        for name, other in {"dev": data.dev, "test": data.test, **data.more_tests}.items():
            if other:
                parts[name] = sources.spool(other, as_trained, data.sheet)

        splits = cls(config, codec, parts)
        if data.folds:
            held_by_fold = holdout.folds(splits._strata(), list(splits._groups()), data.folds, config.seed)
            splits.folds = [{index: rows[index] for index in held} for held in held_by_fold]
        elif data.dev_share and not data.dev:
            groups = list(map(hash, splits._groups()))
            kept, held = holdout.hold_out(splits._strata(), groups, data.dev_share, config.seed)
            halves = {"train": whole.select(kept), "dev": whole.select(held)}
            splits.parts, splits.held_out = halves | parts | halves, True
        if data.unlabelled:
            unlabelled = teaching.unlabelled_columns(codec, data.columns, has_teacher=bool(config.teacher))
            with located("data.unlabelled" + " needs teacher=, or else what predict wrote" * (not config.teacher)):
                splits.unlabelled = splits._unseen(_joined([sources.spool(one, unlabelled) for one in data.unlabelled]))
        return splits

    def _unseen(self, records: Spool[Record]) -> Spool[Record]:
        """Without copies of the rows that the model will be scored on."""
        scored = [self._hashes(part) for name, part in self.parts.items() if name.startswith(("dev", "test"))]
        return records.select(~np.isin(self._hashes(records), np.concatenate([np.empty(0, np.uint64), *scored])))

    def learn_from(self, teacher: Predictor | None) -> None:
        """A `teacher` predicts the training rows and the unlabelled ones. Without it, those bring their predictions."""
        texts = [self._training_records(), self.unlabelled]
        if teacher or self.unlabelled:
            predicted = teaching.ask(teacher, self.name, self.codec, texts) if teacher else self.unlabelled
            self.parts["taught"] = Spool.of(teaching.imitate(self.codec, predicted))
            require(self.parts["taught"], "there is no text to learn from.")

    def _strata(self) -> list[str]:
        return [sys.intern(self.codec.stratum(record)) for record in self.parts["train"]]

    def _groups(self) -> Iterable[str]:
        """Copies of a text count as a group, so that nothing held out was seen in training."""
        named = (record[GROUP.name] for record in self.parts["train"])
        return named if self.config.data.group else map(self.codec.identity(), self.parts["train"])

    def without(self, held: dict[int, Row]) -> "Splits":
        """What a fold's model may learn from. Its labels and scales too come from the other folds alone."""
        train = self.parts["train"].select([index for index in range(len(self.parts["train"])) if index not in held])
        others = replace(self, parts=self.parts | {"train": train})
        return replace(others, codec=self.codec.fit(self.config.task, others._training_records()))

    @property
    def name(self) -> str:
        return self.config.task.name

    def _training_records(self) -> Spool[Record]:
        return _joined([self.parts[name] for name in ("train", "extra") if name in self.parts])

    def digests(self) -> dict[str, str]:
        """What identifies the data that a run learns from."""
        learned = {
            f"{name} rows": _digest(self.parts[name]) for name in ("train", "extra", "dev") if name in self.parts
        }
        return learned | {"folds": _digest(map(list, self.folds)), "unlabelled rows": _digest(self.unlabelled)}

    def examples(self, tokenizer: Tokenizer, helper: Predictor | None) -> Iterator[Example]:
        """One for each training row, and then those that the codec and a teacher add."""
        own, helper = self._training_records(), helper if self.codec.has_helper else None
        for records in (own, self.codec.augment(own, Random(self.config.seed)), self.parts.get("taught", ())):
            for start in range(0, len(records), CHUNK_ROWS):
                yield from self.codec.encode(with_help(helper, records[start : start + CHUNK_ROWS]), tokenizer, True)

    def coverage(self, tokenizer: Tokenizer) -> Coverage:
        """On a sample of the training texts."""
        records = self._training_records()
        sample = records[:: -(-len(records) // COVERAGE_ROWS)]
        texts = [text[:COVERAGE_CHARACTERS] for texts in self.codec.texts(sample, tokenizer) for text in texts]
        return coverage(texts, tokenizer)

    def summary(self, sizes: Array, unknown: float) -> str:
        """`sizes` are those of the examples."""
        lines, width = [], max(map(len, self.parts)) + 1
        for name, part in self.parts.items():
            note = "  (held out of train)" if name == "dev" and self.held_out else ""
            lines.append(f"{name:<{width}}{len(part):>9,} rows   {self.codec.tally(part)}{note}")
        inputs = {name: self._hashes(part) for name, part in self.parts.items() if name != "taught"}
        shared = [
            f"{np.isin(inputs[later], inputs[earlier]).sum():,} of {later} in {earlier}"
            for earlier, later in combinations(inputs, 2)
            if not earlier.startswith("test")
        ]
        lines += [f"shared rows: {', '.join(shared)}"] * bool(shared)
        rows = sum(len(self.parts.get(name, ())) for name in ("train", "extra"))
        empty, longest = (sizes[:rows] == 0).sum(), sizes[:rows].max()
        made = len(sizes) - rows - len(self.parts.get("taught", ()))
        added = f"   added by the task: {made:,}" * (made > 0)
        lines.append(f"unknown tokens: {unknown:.2%}   longest: {longest:,} tokens   empty, skipped: {empty:,}{added}")
        return "\n".join(lines)

    def _hashes(self, records: Iterable[Record]) -> Array:
        return fingerprints(self.codec, records)

    def seen(self) -> dict[str, Array]:
        """The fingerprints of the rows that train the model, and of those that choose it."""
        learned = chain.from_iterable(self.parts.get(name, ()) for name in ("train", "extra", "taught"))
        return {TRAINING: self._hashes(learned), DEV: self._hashes(self.parts.get("dev", ()))}


def _some(records: Spool[Record], count: int | None, seed: int) -> Spool[Record]:
    return (
        records.select(sorted(Random(seed).sample(range(len(records)), min(count, len(records))))) if count else records
    )


def _joined(parts: list[Spool[Record]]) -> Spool[Record]:
    return parts[0] if len(parts) == 1 else Spool.of(chain(*parts))


def _digest(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(repr(value).encode())
    return digest.hexdigest()[:16]
