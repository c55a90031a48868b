"""Reading back what a run wrote about itself."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from polyhead.errors import PolyheadError

CONFIG, METRICS = "config.yaml", "metrics.json"


@dataclass
class History:
    """What a run's folder says of it. The best model of an unfinished run has no metrics."""

    config: dict[str, Any]
    metrics: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "History":
        try:
            config = yaml.safe_load((folder / CONFIG).read_bytes()) if (folder / CONFIG).exists() else {}
            return cls(config, json.loads((folder / METRICS).read_bytes()) if (folder / METRICS).exists() else {})
        except (yaml.YAMLError, ValueError) as error:
            raise PolyheadError(f"{folder}: {CONFIG} or {METRICS} is damaged.") from error

    def head(self, name: str) -> dict[str, Any]:
        """Its `task` and its `data`."""
        heads = self.config.get("tasks") or [self.config]
        return next((head for head in heads if head.get("task", {}).get("name") == name), {"task": {}, "data": {}})

    def of_head(self, name: str, table: str) -> dict[str, Any]:
        """The head's part of a table of the metrics."""
        own = self.metrics.get(table, {}).items()
        prefix = f"{name}." * any("." in key for key, _ in own)
        return {key.removeprefix(prefix): value for key, value in own if key.startswith(prefix)}
