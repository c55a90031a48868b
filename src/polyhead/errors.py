"""The error that users see, and help in wording it."""

import difflib
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class PolyheadError(ValueError):
    """A fault in the user's input or settings. The commands print it without a traceback."""


class StoppedError(PolyheadError):
    """The work was cut short from outside. The same command takes it up again."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file and row, before any error raised inside."""
    try:
        yield
    except StoppedError:
        raise
    except PolyheadError as error:
        raise PolyheadError(f"{place}: {error}") from None


def require(condition: object, message: str) -> None:
    if not condition:
        raise PolyheadError(message)


def require_training(what: str) -> None:
    """A service host has neither torch nor transformers."""
    complete = all(map(importlib.util.find_spec, ("torch", "transformers", "accelerate", "onnxscript")))
    require(complete, f"{what} needs the training libraries. In Polyhead's folder, run: pip install '.[train]'")


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the near match or, if there is none, the choices."""
    known = list(choices)
    if near := difflib.get_close_matches(wrong.lower(), known, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(known)}."


def first_line(error: BaseException) -> str:
    """The gist of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
