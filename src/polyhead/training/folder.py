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
from polyhead.files import atomic, write_json, write_text
from polyhead.serving.manifest import HELPER, MANIFEST, MODEL_FILES, UNFINISHED

CONFIG, METRICS, STATE, RECIPE = "config.yaml", "metrics.json", "state.safetensors", "recipe.json"
OUT_OF_FOLD = "out_of_fold.jsonl"
PUBLISHED = (CONFIG, METRICS, OUT_OF_FOLD, *(f"{HELPER}/{name}" for name in MODEL_FILES), *MODEL_FILES)
# What may change between a run's start and its resumption. The data's content is compared instead of its place.
_FREE: tuple[str, ...] = ("out", "overwrite", "metrics", "data.")
_FREE += tuple(f"trainer.{name}" for name in ("save_minutes", "device", "recompute", "cuda_graphs"))


class RunFolder:
    def __init__(self, config: TrainConfig) -> None:
        self.config, self.overwrite = config, config.overwrite
        self.out = Path(config.out).expanduser()
        self.work = self.out / UNFINISHED
        self.state = self.work / STATE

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
    def claim(self, digests: Mapping[str, str]) -> Iterator[None]:
        """Hold the folder for this run. State that is left in it belongs to this recipe."""
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / ".lock", blocking=False).acquire()
        except Timeout:
            raise PolyheadError(f"another run is writing to {self.out}. Choose another out=.") from None
        with lock:
            self.check_free()
            settings = json.loads(json.dumps(asdict(self.config)))  # plain values, for YAML
            recipe = {key: value for key, value in _flatten(settings) if not key.startswith(_FREE)}
            recipe |= {f"{name} (hash)": digest for name, digest in digests.items()}
            resumable = (self.state.exists() or any(self.work.glob("fold-*"))) and self._same(recipe)
            for path in list(self.work.rglob("*.partial") if resumable else self.work.iterdir()):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path.name != ".lock":
                    path.unlink()
            write_json(self.work / RECIPE, recipe)
            write_text(self.work / CONFIG, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
            yield
        shutil.rmtree(self.work)

    def _same(self, recipe: dict[str, Any]) -> bool:
        before = json.loads((self.work / RECIPE).read_bytes())
        changes = [
            f"{key} was {before.get(key)} and is {recipe.get(key)}"
            for key in before | recipe
            if before.get(key) != recipe.get(key)
        ]
        require(
            self.overwrite or not changes,
            f"{self.out} holds a different unfinished run: {'; '.join(changes)}. "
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


def _flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if key == "tasks" and not prefix:
            yield from _flatten({head["task"]["name"]: head["task"] for head in value}, "tasks.")
        elif isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
