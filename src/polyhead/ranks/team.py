"""How a command uses its ranks, and what that means when there is only one. No torch.

The main rank alone runs the command: it reads the data, decides, logs and writes. The others wait to be
told what to compute. So there is one folder and one log, and no decision on which ranks could differ.
"""

import signal
from collections.abc import Callable, Sequence
from typing import Any

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, name)]


class Ranks:
    index, count = 0, 1

    def __init__(self) -> None:
        self.signals: set[int] = set()
        """The requests to stop that have come. Another rank's arrive with the next `any`."""

    def build[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Make an object here, and then its twin on each other rank. In later calls, each rank uses its own."""
        return function(*arguments)

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a function on all ranks at once. Only such a function may use `any` and `add_up`."""
        return function(*arguments)

    def map[Result](self, function: Callable[[Any], Result], shares: Sequence[Any]) -> list[Result]:
        """Give each rank one share."""
        return [function(share) for share in shares]

    def any(self, flags: list[bool]) -> list[bool]:
        """For each flag, whether a rank has it set. It does not wait for a GPU."""
        return flags

    def add_up(self, tensor: Any) -> None:
        """Sum over the ranks, in place."""
