"""Building a model and its training examples."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from accelerate.utils import set_seed

from polyhead.config.schema import TrainConfig
from polyhead.errors import located, require
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, load_pretrained
from polyhead.modeling.runtime import predictor_of
from polyhead.modeling.weights import start_from
from polyhead.ranks.sharding import shard
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.tasks.codec import Codec
from polyhead.text.tokenizer import Tokenizer
from polyhead.training.examples import Examples
from polyhead.training.judge import named
from polyhead.training.loop import Loop
from polyhead.training.splits import Splits

log = logging.getLogger(__name__)
MAX_FOREIGN = 0.3


class Prepared(NamedTuple):
    loop: Loop
    manifest: Manifest
    predictor: Predictor
    """On the weights as they stand."""


@dataclass
class Start:
    """A model before training. Each rank builds its own, and the seed makes them equal."""

    model: Model
    manifest: Manifest
    origin: str

    @classmethod
    def of(cls, config: TrainConfig, codecs: dict[str, Codec]) -> Self:
        set_seed(config.seed)
        model, tokenizer, origin = _build(config, codecs)
        columns = named({head.task.name: head.data.columns for head in config.heads()})
        return cls(model, Manifest(describe(model.encoder), tokenizer, codecs, columns), origin)

    def loop(self, config: TrainConfig, examples: Mapping[str, Examples], ranks: Ranks) -> Loop:
        weights = {head.task.name: head.task.weight for head in config.heads()}
        return Loop(self.model, examples, config.trainer, config.seed, ranks, weights)

    def predictor(self, helper: Predictor | None) -> Predictor:
        return predictor_of(self.model, self.manifest, helper)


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
        log.info("Training %s: %d steps on %s in %s", start.origin, loop.total_steps, place, precision)
        if loop.step_size < ranks.count:
            log.warning("A step's %d examples leave ranks idle. Raise trainer.batch_size.", loop.step_size)
    return Prepared(loop, start.manifest, shard(ranks.build(start.predictor, helper), ranks))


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
