"""Several ranks, on accelerate and torch.distributed."""

import io
import itertools
import os
import pickle
import signal
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn, cast

import torch
import torch.distributed as dist
from accelerate import PartialState

from polyhead.config.schema import Device
from polyhead.errors import PolyheadError, StoppedError, first_line, located, require
from polyhead.modeling.hardware import choose_device
from polyhead.ranks.team import STOP_SIGNALS, Ranks

# A rank that dies closes its sockets, which the others see at once. These are for one that freezes.
ANSWER_TIME, IDLE_TIME = timedelta(minutes=10), timedelta(hours=6)
SHORT_ORDER = 512
"""An order of up to this many bytes, such as a step's, travels in one message with its length."""


class Processes(Ranks):
    def __init__(self, device: Device, settings: str) -> None:
        super().__init__()
        on_cpu = choose_device(device).type == "cpu"
        with warnings.catch_warnings(action="ignore", category=UserWarning), _contact():  # of its choice of threads
            self.state = PartialState(cpu=on_cpu, backend="gloo" if on_cpu else "nccl", timeout=ANSWER_TIME)
            self.index, self.count = self.state.process_index, self.state.num_processes
            hosts = dist.new_group(backend="gloo", timeout=IDLE_TIME if self.index else ANSWER_TIME)
            self.hosts = cast(dist.ProcessGroup, hosts)  # every rank is a member
            given: list[Any] = [None] * self.count
            dist.all_gather_object(given, settings, self.hosts)
        require(set(given) == {settings}, "the ranks were started with different settings.")
        self.numbers = itertools.count(1)
        self.keys = {id(self): 0}
        """On the main rank: the number under which the others keep each object's twin."""
        self.dropped: list[int] = []

    def build[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        own, key = function(*arguments), next(self.numbers)  # first here, so that an error or a download comes once
        self._order(function, arguments, key)
        self.keys[id(own)] = key
        weakref.finalize(own, self._forget, id(own))
        return own

    def _forget(self, identity: int) -> None:
        self.dropped.append(self.keys.pop(identity))

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        self._order(function, arguments)
        return function(*arguments)

    def map[Result](self, function: Callable[[Any], Result], shares: Sequence[Any]) -> list[Result]:
        self._order(self._map, (function,))
        results = self._map(function, list(shares))
        for result in results:
            if isinstance(result, PolyheadError):
                raise result
        return results

    def _map(self, function: Callable[[Any], Any], shares: list[Any] | None = None) -> list[Any]:
        own: list[Any] = [None]
        results: list[Any] = [None] * self.count
        with _contact():
            dist.scatter_object_list(own, shares, 0, self.hosts)
        try:
            result = function(*own)
        except PolyheadError as error:
            result = error
        with _contact():
            dist.gather_object(result, None if self.index else results, 0, self.hosts)
        return results

    def any(self, flags: list[bool]) -> list[bool]:
        marks = torch.tensor([*flags, *(number in self.signals for number in STOP_SIGNALS)], dtype=torch.uint8)
        with _contact():
            dist.all_reduce(marks, dist.ReduceOp.MAX, self.hosts)
        found = marks.bool().tolist()
        self.signals.update(itertools.compress(STOP_SIGNALS, found[len(flags) :]))
        return found[: len(flags)]

    def add_up(self, tensor: Any) -> None:
        with _contact():
            dist.all_reduce(tensor)

    def dismiss(self) -> None:
        self._order(None, ())
        self.state.destroy_process_group()

    def follow(self) -> NoReturn:
        """What every rank but the main one does, until it is dismissed."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda number, _: self.signals.add(number))
        twins: dict[int, Any] = {0: self}
        try:
            with located(f"rank {self.index}"):
                while self._obey(twins):
                    pass
        except StoppedError:  # the main rank says why
            sys.stderr.flush()
            os._exit(1)
        self.state.destroy_process_group()
        sys.exit(0)

    def _order(self, function: Callable[..., Any] | None, arguments: Sequence[Any], key: int | None = None) -> None:
        dropped, self.dropped, message = self.dropped, [], io.BytesIO()
        _Writer(message, self.keys).dump((function, arguments, key, dropped))
        self._broadcast(message.getvalue())

    def _obey(self, twins: dict[int, Any]) -> bool:
        function, arguments, key, dropped = _Reader(io.BytesIO(self._broadcast()), twins).load()
        for old in dropped:
            del twins[old]
        if function:
            result = function(*arguments)
            twins.update({key: result} if key else {})
        return function is not None

    def _broadcast(self, message: bytes = b"") -> bytes:
        def send(content: bytes, size: int) -> bytes:
            buffer = bytearray(content.ljust(size))
            with _contact():
                dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0, self.hosts)
            return bytes(buffer)

        start = send(len(message).to_bytes(8) + message[:SHORT_ORDER], 8 + SHORT_ORDER)
        size = int.from_bytes(start[:8])
        return send(message, size) if size > SHORT_ORDER else start[8 : 8 + size]


class _Writer(pickle.Pickler):
    """Writes an object that has twins as its key."""

    def __init__(self, file: io.BytesIO, keys: dict[int, int]) -> None:
        super().__init__(file)
        self.keys = keys

    def persistent_id(self, value: Any) -> int | None:
        return self.keys.get(id(value))


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, twins: dict[int, Any]) -> None:
        super().__init__(file)
        self.twins = twins

    def persistent_load(self, key: int) -> Any:
        return self.twins[key]


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = first_line(error).rpartition("] ")[2].partition(". ")[0]
        raise StoppedError(f"lost contact with another rank ({cause}). Run the same command again.") from error
