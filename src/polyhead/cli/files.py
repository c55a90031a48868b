"""The `input=` and `output=` that verbs share."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from polyhead.config.schema import FilesConfig, PredictConfig
from polyhead.errors import require

if TYPE_CHECKING:
    from polyhead.data.fields import Record
    from polyhead.data.sources import Row
    from polyhead.serving.manifest import Manifest
    from polyhead.serving.predictor import Predictor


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


@contextmanager
def predicting(
    config: PredictConfig, manifest: "Manifest", source: str
) -> Iterator[tuple["Predictor", Iterator["Row"]]]:
    """The model, on all the ranks, and the source's rows as it reads them."""
    from polyhead.data import sources
    from polyhead.loading import open_predictor
    from polyhead.ranks.launch import join
    from polyhead.ranks.sharding import shard
    from polyhead.serving.predictor import columns_for

    with join(config.device, config) as ranks:
        rows = sources.read(source, columns_for(manifest, config.data.columns, gold=False), config.data.sheet)
        first = list(islice(rows, 1))  # a wrong file fails before torch loads
        folder = Path(config.checkpoint).expanduser()
        predictor = ranks.build(open_predictor, folder, manifest, config.device, config.precision)
        yield shard(predictor, ranks), chain(first, rows)


def write_rows(output: Path | None, rows: Iterable["Record"]) -> None:
    from polyhead.data import writing

    if output:
        writing.write_file(output, rows)
        return
    writing.write_json_lines(_stdout(), rows)
    sys.stdout.flush()


def print_lines(lines: Iterable[str]) -> None:
    """Users' text, without the codes that a terminal would act on."""
    print(*(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines), sep="\n", file=_stdout())


def _stdout() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    return sys.stdout
