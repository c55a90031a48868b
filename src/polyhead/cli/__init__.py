"""The `polyhead` command.

Each verb is a module with a docstring, which is its help, a `SCHEMA` and a `run`. They import heavy
libraries only after the settings and the files have been checked, so that mistakes show at once.
"""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from polyhead.cli import evaluate, export, predict, rank, serve, train
from polyhead.config.compose import compose
from polyhead.errors import PolyheadError

VERBS = {"train": train, "evaluate": evaluate, "predict": predict, "export": export, "serve": serve, "rank": rank}


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    verb = VERBS[options.verb]
    _set_up_logging()
    # torch and transformers make millions of lasting objects, which the collector would walk as they load and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        verb.run(compose(verb.SCHEMA, options.settings, options.config_dir))
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PolyheadError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR"):
            raise
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "polyhead",
        description="Train transformer encoders on text tasks, and score, export and serve them.",
        epilog="'polyhead train' alone trains on a bundled sample. 'polyhead VERB --help' shows a verb's settings.",
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    for name, verb in VERBS.items():
        summary, _, details = (verb.__doc__ or "").partition("\n")
        raw = argparse.RawDescriptionHelpFormatter
        sub = verbs.add_parser(name, help=summary, description=summary, epilog=details.strip(), formatter_class=raw)
        sub.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="Hydra overrides, as below")
        sub.add_argument("--config-dir", type=Path, metavar="DIR", help="a folder with your own YAML files")
    return parser


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


def _set_up_logging() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    log = logging.getLogger("polyhead")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_AboveProgressBar()], False
