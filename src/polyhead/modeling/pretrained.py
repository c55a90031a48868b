"""Building an encoder from the Hub, a folder or saved weights. No code is ever loaded with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer

from polyhead.config.schema import EncoderConfig
from polyhead.errors import PolyheadError, first_line, require
from polyhead.modeling.attention import PACKED
from polyhead.modeling.encoder import Encoder, PaddedEncoder
from polyhead.modeling.packed import FAMILIES
from polyhead.text.tokenizer import Tokenizer

# Settings through which transformers would fetch or run code.
_UNSAFE = ("_", "auto_map", "attn_implementation", "experts_implementation", "quantization_config")


def load_pretrained(wanted: EncoderConfig) -> tuple[Encoder, Tokenizer]:
    name = str(Path(wanted.name).expanduser()) if wanted.name.startswith("~") else wanted.name
    require(Path(name).is_dir() or not name.startswith((".", "/")), f"encoder.name: there is no folder {name}.")
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder = _build(name, config.to_dict())
    except (OSError, ValueError) as error:
        raise PolyheadError(f"cannot load the encoder '{name}': {first_line(error)}") from error
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise PolyheadError(f"the encoder '{name}' needs a fast tokenizer (tokenizer.json), and has none.")
    window = min(wanted.window, encoder.max_window or wanted.window)
    overlap = int(window * wanted.overlap)
    return encoder, Tokenizer(backend, window, overlap, tokenizer.cls_token_id, tokenizer.unk_token_id)


def describe(encoder: Encoder) -> dict[str, Any]:
    """The architecture, as JSON."""
    return _safe(encoder.network.config.to_dict())


def restore(description: dict[str, Any], weights: dict[str, Tensor]) -> Encoder:
    return _build(None, description, state_dict=weights)


def _safe(description: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in description.items() if not str(key).startswith(_UNSAFE)}
    return {key: _safe(value) if isinstance(value, dict) else value for key, value in kept.items()}


def _build(name: str | None, description: dict[str, Any], **options: Any) -> Encoder:
    config = AutoConfig.for_model(**_safe(description))
    family = None if getattr(config, "is_decoder", False) else FAMILIES.get(config.model_type)
    text_encoders = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    architecture: Any = (text_encoders if type(config) in text_encoders else transformers.MODEL_MAPPING)[type(config)]
    with no_loading_bar():
        network, report = architecture.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            attn_implementation=PACKED if family else None,
            output_loading_info=True,
            **options,
        )
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    require(not missing, f"{len(missing)} of the encoder's weights are missing, such as {missing[:1]}.")
    return (family or PaddedEncoder)(network)


@contextmanager
def no_loading_bar() -> Iterator[None]:
    """transformers draws one even for an instant's work, and into log files. Downloads keep theirs."""
    before = transformers.logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(before)
