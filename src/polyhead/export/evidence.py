"""The rows that export calibrates, checks and scores a bundle on."""

from dataclasses import dataclass, field, replace

from polyhead.config.schema import DataConfig, ExportConfig, TaskConfig, TrainConfig
from polyhead.data import sources
from polyhead.data.fields import Record
from polyhead.errors import PolyheadError, require
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import characters, columns_for
from polyhead.training.history import CONFIG, History
from polyhead.training.splits import Splits


@dataclass
class Evidence:
    """For one head."""

    train: list[Record] = field(default_factory=list)
    dev: list[Record] = field(default_factory=list)
    lack: str = "the run had no dev rows"
    """Why `dev` is empty, if it is."""


def gather(config: ExportConfig, manifest: Manifest, history: History, head: str) -> Evidence:
    """The run's own data, if it is still there. `data.dev` takes the place of its dev rows."""
    try:
        found = _from_run(manifest, history, head)
    except (PolyheadError, OSError) as error:
        found = Evidence(lack=f"the run's data cannot be read ({str(error).rstrip('.')})")
    if config.data.dev:
        columns = columns_for(manifest.only(head), config.data.columns, gold=True)
        found.dev = [row.record for row in sources.read_all(config.data.dev, columns, config.data.sheet)]
    return found


def _from_run(manifest: Manifest, history: History, head: str) -> Evidence:
    saved, codec = history.head(head), manifest.codecs[head]
    require(saved["data"], f"the checkpoint has no {CONFIG}")
    task = TaskConfig(codec.kind, head, sample=saved["task"]["sample"])
    data = replace(DataConfig(**saved["data"]), test=None, more_tests={}, extra=[], unlabelled=[])
    data.train = data.train or task.sample
    parts = Splits.read(TrainConfig(task, data=data, seed=history.config["seed"]), codec).parts
    counts = history.of_head(head, "rows")
    require(all(counts.get(name, len(part)) == len(part) for name, part in parts.items()), "it has changed")
    return Evidence(list(parts["train"]), list(parts.get("dev", ())))


def spread(records: list[Record], size: int) -> list[Record]:
    """Evenly spaced records, with about `size` characters in all."""
    return records[:: max(sum(map(characters, records)) // size, 1)]
