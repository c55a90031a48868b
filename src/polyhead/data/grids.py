"""Tables with a header row: delimited text and spreadsheets.

The wanted columns are known, so nothing is guessed: the header is the row, and the separator the
character, under which they appear. Every cell of a text file stays a string.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

from python_calamine import CalamineError, CalamineWorkbook

from polyhead.data.fields import Columns, Record, fold
from polyhead.errors import PolyheadError, first_line, require, suggest

Numbered = Iterator[tuple[int, Record]]
Cells = Sequence[Any]

HEADER_DEPTH = 50
SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def find_header(rows: Iterable[Cells], columns: Columns) -> tuple[int, Cells]:
    """The index and cells of the first row with the most wanted columns or, if none has any, of the first full row."""

    def merit(row: tuple[int, Cells]) -> tuple[int, int]:
        return columns.matches(row[1]), min(sum(map(_filled, row[1])), 2)

    return max(enumerate(islice(rows, HEADER_DEPTH)), key=merit, default=(0, []))


def find_dialect(lines: Sequence[str], columns: Columns) -> tuple[str, int, Cells]:
    """The separator, the header's line index and the header."""
    options = []
    for separator in SEPARATORS:
        rows = (next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)) for line in lines)
        options.append((separator, *find_header(rows, columns)))
    return max(options, key=lambda option: (columns.matches(option[2]), len(option[2]) > 1, -option[1]))


def read_delimited(file: TextIO, columns: Columns) -> Numbered:
    separator, top, header = find_dialect(list(islice(file, HEADER_DEPTH)), columns)

    def body() -> Iterator[str]:
        file.seek(0)
        return islice(file, top + 1, None)

    # Many tab-separated files quote nothing, so a quotation mark must not join lines that are whole rows.
    if separator == "\t" and all(line.count("\t") >= len(header) - 1 for line in body() if line.strip()):
        rows = enumerate((split_tabs(line, len(header)) for line in body()), top + 2)
        return _records(header, rows, columns)
    return _records(header, _quoted_rows(body(), separator if len(header) > 1 else _NO_SEPARATOR, top + 2), columns)


def split_tabs(line: str, width: int) -> list[str]:
    """One line's cells. Quotes are taken off only where they wrap a whole cell properly."""
    cells = line.rstrip("\r\n").split("\t")
    if any(cells[width:]):  # a quoted cell holds a tab
        return next(csv.reader([line], delimiter="\t"))
    return [match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _quoted_rows(lines: Iterator[str], separator: str, first: int) -> Iterator[tuple[int, Cells]]:
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))
    number = first - 1
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, strict=True), first):
            if separator == "\t" and any("\t" in cell.partition("\n")[2] for cell in cells):
                raise PolyheadError(f"row {number}: a quotation mark opens a cell that runs into the next rows.")
            yield number, cells
    except csv.Error as error:
        raise PolyheadError(
            f"row {number + 1}: a cell starts with a quotation mark and does not end with one ({error}). "
            "Put quotes around the cell, and double those inside it."
        ) from error


def read_workbook(path: Path, columns: Columns, sheet: str | None) -> Numbered:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            wanted = [name for name in names if sheet is None or fold(name) == fold(sheet)]
            require(wanted, f"there is no sheet '{sheet}'. {suggest(sheet or '', names)}")
            grids = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in wanted
            }
    except CalamineError as error:
        raise PolyheadError(f"not a readable workbook: {first_line(error)}") from error
    matches = {name: columns.matches(find_header(grid, columns)[1]) for name, grid in grids.items()}
    best = [name for name in grids if matches[name] == max(matches.values())]
    require(len(best) == 1 or not matches[best[0]], f"the sheets {best} all fit. Choose one with data.sheet=NAME.")
    grid = grids[best[0]]
    top, header = find_header(grid, columns)
    rows = ([int(c) if isinstance(c, float) and c.is_integer() else c for c in cells] for cells in grid[top + 1 :])
    return _records(header, enumerate(rows, top + 2), columns)


def _records(header: Cells, rows: Iterable[tuple[int, Cells]], columns: Columns) -> Numbered:
    if not any(map(_filled, header)):
        return
    columns.find(tuple(map(str, header)))
    names: list[str] = []
    for place, cell in enumerate(header, 1):
        names.append(str(cell) if _filled(cell) and str(cell) not in names else f"{cell} (column {place})".strip())
    unnamed = {name for name, cell in zip(names, header, strict=True) if not _filled(cell)}
    for number, cells in rows:
        if not any(map(_filled, cells)) or list(cells) == list(header):
            continue
        if any(map(_filled, cells[len(names) :])):
            raise PolyheadError(
                f"row {number}: {len(cells)} cells under a header of {len(names)}. "
                "Put quotes around a text that holds the separator."
            )
        pairs = zip_longest(names, cells[: len(names)], fillvalue="")
        yield number, {name: cell for name, cell in pairs if name not in unnamed or _filled(cell)}


def _filled(cell: Any) -> bool:
    return bool(str(cell).strip())
