"""The `polyhead` command.

Each verb is a module with a docstring, which is its help, a `SCHEMA`, a `run` and perhaps a `sweep`. They
import heavy libraries only after the settings and the files have been checked, so that mistakes show at once.
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from polyhead.cli import evaluate, export, fetch, predict, rank, runs, serve, suggest, summarize, train
from polyhead.config.compose import compose
from polyhead.errors import PolyheadError
from polyhead.jobs.space import Space
from polyhead.logs import set_up_logging

_MODULES = (train, evaluate, predict, export, serve, suggest, summarize, rank, fetch, runs)
VERBS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options, later = parser.parse_known_args(arguments)  # settings may also follow an option
    if any(argument.startswith("-") for argument in later):
        parser.error(f"unrecognized arguments: {' '.join(later)}")
    options.settings += later
    verb = VERBS[options.verb]
    set_up_logging()
    # torch and transformers make millions of lasting objects, which the collector would walk as they load and at exit.
    gc.set_threshold(100_000)
    atexit.register(_spare_the_last_collection)
    try:
        if options.multirun:
            verb.sweep(Space.parse(options.settings, options.config_dir))
        else:
            verb.run(compose(verb.SCHEMA, options.settings, options.config_dir))
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PolyheadError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR"):
            raise
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _spare_the_last_collection() -> None:
    if "triton" in sys.modules:  # it would list each of its objects as a leak
        gc.unfreeze()
    else:
        gc.freeze()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "polyhead",
        description="Train transformer encoders on text tasks, and score, export and serve them.",
        epilog="'polyhead train' alone trains on a bundled sample. 'polyhead VERB --help' shows a verb's settings.",
    )
    parser.set_defaults(multirun=False)
    verbs = parser.add_subparsers(dest="verb", required=True)
    for name, verb in VERBS.items():
        summary, _, details = (verb.__doc__ or "").partition("\n")
        raw = argparse.RawDescriptionHelpFormatter
        sub = verbs.add_parser(name, help=summary, description=summary, epilog=details.strip(), formatter_class=raw)
        sub.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="Hydra overrides, as below")
        sub.add_argument("--config-dir", type=Path, metavar="DIR", help="a folder with your own YAML files")
        if hasattr(verb, "sweep"):
            sub.add_argument("-m", "--multirun", action="store_true", help="sweep over settings such as seed=0,1,2")
    return parser
