"""A user's file, or standard input, as numbered rows."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import chardet

from polyhead.data import annotated, brackets, ssf, treebank
from polyhead.data.chains import PAIRS, from_gap
from polyhead.data.fields import Columns
from polyhead.data.grids import HEADER_DEPTH, Numbered, find_dialect, read_delimited, read_workbook
from polyhead.data.spans import SPANS, from_label_studio
from polyhead.errors import PolyheadError, first_line, located, require

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
CONLL = (".conll", ".bio", ".iob")
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *JSON, *WORKBOOKS, *CONLL, ".conllu", ".ssf", ".xml")
MAX_LINE = 1 << 25


def read_table(path: Path, columns: Columns, sheet: str | None = None) -> Numbered:
    suffix = path.suffix.lower()
    suffix = ".conll" if suffix.endswith("_conll") else ".ssf" if suffix == ".semprop" else suffix  # as distributed
    require(not path.is_dir(), f"this is a folder. Name a file, or several with a pattern such as '{path}/*.jsonl'.")
    require(path.is_file(), "there is no such file.")
    require(suffix in SUFFIXES, f"cannot tell the format. The name must end in one of {', '.join(SUFFIXES)}.")
    if suffix in WORKBOOKS:
        rows = read_workbook(path, columns, sheet)
    elif suffix == ".parquet":
        rows = _read_parquet(path)
    elif suffix == ".xml":
        rows = annotated.read_semeval_xml(path)
    else:
        rows = _read_text(path, suffix, columns)
    wants_pairs = PAIRS in columns.fields
    for number, row in rows:
        if wants_pairs:
            with located(f"row {number}"):
                row = from_gap(row)
        yield number, row


def read_stream(stream: TextIO, columns: Columns) -> Numbered:
    """JSON Lines or, if the first line is no JSON object, one text a line."""
    lines = _lines(stream)
    head = list(islice(lines, HEADER_DEPTH))
    if "".join(head).lstrip().startswith("{"):
        return _read_json_lines(chain(head, lines), columns)
    require(not _is_table(head, columns), "this is a table. Pass it as input=FILE.")
    return _read_plain(chain(head, lines), columns)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with path.open("rb") as raw:
        encoding = chardet.detect(raw.read(1 << 20), max_bytes=1 << 20)["encoding"]
    require(encoding, "this is not a text file.")
    with path.open(encoding="utf-8" if encoding == "ascii" else encoding, newline="") as file, decoding():
        yield file


@contextmanager
def decoding() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise PolyheadError(f"not all of it is {error.encoding} text. Save it as UTF-8.") from error


def _read_text(path: Path, suffix: str, columns: Columns) -> Numbered:
    with open_text(path) as file:
        head = list(islice(_lines(file), HEADER_DEPTH))
        file.seek(0)
        wants_spans, wants_documents = _wants_spans(columns), any(field.whole for field in columns.fields)
        if suffix in JSON and "".join(head).lstrip().startswith("["):
            yield from _objects(enumerate(_parse_json(file.read(), 1), 1), columns)
        elif suffix in JSON:
            yield from _read_json_lines(_lines(file), columns)
        elif suffix == ".conllu":
            yield from (treebank.read_documents if wants_documents else treebank.read_sentences)(_lines(file))
        elif suffix == ".ssf" or (suffix == ".txt" and ssf.is_ssf(head)):
            yield from ssf.read_ssf(_lines(file))
        elif suffix in (".conll", ".txt") and brackets.is_conll2012(head):
            yield from brackets.read_conll2012(_lines(file))
        elif suffix == ".txt" and wants_spans and annotated.is_bing_liu(head):
            yield from annotated.read_bing_liu(_lines(file))
        elif suffix in CONLL or (wants_spans and suffix != ".csv" and annotated.is_conll(head)):
            yield from annotated.read_conll(_lines(file))
        elif suffix == ".txt" and not _is_table(head, columns):
            yield from _read_plain(_lines(file), columns)
        else:
            yield from read_delimited(file, columns)


def _wants_spans(columns: Columns) -> bool:
    return any(field.name == SPANS.name for field in columns.fields)


def _is_table(head: list[str], columns: Columns) -> bool:
    """Whether lines that could be texts have a header: on the first line, or anywhere between tabs."""
    separator, top, header = find_dialect(head, columns)
    return bool(columns.matches(header)) and (top == 0 or separator == "\t")


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        require(len(line) < MAX_LINE, f"a line is longer than the limit of {MAX_LINE:,} characters.")
        yield line


def _read_plain(lines: Iterable[str], columns: Columns) -> Numbered:
    for number, line in enumerate(lines, 1):
        yield number, columns.lone(line.rstrip("\r\n"))


def _read_json_lines(lines: Iterable[str], columns: Columns) -> Numbered:
    values = ((number, _parse_json(line, number)) for number, line in enumerate(lines, 1) if line.strip())
    return _objects(values, columns)


def _parse_json(text: str, start: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except (ValueError, RecursionError) as error:
        number, cause = start + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too large")
        raise PolyheadError(f"row {number}: not valid JSON ({cause}).") from error


def _objects(values: Iterable[tuple[int, Any]], columns: Columns) -> Numbered:
    wants_spans = _wants_spans(columns)
    for number, value in values:
        require(isinstance(value, dict), f'row {number}: expected an object such as {{"text": "..."}}.')
        if (row := from_label_studio(value, wants_spans)) is not None:
            yield number, row


def _read_parquet(path: Path) -> Numbered:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(4096) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield number, {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in row.items()}
    except pa.ArrowException as error:
        raise PolyheadError(f"not a readable Parquet file: {first_line(error)}") from error
