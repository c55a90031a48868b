"""Sending a run's curves to TensorBoard, Weights & Biases or MLflow, through accelerate's trackers."""

import importlib.util
import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from polyhead.config.schema import Tracker
from polyhead.errors import require
from polyhead.files import write_json
from polyhead.training.folder import RunFolder

Track = Callable[[str, Mapping[str, Any], int], None]
"""Takes a section's name, its values and the step."""
PROJECT, IDS = "polyhead", "trackers.json"
# The user's own values win.
LOCAL = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}


def check_installed(wanted: Sequence[Tracker]) -> None:
    for name in wanted:
        require(importlib.util.find_spec(name), f"track=[{name}] needs its package. Run: pip install {name}")


def nowhere(section: str, values: Mapping[str, Any], step: int) -> None:
    pass


@contextmanager
def tracking(wanted: Sequence[Tracker], folder: RunFolder, on_cpu: bool) -> Iterator[Track]:
    """A resumed run goes on under the ids that it began with."""
    if not wanted:
        yield nowhere
        return
    os.environ.update(LOCAL | dict(os.environ))
    from accelerate import Accelerator

    saved = folder.work / IDS
    ids = json.loads(saved.read_bytes()) if saved.exists() else {"wandb": uuid.uuid4().hex}
    name, project = "/".join(folder.out.resolve().parts[-2:]), os.environ.get("WANDB_PROJECT", PROJECT)
    options = {
        "wandb": {"name": name, "id": ids["wandb"], "resume": "allow", "dir": str(folder.out)},
        "mlflow": {"run_name": name, "run_id": ids.get("mlflow")},
    }
    boards = Path(folder.out, "tensorboard")
    accelerator = Accelerator(cpu=on_cpu, log_with=[name.value for name in wanted], project_dir=str(boards))
    settings = {key: json.dumps(value, ensure_ascii=False).strip('"') for key, value in folder.settings().items()}
    accelerator.init_trackers(project, None if saved.exists() else settings, options)
    if Tracker.mlflow in wanted:
        ids["mlflow"] = accelerator.get_tracker("mlflow", unwrap=True).info.run_id
    write_json(saved, ids)

    def track(section: str, values: Mapping[str, Any], step: int) -> None:
        # Weights & Biases drops a step below its last, as a fold's are. It gets the step as a value instead.
        numbers = {f"{section}/{key}": value for key, value in values.items() if isinstance(value, float)}
        for tracker in accelerator.trackers if numbers else ():
            tracker.log(*((numbers | {"step": step}, None) if tracker.name == "wandb" else (numbers, step)))

    if Tracker.wandb in wanted:
        accelerator.get_tracker("wandb", unwrap=True).define_metric("*", step_metric="step")
    try:
        yield track
    finally:
        for tracker in accelerator.trackers:  # `end_training` would also part the ranks
            tracker.finish()
