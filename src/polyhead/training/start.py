"""A model before training: from a pretrained encoder, or from the model that `init` names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from accelerate.utils import set_seed

from polyhead.config.schema import TrainConfig
from polyhead.errors import located, require
from polyhead.modeling.inheriting import inherit
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, load_pretrained
from polyhead.modeling.runtime import predictor_of
from polyhead.modeling.stock import with_stock_head
from polyhead.modeling.trimming import keep_layers
from polyhead.modeling.weights import load_model
from polyhead.ranks.team import Ranks
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor
from polyhead.tasks.codec import Codec, lasting
from polyhead.text.tokenizer import Tokenizer
from polyhead.training.examples import Examples
from polyhead.training.judge import named
from polyhead.training.loop import Loop


@dataclass
class Start:
    """Each rank builds its own, and the seed makes them equal."""

    model: Model
    manifest: Manifest
    notes: list[str]

    @classmethod
    def of(cls, config: TrainConfig, codecs: Mapping[str, Codec]) -> Self:
        set_seed(config.seed)
        old, tokenizer = _origin(config, codecs)
        if config.encoder.layers:
            keep_layers(old.encoder, config.encoder.layers)
        model, notes = inherit(old, codecs)
        kept = lasting(model.codecs)
        columns = named({head.task.name: head.data.columns for head in config.heads() if head.task.name in kept})
        notes = notes or ["No head of it fits, so only its encoder is used."] * bool(config.init)
        return cls(model, Manifest(describe(model.encoder), tokenizer, kept, columns), notes)

    def loop(self, config: TrainConfig, examples: Mapping[str, Examples], ranks: Ranks) -> Loop:
        weights = {head.task.name: head.task.weight for head in config.heads()}
        return Loop(self.model, examples, config.trainer, config.seed, ranks, weights)

    def predictor(self, helper: Predictor | None) -> Predictor:
        return predictor_of(self.model, self.manifest, helper)


def _origin(config: TrainConfig, codecs: Mapping[str, Codec]) -> tuple[Model, Tokenizer]:
    if not config.init:
        encoder, tokenizer = load_pretrained(config.encoder)
        kinds = [codec.kind for codec in codecs.values() if codec.auxiliary]  # such a head is part of pretraining
        return with_stock_head(encoder, _place(config.encoder.name), kinds), tokenizer
    folder = Path(config.init).expanduser()
    with located("init"):
        if folder.is_dir() and not (folder / "config.json").exists():
            manifest = Manifest.load(folder)
            return load_model(folder, manifest), manifest.tokenizer
        on_hub = config.init.count("/") == 1 and not folder.parent.exists() and config.init[0] not in "~."
        require(folder.is_dir() or on_hub, f"{folder}: there is no such folder.")
        encoder, tokenizer = load_pretrained(replace(config.encoder, name=config.init))
        return with_stock_head(encoder, _place(config.init), [codec.kind for codec in codecs.values()]), tokenizer


def _place(name: str) -> str:
    return str(Path(name).expanduser())
