"""`polyhead.json`: all of a checkpoint or a bundle but its weights."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import tokenizers

from polyhead import tasks
from polyhead.errors import PolyheadError, first_line, located, require, suggest
from polyhead.files import write_json, write_text
from polyhead.tasks.codec import Codec
from polyhead.text.tokenizer import Tokenizer

FORMAT = 1
MANIFEST, TOKENIZER, WEIGHTS = "polyhead.json", "tokenizer.json", "model.safetensors"
MODEL_FILES = (WEIGHTS, TOKENIZER, MANIFEST)
UNFINISHED, HELPER = "unfinished", "helper"


@dataclass
class Manifest:
    encoder: dict[str, Any]
    """transformers' description of the architecture."""
    tokenizer: Tokenizer
    codecs: dict[str, Codec]
    """By the head's name."""
    columns: dict[str, str]
    """Where the training data had its fields. With several heads, the keys are `head.field`."""
    bundle: dict[str, Any] = field(default_factory=dict)
    """If the model is exported: its `precision`, and each head's `stages`."""
    calibration: dict[str, list[float]] = field(default_factory=dict)
    """For each head that has one: see `tasks.calibration`."""

    @property
    def has_helper(self) -> bool:
        """Whether a head reads the predictions of the model in `helper/`."""
        return any(codec.has_helper for codec in self.codecs.values())

    def only(self, head: str | None) -> Self:
        """The same model with just this head, if one is named."""
        if head is None or list(self.codecs) == [head]:
            return self
        require(head in self.codecs, f"this model has no head '{head}'. {suggest(head, self.codecs)}")
        own = {key.partition(".")[2]: column for key, column in self.columns.items() if key.startswith(f"{head}.")}
        return replace(self, codecs={head: self.codecs[head]}, columns=own)

    def save(self, folder: Path) -> None:
        write_text(folder / TOKENIZER, self.tokenizer.backend.to_str())
        reading = {name: getattr(self.tokenizer, name) for name in ("window", "overlap", "cls_id", "unknown_id")}
        heads = {name: {"kind": codec.kind, "codec": asdict(codec)} for name, codec in self.codecs.items()}
        content = {"heads": heads, "columns": self.columns, "tokenizer": reading, "encoder": self.encoder}
        content |= {name: value for name in ("bundle", "calibration") if (value := getattr(self, name))}
        write_json(folder / MANIFEST, {"format": FORMAT, **content})

    @classmethod
    def load(cls, folder: Path) -> Self:
        with located(str(folder)):
            require(folder.is_dir(), "there is no such folder.")
            if not (folder / MANIFEST).exists():
                require(
                    not (folder / UNFINISHED).exists(),
                    "this run is unfinished. Run its command again to resume it, "
                    f"or load its best model so far from {folder / UNFINISHED}.",
                )
                raise PolyheadError(f"this is not a Polyhead checkpoint or bundle: it has no {MANIFEST}.")
            try:
                saved = json.loads((folder / MANIFEST).read_bytes())
                require(saved["format"] <= FORMAT, f"its format, {saved['format']}, needs a newer Polyhead.")
                backend = tokenizers.Tokenizer.from_buffer((folder / TOKENIZER).read_bytes())
                codecs = {name: tasks.codec_class(h["kind"])(**h["codec"]) for name, h in saved["heads"].items()}
                tokenizer = Tokenizer(backend, **saved["tokenizer"])
                return cls(
                    saved["encoder"],
                    tokenizer,
                    codecs,
                    saved["columns"],
                    saved.get("bundle", {}),
                    saved.get("calibration", {}),
                )
            except PolyheadError:
                raise
            except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
                raise PolyheadError(f"the checkpoint is damaged: {first_line(error)}") from error
