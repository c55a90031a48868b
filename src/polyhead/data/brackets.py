"""Mentions marked by brackets on words, and CoNLL-2012's files, which have them in the last column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from polyhead.data.chains import ENTITY, EVENT, Mention, document
from polyhead.data.grids import Numbered
from polyhead.errors import require
from polyhead.text.words import join_words

_BRACKET = re.compile(r"(\(?)([^()|]+)(\)?)")
_CELL = re.compile(r"(\(\d+\)?|\d+\)|\|)+")
_BEGIN = re.compile(r"\s*# ?begin document\W*([^)\s]*)\)?;?\s*(?:part (\d+))?", re.IGNORECASE)
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "/.": ".", "/?": "?", "``": '"', "''": '"'}


class Bracketed(NamedTuple):
    chain: str
    details: list[str]
    """What follows the chain's name in the opening bracket."""
    first: int
    last: int


def bracketed(cells: Iterable[tuple[int, str]]) -> list[Bracketed]:
    """From each word's row number and its brackets, such as `(1-person(2)` or `1)`, in the order of their opening."""
    found: list[Bracketed] = []
    unclosed: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for place, (number, cell) in enumerate(cells):
        for opens, content, closes in _BRACKET.findall(cell):
            chain, *details = content.split("-")
            if opens:
                unclosed[chain].append((len(found), number))
                found.append(Bracketed(chain, details, place, place))
            if closes:
                require(unclosed[chain], f"row {number}: a mention of {chain} ends here, and none began.")
                index, _ = unclosed[chain].pop()
                found[index] = found[index]._replace(last=place)
    for chain, waiting in unclosed.items():
        require(not waiting, f"row {waiting and waiting[0][1]}: a mention of {chain} begins here, and never ends.")
    return found


def is_conll2012(head: Sequence[str]) -> bool:
    return any(map(_BEGIN.match, head))


def read_conll2012(lines: Iterable[str]) -> Numbered:
    """Each part is a document. A mention of one word that is tagged as a verb is an event."""
    for number, name, rows in _parts(lines):
        text, spans = join_words([_ESCAPES.get(cells[3], cells[3]) for _, cells in rows])
        marks = [(row, cells[-1] if len(cells) > 4 and _CELL.fullmatch(cells[-1]) else "") for row, cells in rows]
        mentions = []
        for chain, _, first, last in bracketed(marks):
            is_verb = first == last and rows[first][1][4].startswith("VB")
            mentions.append(Mention(chain, spans[first][0], spans[last][1], kind=EVENT if is_verb else ENTITY))
        yield number, {"id": name, **document(text, mentions)}


def _parts(lines: Iterable[str]) -> Iterator[tuple[int, str, list[tuple[int, list[str]]]]]:
    def rows() -> Iterator[tuple[tuple[int, str], tuple[int, list[str]]]]:
        part = 1, ""
        for number, line in enumerate(lines, 1):
            if begin := _BEGIN.match(line):
                part = number, "/".join(filter(None, begin.groups()))
            elif line.strip() and not line.lstrip().startswith("#"):
                cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line else None)]
                require(len(cells) > 3, f"row {number}: CoNLL-2012 has the word in its fourth column.")
                yield part, (number, cells)

    for (number, name), group in groupby(rows(), lambda row: row[0]):
        yield number, name, [row for _, row in group]
