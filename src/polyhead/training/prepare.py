"""Building a model and its training examples."""

import logging
from typing import NamedTuple

from accelerate import Accelerator
from accelerate.utils import set_seed

from polyhead.config.schema import TrainConfig
from polyhead.errors import require
from polyhead.modeling.hardware import choose_device
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, load_pretrained
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.training.loop import Loop
from polyhead.training.splits import Splits

log = logging.getLogger(__name__)
MAX_FOREIGN = 0.3


class Prepared(NamedTuple):
    loop: Loop
    manifest: Manifest


def prepare(config: TrainConfig, splits: Splits, helper: Predictor | None = None, quiet: bool = False) -> Prepared:
    """Unless `quiet`, this also checks that the encoder can read the data, and shows the summary."""
    accelerator = Accelerator(cpu=choose_device(config.trainer.device).type == "cpu", mixed_precision="no")
    require(accelerator.num_processes == 1, "training runs in one process. Start it without a launcher.")
    set_seed(config.seed)
    encoder, tokenizer = load_pretrained(config.encoder)
    coverage = None if quiet else splits.coverage(tokenizer)
    if coverage and config.encoder.check_language:
        require(
            coverage.foreign <= MAX_FOREIGN,
            f"{config.encoder.name} has no words for {coverage.foreign:.0%} of this text: it was made for another "
            "language. Use encoder=multilingual-minilm or encoder=xlm-roberta, or insist with "
            "encoder.check_language=false.",
        )
    examples = splits.examples(tokenizer, helper, config.seed)
    codecs = {config.task.name: splits.codec}
    manifest = Manifest(describe(encoder), tokenizer, codecs, config.data.columns)
    loop = Loop(Model(encoder, codecs), {config.task.name: examples}, config.trainer, config.seed, accelerator)
    if coverage:
        log.info("%s", splits.summary(examples, coverage.unknown))
        precision = str(encoder.dtype).removeprefix("torch.")
        log.info("Training %s: %d steps on %s in %s", config.encoder.name, loop.total_steps, encoder.device, precision)
    return Prepared(loop, manifest)
