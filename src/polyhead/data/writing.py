"""Writing records as JSON Lines or as a table."""

import csv
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from polyhead.data.fields import Record
from polyhead.data.treebank import write_document
from polyhead.files import atomic

SEPARATORS = {".csv": ",", ".tsv": "\t"}
ENDINGS = (".jsonl", *SEPARATORS, ".conllu")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d+)?", re.IGNORECASE)


def write_file(path: Path, records: Iterable[Record], flatten: Sequence[str] = ("prediction",)) -> None:
    """The file appears only once it is whole. In a table, the fields to `flatten` get a column for each part."""
    separator = SEPARATORS.get(path.suffix.lower())
    encoding = "utf-8-sig" if separator else "utf-8"  # without the mark, Excel misreads accents
    with atomic(path) as scratch, scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        if separator:
            _write_table(file, records, separator, flatten)
        elif path.suffix.lower() == ".conllu":
            file.writelines(write_document(number, record) for number, record in enumerate(records, 1))
        else:
            write_json_lines(file, records)


def write_json_lines(file: TextIO, records: Iterable[Record]) -> None:
    encoder = json.JSONEncoder(ensure_ascii=False, default=str)
    file.writelines(encoder.encode(record) + "\n" for record in records)


def _write_table(file: TextIO, records: Iterable[Record], separator: str, flatten: Sequence[str]) -> None:
    """Any row may bring a new column, so the rows wait on disk until the header is known."""
    header: dict[str, None] = {}
    with tempfile.TemporaryFile("w+") as spool:
        for record in records:
            row = dict(record)
            for name in flatten:
                row |= dict(_flatten(name, row.pop(name)))
            header |= dict.fromkeys(row)
            spool.write(json.dumps(row, default=str) + "\n")
        spool.seek(0)
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_cell, header))
        writer.writerows([_cell(row.get(name)) for name in header] for row in map(json.loads, spool))


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}", inner)
    else:
        yield name, value


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
