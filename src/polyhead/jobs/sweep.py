"""A sweep's runs. Each has a folder of its own inside the sweep's, and a finished one is not repeated."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from polyhead.config.schema import TrainConfig
from polyhead.errors import require
from polyhead.files import write_json
from polyhead.jobs.single import train
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import MANIFEST
from polyhead.training.folder import INCIDENTAL, RunFolder, differences
from polyhead.training.history import METRICS

log = logging.getLogger(__name__)
ASKED = "asked.json"
"""A run's settings before the data settled any defaults."""


@dataclass
class Member:
    config: TrainConfig

    @classmethod
    def enrol(cls, config: TrainConfig, home: Path, point: Mapping[str, object]) -> Self:
        out = home / _folder_name(point)
        asked = {key: value for key, value in RunFolder(config).settings().items() if not key.startswith(INCIDENTAL)}
        if (out / ASKED).exists():
            changes = differences(json.loads((out / ASKED).read_bytes()), asked)
            require(not changes, f"{out} is from a different sweep: {changes}. Choose another out=.")
        else:
            require(not (out / MANIFEST).exists(), f"{out} already holds a model. Choose another out=.")
            write_json(out / ASKED, asked)
        return cls(replace(config, out=str(out)))

    def __call__(self, ranks: Ranks) -> dict[str, Any]:
        if metrics := finished(Path(self.config.out)):
            return metrics
        log.info("\nRun %s", self.config.out)
        return train(self.config, ranks)


def finished(out: Path) -> dict[str, Any] | None:
    """The run's metrics, if it has ended."""
    return json.loads((out / METRICS).read_bytes()) if (out / MANIFEST).exists() else None


def dev_scores(metrics: Mapping[str, Any]) -> dict[str, float]:
    """What ranks a run. Test scores never do."""
    return metrics.get("cross_validation") or metrics["dev"]


def _folder_name(point: Mapping[str, object]) -> str:
    name = ",".join(f"{key}={value}" for key, value in point.items()) or "run"
    safe = re.sub(r"[^\w.,=+-]", "_", name, flags=re.ASCII)[:120]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
