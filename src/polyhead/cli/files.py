"""The `input=` and `output=` that verbs share."""

import sys
from collections.abc import Sequence
from pathlib import Path

from polyhead.config.schema import FilesConfig
from polyhead.errors import require


def check_files(config: FilesConfig, endings: Sequence[str]) -> tuple[str, Path | None]:
    """The source to read, and the file to write, if it is not standard output."""
    from polyhead.data.sources import STDIN

    source, output = config.input or STDIN, check_ending(config.output, endings)
    if output:
        inputs = Path(source).expanduser().resolve()
        overwrites = output.resolve() == inputs or ("*" in source and output.resolve().match(str(inputs)))
        require(not overwrites, "output would overwrite input.")
    require(config.input or not sys.stdin.isatty(), "name a file with input=FILE, or pipe text in.")
    return source, output


def check_ending(output: str | None, endings: Sequence[str]) -> Path | None:
    path = Path(output).expanduser() if output else None
    require(not path or path.suffix.lower() in endings, f"{path}: the name must end in one of {', '.join(endings)}.")
    return path
