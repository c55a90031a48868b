"""A task's fields, and finding them among a user's columns."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from polyhead.errors import PolyheadError, require, suggest

Record = dict[str, Any]
MAX_CHARACTERS = 2_000_000
_NUMBER = re.compile(r" ?\d+$")


@dataclass(frozen=True)
class Field:
    name: str
    parse: Callable[[Any], Any]
    """Checks a cell and gives its clean value."""
    required: bool = True
    gold: bool = False
    aliases: tuple[str, ...] = ()
    """What other tools call its column."""
    numbered: bool = False
    """Whether its value is a list that `name 2`, `name 3` and so on add to."""
    settle: Callable[[Record], Any] | None = None
    """Gives the final value from the whole record, for a field that must agree with the others."""
    whole: bool = False
    """Whether it takes a whole document from a format that also marks sentences."""


class MissingColumnError(PolyheadError):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def as_string(value: Any) -> str:
    """Text exactly as given, for offsets to index. A missing value is empty text."""
    if value is None:
        return ""
    if isinstance(value, list | dict | bytes):
        raise PolyheadError(f"expected text, found a {type(value).__name__}.")
    text = str(value)
    if len(text) > MAX_CHARACTERS:
        raise PolyheadError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    return text.encode(errors="replace").decode() if not text.isascii() else text  # half an emoji becomes "?"


def as_text(value: Any) -> str:
    """Text in composed form, with single spaces."""
    if isinstance(value, str):
        value = value.encode(errors="ignore").decode()  # drops half an emoji, as left by cutting UTF-16 text
    return " ".join(unicodedata.normalize("NFC", as_string(value)).split())


def as_number(value: Any) -> float:
    """A number, with a decimal point or a decimal comma."""
    if isinstance(value, int | float) and abs(value) < 1e15:
        return float(value)
    text = as_name(value).replace("\N{MINUS SIGN}", "-")
    require(
        not re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text),
        f"the comma in '{text}' could mark decimals or thousands. Write it with a decimal point, or with no mark.",
    )
    try:
        number = float(text.replace(",", ".").replace("_", " "))
    except ValueError:
        number = math.nan
    require(abs(number) < 1e15, f"'{text[:40]}' is not a number.")
    return number


def optional(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Let an empty cell pass as None."""
    return lambda value: parse(value) if as_text(value) else None


def as_name(value: Any) -> str:
    """A label or a group. The number 1.0, as spreadsheets store it, is "1"."""
    name = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
    require(name, "the cell is empty.")
    return name


def fold(name: Any) -> str:
    """The form in which names compare equal, whatever their case, width, spacing and full stop."""
    folded = unicodedata.normalize("NFKC", as_text(name)).casefold()
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


GROUP = Field("group", lambda value: fold(as_name(value)))
"""What a row has in common with those that it is related to."""


class Columns:
    """Reads `fields` from rows.

    A field is in the column that `mapping` names. Otherwise it is in the column that the model was
    `trained` with or, failing that, the one of its own name or an alias.
    """

    def __init__(
        self, fields: Sequence[Field], mapping: Mapping[str, str], trained: Mapping[str, str] | None = None
    ) -> None:
        self.fields, self.mapping = fields, mapping
        trained = trained or {}
        self.names = {
            field.name: [mapping[field.name]]
            if field.name in mapping
            else [trained.get(field.name, field.name), field.name, *field.aliases]
            for field in fields
        }
        self.wanted = {_heading(name) for names in self.names.values() for name in names}
        self.find = lru_cache(64)(self._find)

    def parse(self, row: Mapping[str, Any]) -> Record:
        record: Record = {}
        found = self.find(tuple(row))
        try:
            for field, column in found:
                value = field.parse(row.get(column))
                record[field.name] = record.get(field.name, []) + value if field.numbered else value
            for field, column in found:  # noqa: B007
                if field.settle:
                    record[field.name] = field.settle(record)
        except PolyheadError as error:
            raise PolyheadError(f"column '{column}': {error}") from None
        return record

    def lone(self, text: str) -> Record:
        """The row that a text given on its own stands for."""
        name = self.fields[0].name
        return {self.mapping.get(name, name): text}

    def matches(self, header: Iterable[Any]) -> int:
        """How many of the columns this candidate for the header row holds."""
        return len(self.wanted & {_heading(cell) for cell in header})

    def _find(self, header: tuple[str, ...]) -> list[tuple[Field, str]]:
        found = []
        for field in self.fields:
            names = self.names[field.name]
            candidates = ([column for column in header if _heading(column) == _heading(name)] for name in names)
            columns = next(filter(None, candidates), [])
            require(len(columns) < 2, f"the columns {columns} could each be the {field.name}. Rename one.")
            if field.numbered:
                columns += [
                    c for c in header if _NUMBER.sub("", _heading(c)) in map(_heading, names) and c not in columns
                ]
            if columns:
                found += [(field, column) for column in columns]
            elif field.required or field.name in self.mapping:
                shown = ", ".join(repr(str(column)[:30]) for column in header[:12])
                raise MissingColumnError(
                    field.name,
                    f"there is no column '{names[0]}' among {shown or 'its columns'}. "
                    f"Name the column with data.columns.{field.name}=NAME; a table needs a header row.",
                )
        return found


class JointColumns(Columns):
    """Reads a record for each head whose columns the row has."""

    def __init__(self, heads: Mapping[str, Columns]) -> None:
        # A text given on its own goes to the heads that read `text`.
        parts = sorted(heads.values(), key=lambda part: part.fields[0].name != "text")
        super().__init__([field for part in parts for field in part.fields], parts[0].mapping)
        self.heads, self.first, self.wanted = heads, parts[0], set().union(*(part.wanted for part in parts))
        self.able = lru_cache(64)(self._able)

    def parse(self, row: Mapping[str, Any]) -> Record:
        records = {head: self.heads[head].parse(row) for head in self.able(tuple(row))}
        return records or self.first.parse(row)  # which names the missing column

    def _able(self, header: tuple[str, ...]) -> list[str]:
        headings = set(map(_heading, header))
        inputs = {head: part.names[part.fields[0].name] for head, part in self.heads.items()}
        return [head for head, names in inputs.items() if headings.intersection(map(_heading, names))]


def _heading(name: Any) -> str:
    """`Max Score` names the column `max_score`."""
    return fold(name).replace("_", " ")


def check_mapping(mapping: Mapping[str, str], fields: Sequence[Field]) -> None:
    names = dict.fromkeys(field.name for field in fields)
    for name in mapping:
        require(name in names, f"data.columns.{name} is not a field of this task. {suggest(name, names)}")
