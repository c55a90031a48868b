"""One training run, from its data to a finished checkpoint."""

import json
import logging
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from polyhead.config.schema import Device, Precision, TrainConfig
from polyhead.data.fields import Record
from polyhead.data.sources import Row
from polyhead.data.writing import write_file
from polyhead.errors import located, require
from polyhead.evaluation.overlap import load_seen, save_seen
from polyhead.evaluation.scoring import format_scores
from polyhead.loading import open_predictor
from polyhead.modeling.hardware import describe_hardware
from polyhead.ranks.sharding import shard
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.training.fit import Fit
from polyhead.training.folder import OUT_OF_FOLD, RunFolder
from polyhead.training.judge import Judge, named
from polyhead.training.prepare import Prepared, prepare
from polyhead.training.splits import Splits
from polyhead.training.tracking import Track, tracking

log = logging.getLogger(__name__)


class Run:
    def __init__(self, config: TrainConfig, heads: Sequence[Splits], folder: RunFolder, ranks: Ranks) -> None:
        self.config, self.heads, self.folder, self.ranks, self.judge = config, heads, folder, ranks, Judge(heads)
        helpers = {Path(name).expanduser() for splits in heads if (name := splits.config.task.helper())}
        require(len(helpers) < 2, "the heads of one model cannot read different helper models.")
        self.helper_path = next(iter(helpers), None)
        self.helper = self._open(self.helper_path) if self.helper_path else None
        require(not (self.helper and self.helper.manifest.bundle), "a helper model must be a checkpoint, not a bundle.")

    def train(self) -> dict[str, Any]:
        """Train, or resume, and return what `metrics.json` holds."""
        started = time.monotonic()
        with self.folder.hold():
            self._teach()
            ready = [self._prepare(self.heads, quiet=False)]  # this checks the encoder, and settles the defaults
            self.folder.begin(self._by_head(Splits.digests))
            if self.helper_path:
                self.folder.keep_helper(self.helper_path)
            device = ready[0].loop.device
            with tracking(self.config.track, self.folder, on_cpu=device.type == "cpu") as track:
                scores, details = {}, {}
                if self.heads[0].folds:
                    ready.clear()
                    scores["cross_validation"], details["folds"] = self._cross_validate(self.heads[0], track)
                    log.info("Final model, on all the rows")
                    ready.append(self._prepare(self.heads))
                best, figures = self._fit(ready.pop(), self.folder.work, track)
                scores |= ({"dev": best["dev"]} if best["dev"] else {}) | self._test()
                for name, values in scores.items():
                    log.info("%-5s %s", name, format_scores(values))
                    track(f"final/{name}", values, best["step"])
            rows = self._by_head(lambda splits: {name: len(part) for name, part in splits.parts.items()})
            metrics = scores | {"metric": self.judge.metric, "rows": rows} | figures | details
            metrics |= {
                "seconds": round(time.monotonic() - started),
                "hardware": describe_hardware(device, self.ranks.count),
            }
            starts = [Path(name).expanduser() for name in (self.config.init, self.config.teacher) if name]
            save_seen(self.folder.work, [splits.seen() for splits in self.judge.heads] + list(map(load_seen, starts)))
            self.folder.publish(metrics)
        log.info("Saved the model from epoch %g to %s", best["epoch"], self.folder.out)
        return metrics

    def _teach(self) -> None:
        teacher = shard(self._open(Path(name).expanduser()), self.ranks) if (name := self.config.teacher) else None
        for splits in self.judge.heads:
            with located("teacher" if teacher else "data.unlabelled"):
                splits.learn_from(teacher)

    def _prepare(self, heads: Sequence[Splits], quiet: bool = True) -> Prepared:
        return prepare(self.config, heads, self.ranks, self.folder.scratch, self.helper, quiet)

    def _fit(self, prepared: Prepared, place: Path, track: Track) -> tuple[dict[str, Any], dict[str, Any]]:
        """Leave a checkpoint in `place`. Gives its entry in the history, and the run's figures."""
        loop, manifest, predictor = prepared
        manifest.save(place)

        def score_dev() -> dict[str, Any]:
            return {"dev": self.judge(predictor, "dev"), "calibration": self.judge.calibration}

        progress = Fit(loop, place, score_dev, self.judge.chooser, track).run()
        best = progress.best(self.judge.chooser) or {}
        replace(manifest, calibration=best["calibration"]).save(place)
        rate = round(progress.step / loop.epoch_steps * len(loop.sizes) / progress.seconds, 1)
        return best, {"best_step": best["step"], "examples_per_second": rate, "history": progress.history}

    def _test(self) -> dict[str, dict[str, Any]]:
        tests = dict.fromkeys(name for splits in self.heads for name in splits.parts if name.startswith("test"))
        if not tests:
            return {}
        saved = shard(self._open(self.folder.work, self.helper), self.ranks)
        return {name: self.judge(saved, name) for name in tests}

    def _cross_validate(self, splits: Splits, track: Track) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The pooled scores, and each fold's. A fold's rows play no part in training or choosing its model."""
        predicted: dict[int, Record] = {}
        records: dict[int, Record] = {}
        by_fold, scorer = [], self.judge.scorers[splits.name]
        for number, held in enumerate(splits.folds, 1):
            log.info("Fold %d of %d: %s rows held out", number, len(splits.folds), f"{len(held):,}")
            rows = self._predict_fold(splits, number, held, track)
            by_fold.append(scorer([row.record for row in held.values()], rows))
            log.info("fold %d  %s", number, format_scores(by_fold[-1]))
            predicted.update(zip(held, (row | {"fold": number} for row in rows), strict=True))
            records.update((index, row.record) for index, row in held.items())
        pooled = [predicted[index] for index in sorted(predicted)]
        write_file(self.folder.work / OUT_OF_FOLD, pooled)
        gold = [records[index] for index in sorted(records)]
        self.judge.calibrate(splits.name, gold, pooled)  # for the final model, unless it has a dev set
        return scorer(gold, pooled), by_fold

    def _predict_fold(self, splits: Splits, number: int, held: dict[int, Row], track: Track) -> list[Record]:
        """A finished fold keeps only its predictions, from which the run resumes."""
        place, saved = self.folder.work / f"fold-{number}", self.folder.work / f"fold-{number}.jsonl"
        if not saved.exists():
            prepared = self._prepare([splits.without(held)])
            self._fit(prepared, place, lambda section, *values: track(f"{place.name}/{section}", *values))
            del prepared
            write_file(saved, shard(self._open(place, self.helper), self.ranks).stream(held.values()))
            shutil.rmtree(place)
        return [json.loads(line) for line in saved.read_bytes().splitlines()]

    def _open(self, place: Path, helper: Predictor | None = None) -> Predictor:
        manifest, trainer = Manifest.load(place), self.config.trainer
        hardware = (Device.auto, Precision.auto) if manifest.bundle else (trainer.device, trainer.precision)
        return self.ranks.build(open_predictor, place.resolve(), manifest, *hardware, helper)

    def _by_head(self, describe: Callable[[Splits], dict[str, Any]]) -> dict[str, Any]:
        return named({splits.name: describe(splits) for splits in self.heads})
