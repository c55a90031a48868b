"""What `data.train=`, `data.test=` or `input=` names, as checked records.

| source | example |
|---|---|
| a file | `reviews.xlsx` |
| several files | `stories/*.conllu` |
| a public corpus | `corpus:semeval2013:train` |
| a Hub data set | `hub:cardiffnlp/tweet_eval:sentiment:train` (the subset is optional) |
| a bundled sample | `sample:sentiment:train` |
"""

import glob
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from polyhead.data.fields import Columns, Record
from polyhead.data.grids import Numbered
from polyhead.data.spool import Spool
from polyhead.data.tables import decoding, read_stream, read_table
from polyhead.errors import PolyheadError, first_line, located, require, require_training, suggest

STDIN = "-"
SAMPLES = Path(__file__).parents[1] / "samples"


class Row(NamedTuple):
    given: Record
    """As it stood in the source."""
    record: Record
    """The task's fields, clean."""


def read(source: str, columns: Columns, sheet: str | None = None) -> Iterator[Row]:
    """Stream the source's rows. An error names the source and the row."""
    for one in matches(source) if is_pattern(source) else [source]:
        yield from (row for _, row in numbered(one, columns, sheet))


def is_pattern(source: str) -> bool:
    return "*" in source and not Path(source).exists()


def matches(pattern: str) -> list[str]:
    paths = sorted(glob.glob(str(Path(pattern).expanduser()).replace("[", "[[]")))  # noqa: PTH207
    require(paths, f"{pattern}: no file matches this pattern.")
    return paths


def numbered(source: str, columns: Columns, sheet: str | None = None) -> Iterator[tuple[int, Row]]:
    with located("standard input" if source == STDIN else source), decoding():
        for number, given in _rows(source, columns, sheet):
            with located(f"row {number}"):
                record = columns.parse(given)
            yield number, Row(given, record)


def read_all(source: str, columns: Columns, sheet: str | None = None) -> list[Row]:
    rows = list(read(source, columns, sheet))
    require(rows, f"{source}: there are no rows.")
    return rows


def spool(source: str, columns: Columns, sheet: str | None = None) -> Spool[Record]:
    """All the source's records, kept on disk."""
    records = Spool.of(row.record for row in read(source, columns, sheet))
    require(records, f"{source}: there are no rows.")
    return records


def _rows(source: str, columns: Columns, sheet: str | None) -> Numbered:
    match source.split(":"):
        case ["-"]:
            cast(io.TextIOWrapper, sys.stdin).reconfigure(encoding="utf-8-sig", errors="strict")
            return read_stream(sys.stdin, columns)
        case ["corpus", name, split]:
            return _read_corpus(name, split)
        case ["hub", name, split]:
            return _read_hub(name, None, split)
        case ["hub", name, subset, split]:
            return _read_hub(name, subset, split)
        case ["sample", name, split]:
            samples = {path.stem.replace("-", ":"): path for path in sorted(SAMPLES.glob("*-*"))}
            require(f"{name}:{split}" in samples, f"there is no such sample. {suggest(f'{name}:{split}', samples)}")
            return read_table(samples[f"{name}:{split}"], columns)
        case ["corpus" | "hub" | "sample" as scheme, *_]:
            raise PolyheadError(f"write it as {scheme}:NAME:SPLIT.")
        case _:
            return read_table(Path(source).expanduser(), columns, sheet)


def _read_corpus(name: str, split: str) -> Numbered:
    from polyhead.data.corpora import CORPORA  # slow to load

    require(name in CORPORA, f"there is no such corpus. {suggest(name, CORPORA)}")
    corpus = CORPORA[name]
    require(split in corpus.splits, f"there is no such split. {suggest(split, corpus.splits)}")
    return corpus.rows(split)


def _read_hub(name: str, subset: str | None, split: str) -> Numbered:
    require_training("a Hub data set")
    from datasets import ClassLabel, load_dataset

    try:
        dataset = load_dataset(name, subset, split=split)
    except (OSError, ValueError, RuntimeError) as error:
        raise PolyheadError(f"cannot load the data set: {first_line(error)}") from error
    classes = {key: feature.names for key, feature in dataset.features.items() if isinstance(feature, ClassLabel)}
    for number, row in enumerate(dataset, 1):
        named = {key: None if row[key] in (None, -1) else names[row[key]] for key, names in classes.items()}
        yield number, row | named
