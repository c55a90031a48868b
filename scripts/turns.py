"""Timing contestants side by side.

Each lives in its own process, for its own peak memory, and they take short turns. A machine whose
speed drifts therefore slows all of them alike.
"""

import math
import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any


class Turns:
    """A contestant's side: call `start` when ready, then `done` after each turn's work."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe = pipe

    def start(self) -> None:
        self._wait("ready")

    def done(self, examples: int) -> None:
        self._wait((examples, time.perf_counter() - self.started))

    def restart(self) -> None:
        """Leave this turn's work so far out of its time."""
        self.started = time.perf_counter()

    def _wait(self, message: object) -> None:
        self.pipe.send(message)
        self.pipe.recv()
        self.restart()


@dataclass
class Result:
    turns: list[tuple[int, float]] = field(default_factory=list)
    """Examples and seconds."""
    peak_mb: int = 0
    score: float | None = None

    def rate(self, skip: int) -> float:
        """Examples a second, after `skip` turns of warm-up."""
        if not self.turns:
            return math.nan
        examples, seconds = zip(*self.turns[skip:], strict=True)
        return sum(examples) / sum(seconds)


Contestant = Callable[[Turns], float | None]


def _play(contestant: Contestant, pipe: Connection) -> None:
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1")
    score = contestant(Turns(pipe))
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    pipe.send({"score": score, "peak_mb": peak // 1024})


def _hear(pipe: Connection, order: str | None = None) -> Any:
    """A contestant that has died, and shown its error, counts as finished."""
    try:
        if order:
            pipe.send(order)
        return pipe.recv()
    except (EOFError, ConnectionError):
        return {"turns": []}


def race(contestants: Mapping[Any, Contestant], together: bool = False) -> dict[Any, Result]:
    """They get ready one by one or, where there are cores to spare, `together`."""
    context = multiprocessing.get_context("spawn")
    playing: dict[Any, tuple[Any, Connection]] = {}
    for name, contestant in contestants.items():
        ours, theirs = context.Pipe()
        process = context.Process(target=_play, args=(contestant, theirs))
        process.start()
        theirs.close()
        playing[name] = process, ours
        if not together:
            _hear(ours)
    for _, pipe in playing.values() if together else ():
        _hear(pipe)
    results = {name: Result() for name in contestants}
    while playing:
        for name, (process, pipe) in list(playing.items()):
            message = _hear(pipe, "go")
            if isinstance(message, dict):
                vars(results[name]).update(message)
                process.join()
                del playing[name]
            else:
                results[name].turns.append(message)
    return results


def report(results: Mapping[str, Result], skip: int) -> None:
    ours = results["polyhead"].rate(skip)
    print("| | examples/s | Polyhead's lead | peak MB | score |\n|---|---|---|---|---|")
    for name, result in results.items():
        rate, score = result.rate(skip), "" if result.score is None else f"{result.score:.4f}"
        print(f"| {name} | {rate:.1f} | {ours / rate:.2f}x | {result.peak_mb} | {score} |", flush=True)
