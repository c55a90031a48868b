"""A task's fields, and finding them among a user's columns."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from polyhead.errors import PolyheadError, located, require, suggest

Record = dict[str, Any]
MAX_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Field:
    name: str
    parse: Callable[[Any], Any]
    """Checks a cell and gives its clean value."""
    required: bool = True
    gold: bool = False


def as_text(value: Any) -> str:
    """Text in composed form, with single spaces. A missing value is empty text."""
    if value is None:
        return ""
    if isinstance(value, list | dict | bytes):
        raise PolyheadError(f"expected text, found a {type(value).__name__}.")
    text = str(value)
    if len(text) > MAX_CHARACTERS:
        raise PolyheadError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    text = text.encode(errors="ignore").decode()  # drops half an emoji, as left by cutting UTF-16 text
    return " ".join(unicodedata.normalize("NFC", text).split())


def as_name(value: Any) -> str:
    """A label or a group. The number 1.0, as spreadsheets store it, is "1"."""
    name = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
    require(name, "the cell is empty.")
    return name


def fold(name: Any) -> str:
    """The form in which names compare equal, whatever their case, width, spacing and full stop."""
    folded = unicodedata.normalize("NFKC", as_text(name)).casefold()
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


class Columns:
    """Reads `fields` from rows.

    A field is in the column that `mapping` names. Otherwise it is in the column that the model was
    `trained` with or, failing that, the one of its own name.
    """

    def __init__(
        self, fields: Sequence[Field], mapping: Mapping[str, str], trained: Mapping[str, str] | None = None
    ) -> None:
        self.fields, self.mapping = fields, mapping
        trained = trained or {}
        self.names = {
            field.name: [mapping[field.name]]
            if field.name in mapping
            else [trained.get(field.name, field.name), field.name]
            for field in fields
        }
        self.wanted = {fold(name) for names in self.names.values() for name in names}
        self.find = lru_cache(64)(self._find)

    def parse(self, row: Mapping[str, Any]) -> Record:
        record = {}
        for field, column in self.find(tuple(row)):
            try:
                record[field.name] = field.parse(row.get(column))
            except PolyheadError:
                with located(f"column '{column}'"):
                    raise
        return record

    def lone(self, text: str) -> Record:
        """The row that a text given on its own stands for."""
        return {self.names[self.fields[0].name][-1]: text}

    def matches(self, header: Iterable[Any]) -> int:
        """How many of the columns this candidate for the header row holds."""
        return len(self.wanted & {fold(cell) for cell in header})

    def _find(self, header: tuple[str, ...]) -> list[tuple[Field, str]]:
        found = []
        for field in self.fields:
            names = self.names[field.name]
            candidates = ([column for column in header if fold(column) == fold(name)] for name in names)
            columns = next(filter(None, candidates), [])
            require(len(columns) < 2, f"the columns {columns} could each be the {field.name}. Rename one.")
            if columns:
                found.append((field, columns[0]))
            elif field.required or field.name in self.mapping:
                shown = ", ".join(repr(str(column)[:30]) for column in header[:12])
                raise PolyheadError(
                    f"there is no column '{names[0]}' among {shown or 'its columns'}. "
                    f"Name the column with data.columns.{field.name}=NAME; a table needs a header row."
                )
        return found


def check_mapping(mapping: Mapping[str, str], fields: Sequence[Field]) -> None:
    names = [field.name for field in fields]
    for name in mapping:
        require(name in names, f"data.columns.{name} is not a field of this task. {suggest(name, names)}")
