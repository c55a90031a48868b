"""One training run, from its data to a finished checkpoint."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from polyhead.config.schema import TrainConfig
from polyhead.data.fields import Record
from polyhead.data.sources import Row
from polyhead.data.writing import write_file
from polyhead.errors import require
from polyhead.evaluation.scoring import format_scores
from polyhead.modeling.runtime import load_predictor, predictor_of
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.training.fit import Fit
from polyhead.training.folder import OUT_OF_FOLD, RunFolder
from polyhead.training.judge import Judge, named
from polyhead.training.prepare import Prepared, prepare
from polyhead.training.splits import Splits

log = logging.getLogger(__name__)


class Run:
    def __init__(self, config: TrainConfig, heads: Sequence[Splits], folder: RunFolder) -> None:
        self.config, self.heads, self.folder, self.judge = config, heads, folder, Judge(heads)
        helpers = {Path(name).expanduser() for splits in heads if (name := splits.config.task.helper())}
        require(len(helpers) < 2, "the heads of one model cannot read different helper models.")
        self.helper_path = next(iter(helpers), None)
        self.helper = self._load(self.helper_path, Manifest.load(self.helper_path)) if self.helper_path else None

    def train(self) -> dict[str, Any]:
        """Train, or resume, and return what `metrics.json` holds."""
        # The first model is built before the folder is touched: that checks the encoder and settles the defaults.
        ready = [prepare(self.config, self.heads, self.helper)]
        with self.folder.claim(self._by_head(Splits.digests)):
            if self.helper_path:
                self.folder.keep_helper(self.helper_path)
            scores, details = {}, {}
            if self.heads[0].folds:
                ready.clear()
                scores["cross_validation"], details["folds"] = self._cross_validate(*self.heads)
                log.info("Final model, on all the rows")
                ready.append(prepare(self.config, self.heads, self.helper, quiet=True))
            manifest, best, figures = self._fit(ready.pop(), self.folder.work)
            scores |= {"dev": best["dev"]} if best["dev"] else {}
            if tests := [name for splits in self.heads for name in splits.parts if name.startswith("test")]:
                saved = self._load(self.folder.work, manifest)
                scores |= {name: self.judge(saved, name) for name in dict.fromkeys(tests)}
            for name, values in scores.items():
                log.info("%-5s %s", name, format_scores(values))
            rows = self._by_head(lambda splits: {name: len(part) for name, part in splits.parts.items()})
            metrics = scores | {"rows": rows} | figures | details
            self.folder.publish(metrics)
        log.info("Saved the model from epoch %g to %s", best["epoch"], self.folder.out)
        return metrics

    def _fit(self, prepared: Prepared, place: Path) -> tuple[Manifest, dict[str, Any], dict[str, Any]]:
        """Leave a checkpoint in `place`. Gives its manifest, its entry in the history, and the run's figures."""
        loop, manifest = prepared
        manifest.save(place)
        predictor = predictor_of(loop.model, manifest, self.helper)
        progress = Fit(loop, place, lambda: self.judge(predictor, "dev"), self.judge.metric).run()
        best = progress.best(self.judge.metric) or {}
        rate = round(progress.step / loop.epoch_steps * len(loop.examples) / progress.seconds, 1)
        return manifest, best, {"best_step": best["step"], "examples_per_second": rate, "history": progress.history}

    def _cross_validate(self, splits: Splits) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The pooled scores, and each fold's. A fold's rows play no part in training or choosing its model."""
        predicted: dict[int, Record] = {}
        records: dict[int, Record] = {}
        by_fold, scorer = [], self.judge.scorers[splits.name]
        for number, held in enumerate(splits.folds, 1):
            log.info("Fold %d of %d: %s rows held out", number, len(splits.folds), f"{len(held):,}")
            rows = self._predict_fold(splits, number, held)
            by_fold.append(scorer([row.record for row in held.values()], rows))
            log.info("fold %d  %s", number, format_scores(by_fold[-1]))
            predicted.update(zip(held, (row | {"fold": number} for row in rows), strict=True))
            records.update((index, row.record) for index, row in held.items())
        pooled = [predicted[index] for index in sorted(predicted)]
        write_file(self.folder.work / OUT_OF_FOLD, pooled)
        return scorer([records[index] for index in sorted(records)], pooled), by_fold

    def _predict_fold(self, splits: Splits, number: int, held: dict[int, Row]) -> list[Record]:
        """A finished fold keeps only its predictions, from which the run resumes."""
        place, saved = self.folder.work / f"fold-{number}", self.folder.work / f"fold-{number}.jsonl"
        if not saved.exists():
            others = [splits.without(held)]
            manifest, _, _ = self._fit(prepare(self.config, others, self.helper, quiet=True), place)
            write_file(saved, self._load(place, manifest, self.helper).stream(held.values()))
            shutil.rmtree(place)
        return [json.loads(line) for line in saved.read_bytes().splitlines()]

    def _load(self, place: Path, manifest: Manifest, helper: Predictor | None = None) -> Predictor:
        return load_predictor(place, manifest, self.config.trainer.device, self.config.trainer.precision, helper)

    def _by_head(self, describe: Callable[[Splits], dict[str, Any]]) -> dict[str, Any]:
        return named({splits.name: describe(splits) for splits in self.heads})
