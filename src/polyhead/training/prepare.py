"""Building a model and its training examples."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from polyhead.config.schema import TrainConfig
from polyhead.errors import require
from polyhead.ranks.sharding import shard
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.text.tokenizer import Tokenizer
from polyhead.training.examples import Examples
from polyhead.training.loop import Loop
from polyhead.training.splits import Splits
from polyhead.training.start import Start

log = logging.getLogger(__name__)
MAX_FOREIGN = 0.3


class Prepared(NamedTuple):
    loop: Loop
    manifest: Manifest
    predictor: Predictor
    """On the weights as they stand."""


def prepare(
    config: TrainConfig,
    heads: Sequence[Splits],
    ranks: Ranks | None = None,
    scratch: Path | None = None,
    helper: Predictor | None = None,
    quiet: bool = False,
) -> Prepared:
    """Several `ranks` read the examples from `scratch`.

    Unless `quiet`, this also checks that the encoder can read the data, and shows the summary.
    """
    ranks = ranks or Ranks()
    start = ranks.build(Start.of, config, {splits.name: splits.codec for splits in heads})
    examples, tokenizer = {}, start.manifest.tokenizer
    for number, splits in enumerate(heads):
        unknown = 0.0 if quiet else _check_language(config, splits, tokenizer)
        encoded = splits.examples(tokenizer, helper and shard(helper, ranks))
        examples[splits.name] = own = Examples.of(encoded, scratch and scratch.resolve() / str(number))
        require(own.sizes.any(), "every training text is empty.")
        if not quiet:
            log.info("%s%s", f"{splits.name}:\n" * (len(heads) > 1), splits.summary(own.sizes, unknown))
    loop = ranks.build(start.loop, config, examples, ranks)
    if not quiet:
        precision = str(start.model.encoder.dtype).removeprefix("torch.")
        place = f"{ranks.count} x " * (ranks.count > 1) + loop.device.type
        log.info(
            "Training %s: %d steps on %s in %s", config.init or config.encoder.name, loop.total_steps, place, precision
        )
        for note in start.notes:
            log.info("%s", note)
        if loop.step_size < ranks.count:
            log.warning("A step's %d examples leave ranks idle. Raise trainer.batch_size.", loop.step_size)
    return Prepared(loop, start.manifest, shard(ranks.build(start.predictor, helper), ranks))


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
