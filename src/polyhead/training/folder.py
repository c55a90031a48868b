"""A run's `out` folder.

While a run lasts, all it writes is under `out/unfinished/`: the best model so far, as a checkpoint,
and the state to resume from. At the end the model moves up into `out`, its manifest last, so `out`
never loads as a mixture of two runs.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from polyhead.config.schema import TrainConfig
from polyhead.errors import PolyheadError, require
from polyhead.evaluation.overlap import SEEN
from polyhead.files import atomic, write_json, write_text
from polyhead.serving.manifest import HELPER, MANIFEST, MODEL_FILES, UNFINISHED
from polyhead.training.history import CONFIG, METRICS

STATE, RECIPE = "state.safetensors", "recipe.json"
OUT_OF_FOLD = "out_of_fold.jsonl"
PUBLISHED = (CONFIG, METRICS, OUT_OF_FOLD, SEEN, *(f"{HELPER}/{name}" for name in MODEL_FILES), *MODEL_FILES)
# What may change between a run's start and its resumption. The data's content is compared instead of its place.
INCIDENTAL: tuple[str, ...] = ("out", "overwrite", "metrics", "track", "cluster", "trials")
INCIDENTAL += tuple(f"trainer.{name}" for name in ("save_minutes", "device", "recompute", "cuda_graphs"))


class RunFolder:
    def __init__(self, config: TrainConfig) -> None:
        self.config, self.overwrite = config, config.overwrite
        self.out = Path(config.out).expanduser()
        self.work = self.out / UNFINISHED
        self.state = self.work / STATE
        self.scratch = self.work / "examples"

    def check_free(self) -> None:
        taken = [name for name in PUBLISHED if (self.out / name).exists()]
        require(
            self.overwrite or not taken or (self.state.exists() and MANIFEST not in taken),
            f"{self.out} already holds {'a finished model' if MANIFEST in taken else ', '.join(taken)}. "
            "Choose another out=, or replace it with overwrite=true.",
        )
        foreign = self.work.exists() and not (self.work / ".lock").exists() and not (self.work / RECIPE).exists()
        require(not foreign or not any(self.work.iterdir()), f"{self.work} is not a run's folder. Choose another out=.")

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Keep other runs out. One that fails before `begin` leaves nothing behind."""
        new = not self.out.exists()
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / ".lock", blocking=False).acquire()
        except Timeout:
            raise PolyheadError(f"another run is writing to {self.out}. Choose another out=.") from None
        finished = False
        try:
            with lock:
                self.check_free()
                self.scratch.mkdir(exist_ok=True)
                yield
            finished = True
        finally:
            resumable = not finished and (self.work / RECIPE).exists()
            shutil.rmtree(self.scratch if resumable else self.work, ignore_errors=True)  # NFS keeps mapped files
            if new and not any(self.out.iterdir()):
                self.out.rmdir()

    def begin(self, digests: Mapping[str, str]) -> None:
        """After this, state that is left in the folder belongs to this recipe."""
        recipe = {key: value for key, value in self.settings().items() if not key.startswith((*INCIDENTAL, "data."))}
        recipe |= {f"{name} (hash)": digest for name, digest in digests.items()}
        resumable = (self.state.exists() or any(self.work.glob("fold-*"))) and self._same(recipe)
        for path in list(self.work.rglob("*.partial") if resumable else self.work.iterdir()):
            if path.is_file() and path.name != ".lock":
                path.unlink()
            elif path.is_dir() and path != self.scratch:
                shutil.rmtree(path)
        write_json(self.work / RECIPE, recipe)
        write_text(self.work / CONFIG, yaml.safe_dump(self._plain(), sort_keys=False, allow_unicode=True))

    def settings(self) -> dict[str, Any]:
        return dict(_flatten(self._plain()))

    def _plain(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self.config)))

    def _same(self, recipe: dict[str, Any]) -> bool:
        changes = differences(json.loads((self.work / RECIPE).read_bytes()), recipe)
        require(
            self.overwrite or not changes,
            f"{self.out} holds a different unfinished run: {changes}. "
            "Repeat its command to resume it, choose another out=, or start again with overwrite=true.",
        )
        return not changes

    def keep_helper(self, checkpoint: Path) -> None:
        for name in MODEL_FILES:
            self._copy(checkpoint / name, self.work / HELPER / name)

    def publish(self, metrics: Mapping[str, Any]) -> None:
        """Until the state is removed, an interruption here is mended by resuming."""
        write_json(self.work / METRICS, metrics)
        (self.out / MANIFEST).unlink(missing_ok=True)
        for name in PUBLISHED:
            if (self.work / name).exists():
                self._copy(self.work / name, self.out / name)
            else:
                (self.out / name).unlink(missing_ok=True)  # an overwritten run's
        self.state.unlink(missing_ok=True)

    def _copy(self, source: Path, target: Path) -> None:
        with atomic(target, scratch_in=self.work) as scratch:
            shutil.copyfile(source, scratch)


def differences(before: dict[str, Any], now: dict[str, Any]) -> str:
    changed = (key for key in before | now if before.get(key) != now.get(key))
    return "; ".join(f"{key} was {before.get(key)} and is {now.get(key)}" for key in changed)


def _flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if key == "tasks" and not prefix:
            yield from _flatten({head["task"]["name"]: head["task"] for head in value}, "tasks.")
        elif isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
