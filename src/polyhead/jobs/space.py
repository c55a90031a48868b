"""The settings that a sweep varies, in Hydra's grammar for sweeps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple, Self

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep
from hydra.errors import HydraException

from polyhead.config.compose import LISTS, LITERAL, compose
from polyhead.config.schema import TrainConfig
from polyhead.errors import PolyheadError, first_line, require

MAX_RUNS = 1000


class Interval(NamedTuple):
    low: float
    high: float
    log: bool
    whole: bool


@dataclass
class Space:
    fixed: list[str]
    varied: dict[str, list[str] | Interval]
    config_dir: Path | None

    @classmethod
    def parse(cls, overrides: Sequence[str], config_dir: Path | None) -> Self:
        space = cls([], {}, config_dir and config_dir.resolve())
        for override in overrides:
            key = override.partition("=")[0].lstrip("+")
            if values := _values(key, override):
                require(key not in ("out", "trials") and not key.startswith("cluster"), f"a sweep cannot vary {key}.")
                space.varied[key] = values
            else:
                space.fixed.append(override)
                space.varied.pop(key, None)
        return space

    def config(self, point: Mapping[str, object]) -> TrainConfig:
        return compose(TrainConfig, [*self.fixed, *(f"{key}={value}" for key, value in point.items())], self.config_dir)

    def corners(self) -> list[dict[str, object]]:
        """Points that between them have every choice, and both ends of every interval."""
        ends = {key: values[:2] if isinstance(values, Interval) else values for key, values in self.varied.items()}
        count = max(map(len, ends.values()), default=1)
        return [{key: values[index % len(values)] for key, values in ends.items()} for index in range(count)]

    def grid(self) -> list[dict[str, object]]:
        for key, values in self.varied.items():
            require(not isinstance(values, Interval), f"{key} is an interval. Say how many points to try: trials=N.")
        count = math.prod(map(len, self.varied.values()))
        require(count <= MAX_RUNS, f"this grid has over {MAX_RUNS:,} runs. Search it instead, with trials=N.")
        return [dict(zip(self.varied, point, strict=True)) for point in product(*self.varied.values())]


def _values(key: str, override: str) -> list[str] | Interval | None:
    """None, if this setting does not vary."""
    text = override.partition("=")[2]
    if key in LISTS:
        return None
    if LITERAL.fullmatch(key):  # names are taken as typed, unless a comma joins several
        whole = "," not in text or key == "out" or text.startswith(("'", '"')) or Path(text).expanduser().exists()
        return None if whole else text.split(",")
    try:
        parsed = OverridesParser.create().parse_override(override)
    except HydraException as error:
        raise PolyheadError(f"cannot read '{override}': {first_line(error)}") from error
    if isinstance(sweep := parsed.value(), IntervalSweep):
        low, high, log = sweep.start or 0, sweep.end or 0, "log" in sweep.tags
        require(low < high and (low > 0 or not log), f"{key}: an interval must rise, and a logarithmic one be above 0.")
        return Interval(low, high, log, isinstance(sweep.start, int))
    if not parsed.is_sweep_override():
        return None
    require(not text.startswith("glob("), f"{key}: list the choices, with commas between them.")
    values = list(dict.fromkeys(islice(parsed.sweep_string_iterator(), MAX_RUNS + 1)))
    require(0 < len(values) <= MAX_RUNS, f"{key} must have from 1 to {MAX_RUNS:,} values.")
    return values
