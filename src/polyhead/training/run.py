"""One training run, from its data to a finished checkpoint."""

import logging
from functools import partial
from typing import Any

from accelerate import Accelerator
from accelerate.utils import set_seed

from polyhead.config.schema import TrainConfig
from polyhead.data.sources import Row
from polyhead.errors import require, suggest
from polyhead.evaluation.scoring import Scorer, format_scores
from polyhead.modeling.hardware import choose_device
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, load_pretrained
from polyhead.modeling.runtime import load_predictor, predictor_of
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.training.fit import Fit
from polyhead.training.folder import RunFolder
from polyhead.training.loop import Loop
from polyhead.training.splits import Splits

log = logging.getLogger(__name__)
MAX_FOREIGN = 0.3


def train(config: TrainConfig, splits: Splits, folder: RunFolder) -> dict[str, Any]:
    """Train, or resume, and return what `metrics.json` holds."""
    scorer, metric = Scorer(splits.codec, config.metrics), config.task.metric
    known = scorer.metrics.names()
    require(metric in known, f"task.metric={metric} does not apply to these labels. {suggest('', known)}")

    def score(predictor: Predictor, split: str) -> dict[str, Any]:
        records = splits.parts[split].to_list()
        return scorer(records, predictor.stream(Row(record, record) for record in records))

    loop, manifest = prepare(config, splits)
    with folder.claim(splits.digests()):
        manifest.save(folder.work)
        progress = Fit(loop, folder, partial(score, predictor_of(loop.model, manifest), "dev"), metric).run()
        best = progress.best(metric) or {}
        examples_per_second = progress.step / loop.epoch_steps * len(loop.examples) / progress.seconds
        del loop  # frees the optimiser before the saved model is loaded
        metrics = {"dev": best["dev"]}
        if "test" in splits.parts:
            saved = load_predictor(folder.work, manifest, config.trainer.device, config.trainer.precision)
            metrics["test"] = score(saved, "test")
        for split, scores in metrics.items():
            log.info("%-5s %s", split, format_scores(scores))
        metrics |= {
            "rows": {name: len(part) for name, part in splits.parts.items()},
            "best_step": best["step"],
            "examples_per_second": round(examples_per_second, 1),
            "history": progress.history,
        }
        folder.publish(metrics)
    log.info("Saved the model from epoch %g to %s", best["epoch"], folder.out)
    return metrics


def prepare(config: TrainConfig, splits: Splits) -> tuple[Loop, Manifest]:
    """Build the model, encode the training data and show its summary."""
    accelerator = Accelerator(cpu=choose_device(config.trainer.device).type == "cpu", mixed_precision="no")
    require(accelerator.num_processes == 1, "training runs in one process. Start it without a launcher.")
    set_seed(config.seed)
    encoder, tokenizer = load_pretrained(config.encoder)
    coverage = splits.coverage(tokenizer)
    require(
        coverage.foreign <= MAX_FOREIGN or not config.encoder.check_language,
        f"{config.encoder.name} has no words for {coverage.foreign:.0%} of this text: it was made for another "
        "language. Use encoder=multilingual-minilm or encoder=xlm-roberta, or insist with "
        "encoder.check_language=false.",
    )
    examples = splits.examples(tokenizer)
    log.info("%s", splits.summary(examples, coverage.unknown))

    codecs = {config.task.name: splits.codec}
    manifest = Manifest(describe(encoder), tokenizer, codecs, config.data.columns)
    loop = Loop(Model(encoder, codecs), {config.task.name: examples}, config.trainer, config.seed, accelerator)
    precision = str(encoder.dtype).removeprefix("torch.")
    log.info("Training %s: %d steps on %s in %s", config.encoder.name, loop.total_steps, encoder.device, precision)
    return loop, manifest
