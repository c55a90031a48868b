"""Building a model and its training examples."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from accelerate import Accelerator
from accelerate.utils import set_seed

from polyhead.config.schema import TrainConfig
from polyhead.errors import located, require
from polyhead.modeling.hardware import choose_device
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, load_pretrained
from polyhead.modeling.weights import start_from
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.tasks.codec import Codec
from polyhead.text.tokenizer import Tokenizer
from polyhead.training.judge import named
from polyhead.training.loop import Loop
from polyhead.training.splits import Splits

log = logging.getLogger(__name__)
MAX_FOREIGN = 0.3


class Prepared(NamedTuple):
    loop: Loop
    manifest: Manifest


def prepare(
    config: TrainConfig, heads: Sequence[Splits], helper: Predictor | None = None, quiet: bool = False
) -> Prepared:
    """Unless `quiet`, this also checks that the encoder can read the data, and shows the summary."""
    accelerator = Accelerator(cpu=choose_device(config.trainer.device).type == "cpu", mixed_precision="no")
    require(accelerator.num_processes == 1, "training runs in one process. Start it without a launcher.")
    set_seed(config.seed)
    codecs = {splits.name: splits.codec for splits in heads}
    model, tokenizer, origin = _build(config, codecs)
    examples = {}
    for splits in heads:
        unknown = 0.0 if quiet else _check_language(config, splits, tokenizer)
        examples[splits.name] = splits.examples(tokenizer, helper)
        if not quiet:
            log.info("%s%s", f"{splits.name}:\n" * (len(heads) > 1), splits.summary(examples[splits.name], unknown))
    columns = named({splits.name: splits.config.data.columns for splits in heads})
    manifest = Manifest(describe(model.encoder), tokenizer, codecs, columns)
    weights = {splits.name: splits.config.task.weight for splits in heads}
    loop = Loop(model, examples, config.trainer, config.seed, accelerator, weights)
    if not quiet:
        precision = str(model.encoder.dtype).removeprefix("torch.")
        log.info("Training %s: %d steps on %s in %s", origin, loop.total_steps, model.encoder.device, precision)
    return Prepared(loop, manifest)


def _build(config: TrainConfig, codecs: dict[str, Codec]) -> tuple[Model, Tokenizer, str]:
    """With a few words on where the weights came from."""
    if not config.init:
        encoder, tokenizer = load_pretrained(config.encoder)
        return Model(encoder, codecs), tokenizer, config.encoder.name
    folder = Path(config.init).expanduser()
    with located("init"):
        manifest = Manifest.load(folder)
    model, kept = start_from(folder, manifest, codecs)
    return model, manifest.tokenizer, f"from {config.init} (its encoder, and {', '.join(kept) or 'no head'})"


def _check_language(config: TrainConfig, splits: Splits, tokenizer: Tokenizer) -> float:
    """Gives the share of unknown tokens."""
    coverage = splits.coverage(tokenizer)
    require(
        coverage.foreign <= MAX_FOREIGN or not config.encoder.check_language,
        f"{config.init or config.encoder.name} has no words for {coverage.foreign:.0%} of this text: it was made for "
        "another language. Use encoder=multilingual-minilm or encoder=xlm-roberta, or insist with "
        "encoder.check_language=false.",
    )
    return coverage.unknown
