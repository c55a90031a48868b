"""What `input=` names, as documents with names."""

from collections.abc import Iterator
from pathlib import Path

from polyhead.config.schema import TableConfig
from polyhead.data import sources, tables
from polyhead.data.fields import Columns, Field, as_string, check_mapping
from polyhead.errors import located, require
from polyhead.summaries.sentences import unwrapped
from polyhead.summaries.summary import MAX_CHARACTERS

TEXT = Field("text", as_string, aliases=("review",))
PROSE = (".txt", ".md", ".text", "")


def read_documents(source: str, data: TableConfig) -> dict[str, str]:
    """Of several files, one of prose is a document. In a table, or in a single file, each row is one."""
    check_mapping(data.columns, [TEXT])
    documents, size = {}, 0
    for name, text in _named(source, Columns([TEXT], data.columns), data.sheet):
        documents[name], size = text, size + len(text)
        require(size <= MAX_CHARACTERS, f"{source}: the texts have over {MAX_CHARACTERS:,} characters in all.")
    return documents


def _named(source: str, columns: Columns, sheet: str | None) -> Iterator[tuple[str, str]]:
    folder = Path(source).expanduser()
    if not (folder.is_dir() or sources.is_pattern(source)):
        yield from _rows(source, columns, sheet)
        return
    found = sorted(folder.rglob("*")) if folder.is_dir() else list(map(Path, sources.matches(source)))
    names = {path: str(path.relative_to(folder) if folder.is_dir() else path) for path in found if path.is_file()}
    for path, name in names.items():
        if folder.is_dir() and any(part.startswith((".", "~$")) for part in Path(name).parts):
            continue
        if path.suffix.lower() in PROSE:
            yield name, _prose(path)
        else:
            yield from ((f"{name}:{row}", text) for row, text in _rows(str(path), columns, sheet))


def _rows(source: str, columns: Columns, sheet: str | None) -> Iterator[tuple[str, str]]:
    """By their numbers, as an editor or a spreadsheet shows them."""
    suffix = Path(source).suffix.lower()
    if suffix == ".md":
        rows = list(enumerate(_prose(Path(source).expanduser()).splitlines(), 1))
    else:
        rows = [(number, row.record["text"]) for number, row in sources.numbered(source, columns, sheet)]
    if suffix in (".txt", ".md") or source == sources.STDIN:
        rows = [(rows[index][0], text) for index, text in unwrapped([text for _, text in rows])]
    return ((str(number), text) for number, text in rows)


def _prose(path: Path) -> str:
    with located(str(path)):
        require(path.is_file(), "there is no such file.")
        with tables.open_text(path) as file:
            return file.read(MAX_CHARACTERS + 1)
